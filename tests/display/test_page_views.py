"""What the pages are given to show."""

from typing import get_args

import numpy as np
import pytest

from optaxon.core.quality import PixelFlag
from optaxon.core.reasons import ADVICE, Reason
from optaxon.daemon.messages import State
from optaxon.display.pages.spectrum import MOST_POINTS, make_picture
from optaxon.display.pages.tile import make_tile
from support.page_messages import NOW_S, report, result, spectrum, status, verdict


def tile(running=None, **changes):
    return make_tile("name", status(**changes), running, NOW_S)


def test_a_verdict_has_its_own_subject_its_age_and_the_shortest_life_of_what_it_rests_on():
    shown = tile(age_s=0.5, subject="another", measurement=report(age_s=10.2))
    assert (shown.subject, shown.notice.headline, shown.notice.probability_text) == ("S1", "disease", "93%")
    assert (shown.notice.detail, shown.valid_for_s) == ("Measured 11 s ago", 1.0)
    assert tile(measurement=report(age_s=119.25)).valid_for_s == 0.75
    assert tile(age_s=0.5, measurement=report(age_s=119.25)).notice.kind == "ready"
    assert tile(measurement=report(verdict=verdict(probability=1.0))).notice.probability_text == ">99%"


@pytest.mark.parametrize(
    "changes",
    [
        {"measurement": report(purpose="check")},
        {"measurement": report(purpose="check", state="measuring", verdict=None), "running": result("S1")},
        {"measurement": report(), "blind": True},
        {"running": result(), "blind": True},
        {"measurement": report(step={"number": 2, "steps": 4})},
        {
            "measurement": report(step={"number": 2, "steps": 4}, state="measuring", verdict=None),
            "running": result("S1"),
        },
        {"running": result(), "subject": "S2"},
        {"running": result("S1"), "measurement": report(subject="S2", state="measuring", verdict=None)},
        *({"measurement": report(), "state": state} for state in get_args(State) if state != "streaming"),
    ],
)
def test_what_must_not_reach_the_bedside(changes):
    assert not any(words in str(tile(**changes)) for words in ("disease", "93", "/dev/"))


def test_the_running_result_is_apart_from_the_verdict_and_shortens_the_tiles_life():
    shown = tile(result("S1", age_s=0.75), measurement=report(state="measuring", verdict=None))
    assert (shown.provisional, shown.notice.kind, shown.valid_for_s) == ("disease 93%", "measuring", 0.75)
    assert tile(result("S1"), measurement=report()).provisional is None
    assert tile(withheld=["undecided"]) == tile(withheld=["unlike_training"]) == tile()


@pytest.mark.parametrize("reason", sorted(set(Reason) - {Reason.BLIND, Reason.NO_MODEL, Reason.UNDECIDED}))
def test_no_verdict_shows_as_its_reason_in_words(reason):
    notice = tile(measurement=report(verdict=verdict(reason))).notice
    assert (notice.headline, notice.advice, notice.probability) == ("No verdict", ADVICE[reason], None)
    assert notice.detail[0].isupper()


def test_undecided_shows_as_a_result_and_not_as_a_fault():
    notice = tile(measurement=report(verdict=verdict(Reason.UNDECIDED))).notice
    assert (notice.kind, notice.headline, notice.probability) == ("undecided", "Undecided", None)


def test_simulated_and_replayed_data_are_marked():
    assert (tile().simulated, tile().replayed) == (False, False)
    assert tile(origin="simulated").simulated
    assert tile(measurement=report(origin="simulated")).simulated
    assert tile(replayed=True).replayed


@pytest.mark.parametrize("pixels", [1, 288, 3648, 100_000])
def test_a_picture_is_small_and_keeps_one_clipped_pixel(pixels):
    counts, flags = np.full(pixels, 1000, np.float32), np.zeros(pixels, np.uint8)
    counts[-1], flags[-1] = 65535, PixelFlag.SATURATED | PixelFlag.HOT
    raw, corrected = (make_picture(spectrum(counts, flags), trace, NOW_S) for trace in ("counts", "corrected"))
    assert len(raw.axis) == len(raw.values) == len(raw.flags) <= MOST_POINTS
    assert (raw.values[-1], raw.flags[-1], sum(map(bool, raw.flags))) == (65535, flags[-1], 1)
    assert all(value == 1000 or np.isnan(value) for value in corrected.values)


@pytest.mark.parametrize("purpose", ["study", "check"])
def test_a_measurement_that_fell_short_is_not_shown_as_recorded(purpose):
    short = report(state="timed_out", purpose=purpose, verdict=verdict("incomplete"), shortfall="The time ran out.")
    notice = tile(measurement=short).notice
    assert (notice.kind, notice.advice) == ("withheld", "The time ran out.")


def test_a_reference_that_expires_during_a_measurement_does_not_call_the_probe_away():
    shown = tile(withheld=["reference_old"], measurement=report(state="measuring", verdict=None))
    assert shown.notice.advice == "Hold the probe still."

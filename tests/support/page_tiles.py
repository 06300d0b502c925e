"""A bedside tile of each kind, with words as long as they come on a ward."""

import math
from dataclasses import replace

from optaxon.core.reasons import ADVICE, Reason
from optaxon.display.pages.tile import make_tile
from optaxon.display.pages.tissue_view import tissue_view, with_outline
from optaxon.display.tissue_history import TissueHistory
from support.page_messages import MODEL, NOW_S, RUN, report, result, status, tissue, verdict

_SHARES = {"right": 0.8, "wrong": 0.05, "undecided": 0.15}
_COMMON = {"station": "Memory clinic, bed 3", "subject": "MC-2027-0142", "origin": "simulated"}


def _tile(running=None, **changes):
    model = MODEL | {"verdicts": {"per_scan": _SHARES, "per_subject": _SHARES}}
    return make_tile("", status(**_COMMON | {"model": model} | changes), running, NOW_S)


def _run_tile():
    history, running = TissueHistory(), status(**_COMMON, run=RUN, path_length_factor=4.16)
    for each in (running, *(tissue(second, second, -28 * math.sin(second / 25), run="r") for second in range(60))):
        history.take(replace(each, expires_s=math.inf))
    view = with_outline(tissue_view(history, running.message, math.inf, NOW_S), history, running.message)
    return replace(_tile(run=RUN, withheld=["room_light"]), tissue=replace(view, valid_for_s=1))


def every_kind_of_tile():
    longest = max(Reason, key=lambda reason: len(ADVICE[reason]))
    return [
        _tile(measurement=report(verdict=verdict(label="MALIGNANT", probability=0.04))),
        _tile(measurement=report(verdict=verdict(longest))),
        _run_tile(),
        _tile(result("S1"), measurement=report(state="measuring", verdict=None, progress=0.4)),
        _tile(measurement=report(verdict=verdict(label="Frontotemporal dementia, behavioural variant"))),
        _tile(measurement=report(verdict=verdict(Reason.UNDECIDED))),
        _tile(measurement=report(), blind=True, station="Neurology outpatients, east wing, memory clinic, bed 14"),
        _tile(withheld=["check_failed"]),
        _tile(measurement=report(verdict=verdict(label="ADENOCARCINOMA"))),
        _tile(state="no_permission"),
        _tile(result(), subject=None),
        _tile(measurement=report(state="failed", verdict=None), withheld=["reference_missing"]),
    ]

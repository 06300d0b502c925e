"""A table of raw counts, its dark and its reference, on their way to the engine."""

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.formats.playback import Playback
from optaxon.formats.raw_frames.options import RawOptions
from support.raw_tables import AXIS, DARK, LIGHT, OPTIONS, READ_NOISE, SHOT_GAIN, noisy, write_table
from support.spectrum_files import OCEANVIEW_SERIES

COUNTS, TIMES_S = noisy(40), 100.25 + 0.5 * np.arange(40)
NO_LIGHT = np.zeros(AXIS.size)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def opened(path, **changes):
    options = OPTIONS | changes
    dark = None if options["dark"] is None else str(options["dark"])
    return Playback(path, RawOptions(**options | {"dark": dark}))


def table(folder, counts=COUNTS, **columns):
    return write_table(folder / "arm.csv", counts, **{"time_s": TIMES_S[: len(counts)]} | columns)


def changed(values, place, value):
    values = np.array(values, object)
    values[place] = value
    return values


def test_frames_keep_their_times_and_the_setup_follows_from_them(tmp_path):
    (passage,) = opened(table(tmp_path)).passages()
    setup, frames = passage.setup, list(passage.frames)
    assert [frame.stamp_s for frame in frames] == TIMES_S.tolist()
    np.testing.assert_array_equal([frame.counts for frame in frames], COUNTS)
    assert setup.frame_period_s == pytest.approx(0.5)
    assert (setup.instrument.full_scale, setup.instrument.full_scale_known) == (65535, False)
    assert setup.calibration.dark.read_noise == pytest.approx(READ_NOISE, rel=0.15)


def test_columns_stand_in_for_options(tmp_path):
    path = table(tmp_path, integration_ms=["250", "250.0"] * 20, separation_mm=25, fiber_um=600, origin="simulated")
    setup = opened(path, integration_ms=None, separation_mm=None).raw_setup
    assert (setup.settings.integration_ms, str(setup.probe)) == (250, "25 mm, 600 um fiber")
    assert setup.instrument.origin == "simulated"


@pytest.mark.parametrize(
    "text",
    [
        "time_s,700,701,702\n100.5,900,910,920\n101.5,901,912,919\n102.5,903,911,921\n",
        "Time (s);700;701;702\n100,5;900;910;920\n101,5;901;912;919\n102,5;903;911;921\n",
        "wavelength,a,b,c\ntime_s,100.5,101.5,102.5\n700,900,901,903\n701,910,912,911\n702,920,919,921\n",
    ],
)
def test_times_that_could_pass_for_wavelengths_are_still_times(tmp_path, text):
    (tmp_path / "arm.csv").write_text(text)
    (passage,) = opened(tmp_path / "arm.csv").passages()
    assert passage.setup.instrument.axis.tolist() == [700, 701, 702]
    assert [(frame.stamp_s, frame.counts[0]) for frame in passage.frames] == [(100.5, 900), (101.5, 901), (102.5, 903)]


def test_an_oceanview_series_brings_its_times_and_exposure(tmp_path):
    (tmp_path / "series.txt").write_text(OCEANVIEW_SERIES)
    (passage,) = opened(tmp_path / "series.txt", dark=0, integration_ms=None).passages()
    assert ([frame.stamp_s for frame in passage.frames], passage.setup.settings.integration_ms) == ([0, 1], 250)


def test_only_an_overdue_frame_starts_a_new_passage(tmp_path):
    times_s = TIMES_S + 0.7 * (np.arange(40) >= 10) + 0.9 * (np.arange(40) >= 25)
    assert [len(list(each.frames)) for each in opened(table(tmp_path, time_s=times_s)).passages()] == [25, 15]


def test_a_dark_file_gives_read_noise_and_hot_pixels_and_a_reference_dead_ones(tmp_path):
    hot = 500.0 * (np.arange(AXIS.size) == 30)
    write_table(tmp_path / "dark.csv", DARK + 2 * (noisy(20, NO_LIGHT) - DARK) + hot, integration_ms=400)
    write_table(tmp_path / "lamp.csv", noisy(20, changed(2 * LIGHT, 130, 0).astype(float)), integration_ms=10)
    options = {"dark": "dark.csv", "reference": "lamp.csv", "reference_dark": str(DARK)}
    calibration = opened(table(tmp_path, COUNTS + hot), **options).raw_setup.calibration
    dark, reference = calibration.dark, calibration.reference
    assert (dark.hot_pixels.tolist(), reference.dead_pixels.tolist()) == ([30], [130])
    assert dark.read_noise == pytest.approx(2 * READ_NOISE, rel=0.05)
    assert (reference.integration_ms, reference.shot_gain) == (10, pytest.approx(SHOT_GAIN, rel=0.2))
    np.testing.assert_allclose(reference.counts, 2 * LIGHT, rtol=0.01, atol=40)


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ({"time_s": changed(TIMES_S, 3, "")}, {}, "frame 4: .*time_s .*blank"),
        ({"time_s": changed(TIMES_S, 3, "12:01:07")}, {}, "frame 4: its time_s is '12:01:07'"),
        ({"time_s": changed(TIMES_S, 3, "inf")}, {}, "frame 4: its time_s is 'inf'"),
        ({"time_s": changed(TIMES_S, 3, 101.25)}, {}, "frame 4: time_s '101.25' comes twice"),
        ({"time_s": changed(TIMES_S, 3, 7)}, {}, "frame 4: time_s .*'101.25' to '7'"),
        ({"counts": COUNTS[:1]}, {}, "only one frame"),
        ({"counts": changed(COUNTS, (5, 2), np.nan)}, {}, "frame 6: .*702 nm .*blank"),
        ({"counts": changed(COUNTS, (5, 2), 1e39)}, {}, "1e.39"),
        ({"counts": COUNTS / 30_000}, {"dark": 0, "full_scale": 65535}, "fractions"),
        ({"counts": COUNTS / 300}, {"dark": 0}, "give full_scale"),
        ({"quantity": "absorbance"}, {}, "holds absorbance"),
        ({"quantity": "counts"}, {}, "dark to 0"),
        ({"axis": np.arange(256.0)}, {}, "nanometres"),
        ({"subject": ["a"] * 20 + ["b"] * 20}, {}, r"more than one subject \('a' and 'b'\)"),
        ({"integration_ms": [400] * 39 + [200]}, {}, "more than one integration_ms"),
        ({"separation_mm": 20}, {}, "as 20, but separation_mm says 30"),
        ({"separation_mm": "far"}, {}, "'far' .*separation_mm"),
        ({}, {"dark": None, "separation_mm": None}, "Add dark .* and separation_mm"),
        ({}, {"dark": 6000}, "dark .*above"),
        ({}, {"dark": -1}, "0 or more counts"),
        ({}, {"dark": "nan"}, "0 or more counts"),
        ({}, {"dark": "600,5"}, "no file '600,5'"),
        ({}, {"full_scale": 16383}, "clips at 16383"),
        ({}, {"integration_ms": 5000}, "0.5 s apart, too close"),
        ({}, {"reference_ms": 10}, "Add reference"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, contents, options, message):
    with pytest.raises(UserError, match=message):
        opened(table(tmp_path, **contents), **options)


def test_a_column_of_times_under_another_name_is_pointed_out(tmp_path):
    with pytest.raises(UserError, match=r"no time_s .*: time\)"):
        opened(write_table(tmp_path / "arm.csv", COUNTS, time=TIMES_S))


@pytest.mark.parametrize(
    ("option", "light", "contents", "message"),
    [
        ("dark", NO_LIGHT, {"axis": AXIS + 0.5}, "700.5 at point 1"),
        ("dark", NO_LIGHT, {"integration_ms": 50}, "50 ms.*400 ms"),
        ("dark", LIGHT / 4, {}, "shows light"),
        ("reference", LIGHT, {}, "reference_ms"),
        ("reference", NO_LIGHT, {"integration_ms": 5}, "too little light"),
        ("reference", 4 * LIGHT, {"integration_ms": 5}, "is saturated"),
        ("reference", LIGHT, {"integration_ms": 5, "separation_mm": 20}, "separation_mm of 20"),
    ],
)
def test_a_doubtful_dark_or_reference_is_refused(tmp_path, option, light, contents, message):
    write_table(tmp_path / "other.csv", noisy(4, light).clip(0, 65535), **{"subject": "bench"} | contents)
    with pytest.raises(UserError, match=message):
        opened(table(tmp_path), **{option: "other.csv"})


def test_a_reference_does_not_borrow_the_dark_file_of_another_exposure(tmp_path):
    write_table(tmp_path / "dark.csv", noisy(4, NO_LIGHT), subject="cap")
    write_table(tmp_path / "lamp.csv", noisy(4), integration_ms=5)
    with pytest.raises(UserError, match="reference_dark"):
        opened(table(tmp_path), dark="dark.csv", reference="lamp.csv")

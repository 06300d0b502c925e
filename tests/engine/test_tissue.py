"""Changes of haemoglobin, their baseline, and the pulse."""

import numpy as np
import pytest

from optaxon.core.passage import Passage
from optaxon.core.reasons import Reason
from optaxon.core.rules import Rules
from optaxon.core.settings import Probe, Settings
from optaxon.core.tissue import BLIND_READING, Absence, Pulse
from optaxon.drivers.registry import create_driver
from optaxon.engine.batch import create_engine
from optaxon.engine.judge import Judge
from optaxon.engine.tissue.pulse import PulseWatch
from optaxon.engine.tissue.tracker import TissueTracker
from optaxon.engine.tracing import trace_passages
from optaxon.formats.snirf.events import Events
from support.command import SHARED_DATA, ask_lines, needs_shared_data, refusal
from support.forearm import bare_setup, forearm, frames_of
from support.rig import Rig

AXIS = np.arange(700.0, 950.0, 0.5)


def readings(setup, lights):
    engine, tracker = create_engine(setup, Judge(None, setup.instrument.axis)), TissueTracker()
    return [tracker.follow(setup, frame, engine.step(frame)) for frame in frames_of(setup, lights)]


def steady(axis, frames=20, level=20_000):
    return np.random.default_rng(0).normal(level, 3, (frames, axis.size))


class Followed:
    """A simulated probe, with a tracker that outlasts its engines."""

    def __init__(self, **options):
        self.rig = Rig(pixels=512, rules=Rules(reference_s=0.3, baseline_s=1), **options).calibrate().start()
        self.tracker = TissueTracker()

    def run(self, seconds):
        rig, found = self.rig, []
        for _ in range(round(1000 * seconds / rig.setup.settings.integration_ms)):
            frame = rig.frame()
            found.append(self.tracker.follow(rig.setup, frame, rig.engine.step(frame)))
        return found


@pytest.mark.parametrize(("dark_id", "baseline"), [("new", 1), ("none", 2)])
def test_a_long_gap_keeps_the_baseline_only_if_a_dark_was_taken_in_it(dark_id, baseline):
    first, tracker = bare_setup(AXIS, period_s=1.5), TissueTracker()
    dark = first.calibration.dark.model_copy(update={"id": dark_id})
    later = first.model_copy(update={"calibration": first.calibration.model_copy(update={"dark": dark})})
    for setup, start_s in ((first, 0), (later, 57)):  # 20 frames, then the 18 that a dark takes
        engine = create_engine(setup, Judge(None, AXIS))
        for frame in frames_of(setup, steady(AXIS)):
            frame.stamp_s += start_s
            reading = tracker.follow(setup, frame, engine.step(frame))
    assert reading.changes.baseline == baseline


def test_a_known_change_comes_back_in_micromolar():
    # Oxyhaemoglobin's extinction in OD/(mM cm), times the relative path, at five wavelengths.
    per_mm_cm = np.interp(AXIS, [780, 810, 840, 870, 900], [0.736, 0.900, 1.013, 1.105, 1.089])
    added_mm = np.append(np.zeros(12), np.linspace(0, 0.005, 20))
    lights = steady(AXIS, 32) * 10 ** -np.outer(added_mm, per_mm_cm * 3 * 6.26)
    found = readings(bare_setup(AXIS), lights)
    assert found[5].absent["hbo2_um"] == (Absence.TAKING_BASELINE,)
    last = found[-1].changes
    assert (last.hbo2_um, last.hhb_um, last.oxcco_um) == pytest.approx((5, 0, 0), abs=0.15)
    assert (last.path_length_factor, last.baseline) == (6.26, 1)


@pytest.mark.parametrize(
    ("axis", "absent"),
    [
        (np.arange(400.0, 860.0), {"oxcco_um"}),
        (np.array([610.0, 680, 730, 760, 810, 860, 900, 940]), {"oxcco_um"}),
        (np.arange(400.0, 800.0), {"hbo2_um", "hhb_um", "oxcco_um"}),
        (np.arange(950.0, 1650.0, 5), {"hbo2_um", "hhb_um", "oxcco_um"}),
    ],
)
def test_each_value_needs_its_own_range(axis, absent):
    last = readings(bare_setup(axis), steady(axis) / (1 + np.exp((680 - axis) / 12)))[-1]
    assert {name for name, causes in last.absent.items() if Absence.RANGE in causes and "_um" in name} == absent
    assert (last.changes is None) == ("hbo2_um" in absent)


def test_a_filter_in_the_range_no_separation_or_blinding_leaves_no_value():
    setup = bare_setup(AXIS)
    filtered = steady(AXIS) / (1 + np.exp((AXIS - 850) / 8))
    assert readings(setup, filtered)[-1].absent["hhb_um"] == (Absence.RANGE_DIM,)
    unstated = setup.model_copy(update={"probe": Probe()})
    assert readings(unstated, steady(AXIS))[-1].absent["hhb_um"] == (Absence.SEPARATION_UNSTATED,)
    assert readings(setup.carrying([Reason.BLIND]), steady(AXIS))[-1] is BLIND_READING


def test_a_cuff_trades_oxyhaemoglobin_for_deoxyhaemoglobin_and_stops_the_pulse():
    followed = Followed()
    before = followed.run(9)[-1]
    assert 50 < before.pulse.rate_per_min < 90
    assert followed.rig.engine.picture().qc.pulse_strength_percent == before.pulse.strength_percent
    followed.rig.change(cuff=True)
    under = followed.run(40)[-1]
    assert under.changes.baseline == 1
    assert under.changes.hbo2_um < -2 < 0 < under.changes.hhb_um
    assert under.absent["pulse"] == (Absence.NO_PULSE,)
    assert "No pulse" in followed.rig.engine.picture().qc.advice


@pytest.mark.parametrize("change", [{"coupling": 0.85}, {"subject": 7}, {"placement": 3}])
def test_a_slip_or_a_lift_never_passes_for_blood(change):
    followed = Followed()
    followed.run(2)
    followed.rig.change(**change)
    found = [each.changes for each in followed.run(6) if each.changes]
    assert found[-1].baseline == 2
    assert max(abs(each.hbo2_um) for each in found) < 1.5


@pytest.mark.parametrize("change", [{"subject": 3}, {"subject": 7}, {"placement": 3}])
def test_a_lift_is_seen_though_a_lamp_of_the_room_keeps_the_frames_bright(change):
    followed = Followed()
    followed.run(2)
    for each in ({"faults": ("tube_light",)}, change, {"faults": ()}):
        followed.rig.change(**each)
        found = followed.run(2.5)
    assert {each.changes.baseline for each in found if each.changes} == {2}


@pytest.mark.parametrize(("frozen_frames", "baseline"), [(4, 1), (30, 2)])
def test_frozen_frames_count_as_a_gap(frozen_frames, baseline):
    lights = steady(AXIS, 45 + frozen_frames)
    lights[20 : 20 + frozen_frames] = lights[19]
    assert readings(bare_setup(AXIS), lights)[-1].changes.baseline == baseline


@pytest.mark.parametrize(
    ("span_s", "moved"), [((0, 5), [False, True]), ((16, 21), [True, False]), ((0, 21), [True, True])]
)
def test_frames_are_marked_moved_unless_the_chosen_baseline_is_all_of_their_own_placement(span_s, moved):
    setup, lights = bare_setup(AXIS), steady(AXIS, 40)
    lights[20:] *= 0.7
    frames = list(trace_passages(lambda: [Passage(setup, frames_of(setup, lights), None, 0.0, True)], span_s))
    assert [frames[index].tissue.moved for index in (10, -1)] == moved
    events = Events()
    for frame in frames:
        events.note_frame(frame)
    assert events.instants_s["probe moved"] == ([] if all(moved) else [pytest.approx(12.5, abs=1.5)])


@pytest.mark.parametrize("speed", [0.7, 1, 2])
def test_the_simulator_gives_a_pulse_only_in_real_time(speed):
    followed = Followed()
    instrument = create_driver(f"sim:?seed=1&pixels=512&speed={speed}").open()
    followed.rig.start(instrument=instrument)
    assert followed.run(7)[-1].absent.get("pulse") == (None if speed == 1 else (Absence.SIMULATED_SPEED,))


def test_the_baseline_outlasts_room_light_and_a_new_exposure():
    followed = Followed()
    rig = followed.rig
    half_dark = rig.dark(25)
    rig.place(target="tissue").start()
    followed.run(2)
    rig.change(faults=("tube_light",))
    assert Reason.ROOM_LIGHT in followed.run(1)[-1].absent["hbo2_um"]
    rig.change(faults=())
    followed.run(2)
    calibration = rig.setup.calibration.model_copy(update={"dark": half_dark})
    rig.start(settings=Settings(integration_ms=25), calibration=calibration)
    last = followed.run(1)[-1].changes
    assert (last.baseline, last.hbo2_um) == (1, pytest.approx(0, abs=1.5))


def heard(levels, period_s):
    watch = PulseWatch(1000 * period_s)
    for index, level in enumerate(levels.tolist()):
        watch.add(level, index * period_s)
        yield watch.found


@pytest.mark.parametrize(("rate_per_min", "period_s"), [(45, 0.05), (72, 0.002), (110, 0.12), (170, 0.05)])
def test_the_pulse_has_its_rate_and_strength_despite_a_harmonic_and_a_drift(rate_per_min, period_s):
    times_s = np.arange(0, 12, period_s)
    phase, blur = 2 * np.pi * rate_per_min / 60 * times_s, np.sinc(rate_per_min / 60 * period_s)
    wave = 0.005 * blur * np.sin(phase) + 0.004 * np.sin(2 * phase) * (rate_per_min < 90)
    noise = np.random.default_rng(0).normal(0, 0.0005, times_s.size)
    *_, pulse = heard(1000 * np.exp(wave + noise + 0.01 * times_s + 0.01 * np.sin(0.6 * times_s)), period_s)
    assert pulse.rate_per_min == pytest.approx(rate_per_min, abs=2)
    assert pulse.strength_percent == pytest.approx(1, abs=0.12)


def test_noise_and_breathing_are_no_pulse_and_slow_frames_show_none():
    times_s = np.arange(0, 600, 0.05)
    levels = 1000 + np.random.default_rng(0).normal(0, 2, times_s.size) + 10 * np.sin(2 * np.pi * 0.25 * times_s)
    assert np.mean([isinstance(each, Pulse) for each in heard(levels, 0.05)]) < 0.005
    assert list(heard(levels[:40], 0.5))[-1] == (Absence.SLOW_FRAMES,)


@needs_shared_data
def test_a_real_forearm_agrees_with_the_plain_statement_of_the_method():
    path, (axis, light) = SHARED_DATA / "tissue" / "forearm_occlusion.csv", forearm()
    options = ["--dark", 600, "--integration-ms", 500, "--separation-mm", 30]
    lines = ask_lines("trace", path, *options, "--dpf", 4.16, "--baseline", "0:30")[1:]
    table = np.loadtxt(SHARED_DATA / "tissue" / "ucln_780_900.csv", delimiter=",", skiprows=1)
    on_grid = np.array([np.interp(table[:, 0], axis, row) for row in light[1:]])
    attenuation = np.log10(on_grid[:52].mean(axis=0) / on_grid) / table[:, 4]
    expected = 1000 * np.linalg.lstsq(table[:, 1:4], attenuation.T)[0] / (3 * 4.16)
    for name, theirs in zip(("hbo2_um", "hhb_um", "oxcco_um"), expected, strict=True):
        ours = np.array([line["tissue"][name] for line in lines])
        assert np.sqrt(np.mean((ours - theirs) ** 2)) < 0.05 * np.ptp(theirs)
    assert "No good frame" in refusal("trace", path, *options, "--baseline", "9000:9030")

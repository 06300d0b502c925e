"""Darks, references, backgrounds, auto-exposure and measurements, on a simulated clock."""

import numpy as np
import pytest

from optaxon.core.calibration import Calibration
from optaxon.core.errors import UserError
from optaxon.core.measurement import Goal
from optaxon.core.reasons import Reason
from optaxon.core.rules import Rules
from optaxon.core.settings import Probe
from optaxon.engine.captures.background import take_background
from optaxon.engine.captures.dark import take_darks
from optaxon.engine.captures.exposure import find_exposure_ms
from optaxon.engine.captures.reference import LampWarming, take_reference
from support.rig import FAR, NEAR, Rig, measure, simulated_model


@pytest.mark.parametrize("start_ms", [1, 50, 3000])
@pytest.mark.parametrize(
    "probe", [Probe(separation_mm=10, fiber_um=600), NEAR, Probe(separation_mm=25, fiber_um=600), FAR]
)
def test_auto_exposure_finds_the_longest_rung_that_fits_within_8_steps(probe, start_ms):
    rig = Rig(1, probe, start_ms, pulse=0, vasomotion=0)
    found_ms = rig.capture(find_exposure_ms(rig.setup))

    def peak(integration_ms):
        counts = rig.bench.truth(0, rig.setup.settings.model_copy(update={"integration_ms": integration_ms})).counts
        return np.percentile(counts, 99) / 65535

    assert len(rig.wants) <= 8
    assert peak(found_ms) < 0.87
    assert all(peak(rung) > 0.82 for rung in rig.setup.exposure_ladder_ms if rung > found_ms)


def test_auto_exposure_says_why_it_cannot():
    capped = Rig().place(target="cap")
    with pytest.raises(UserError, match="Almost no light"):
        capped.capture(find_exposure_ms(capped.setup))
    blinding = Rig(lamp_power=1000)
    with pytest.raises(UserError, match=r"too full.* 1 ms"):
        blinding.capture(find_exposure_ms(blinding.setup))


@pytest.mark.parametrize("target", ["tissue", "tile", "air"])
def test_light_in_the_dark_is_refused(target):
    rig = Rig().place(target=target)
    with pytest.raises(UserError, match="no dark"):
        rig.capture(take_darks(rig.setup, rig.setup.exposure_ladder_ms))
    assert len(rig.wants) <= len(rig.setup.exposure_ladder_ms)  # one frame of each rung, at most


def test_one_flat_frame_spoils_a_dark():
    rig = Rig().place(target="cap")
    frames = [rig.frame() for _ in range(64)]
    frames[5].counts[:] = 0
    rig.frame = lambda _: frames.pop(0)
    with pytest.raises(UserError, match="one frame or value"):
        rig.capture(take_darks(rig.setup, [50]))


def test_a_shutter_takes_darks_with_the_probe_in_place():
    rig = Rig(shutter=True)
    darks = rig.capture(take_darks(rig.setup, [3, 50])).darks
    assert [dark.integration_ms for dark in darks] == [50, 3]
    assert all(not want.settings.shutter_open and want.settings.lamp_on for want in rig.wants)


@pytest.mark.parametrize(
    ("scene", "integration_ms", "message"),
    [
        ({"target": "tile"}, 50, "saturated"),
        ({"target": "cap"}, 3, "Too little light"),
        ({"target": "air"}, 3000, "Too little light|not the lamp's"),
        ({"target": "tissue"}, 50, "wavered|warming"),
        ({"target": "tile", "faults": ("frozen",)}, 3, "repeating one frame"),
    ],
)
def test_a_wrong_reference_is_refused(scene, integration_ms, message):
    rig = Rig(rules=Rules())
    dark = rig.dark(integration_ms)
    rig.place(target=scene["target"]).frame(rig.setup.settings.model_copy(update={"integration_ms": integration_ms}))
    with pytest.raises(UserError, match=message):
        rig.change(**scene).capture(take_reference(rig.setup, dark, "standoff"))


def test_a_warming_lamp_is_refused_until_it_has_steadied():
    rig = Rig(probe=Probe(separation_mm=20, fiber_um=200), rules=Rules(), lamp=True).place(target="tile")
    dark = rig.capture(take_darks(rig.setup, [50])).darks[0]
    with pytest.raises(LampWarming):
        rig.capture(take_reference(rig.setup, dark, "standoff"))
    rig.now_s += 60
    assert rig.capture(take_reference(rig.setup, dark, "sphere")).geometry == "sphere"


def test_a_background_takes_steady_room_light_off():
    rig = Rig(shutter=True).calibrate().place(faults=("room_light",)).start(simulated_model())
    assert Reason.ROOM_LIGHT in rig.steps(8)[-1].verdict.withheld
    calibration = rig.setup.calibration
    background = rig.capture(take_background(rig.setup, calibration.dark))
    rig.start(simulated_model(), calibration=calibration.model_copy(update={"background": background}))
    assert rig.steps(64)[-1].verdict.label == "control"
    assert Reason.ROOM_LIGHT in rig.change(faults=()).steps(8)[-1].verdict.withheld


def test_calibrations_expire_by_age_and_by_drift():
    rig = Rig().calibrate()
    model, calibration = simulated_model(), rig.setup.calibration

    def reasons(edit=lambda frame: None, **changes):
        frame = rig.start(model, calibration=calibration.model_copy(update=changes)).frame()
        edit(frame)
        return rig.engine.step(frame).calibration_reasons

    assert reasons() == []
    assert reasons(dark=None, reference=None) == [Reason.DARK_MISSING, Reason.REFERENCE_MISSING]
    assert reasons(lambda frame: setattr(frame, "detector_c", 29.0)) == [Reason.DARK_DRIFTED]
    assert reasons(lambda frame: np.add(frame.counts, 400, out=frame.counts)) == [Reason.DARK_DRIFTED]
    rig.now_s += 5 * 3600
    assert reasons() == [Reason.DARK_OLD]
    rig.now_s += 4 * 3600
    assert reasons() == [Reason.DARK_OLD, Reason.REFERENCE_OLD]


@pytest.mark.parametrize(
    ("goal", "frames"),
    [(Goal(), (64, 64)), (Goal(seconds=2), (40, 41)), (Goal(snr=500), (17, 27)), (Goal(frames=9), (9, 9))],
)
def test_a_measurement_gathers_until_it_has_enough(goal, frames):
    _, outcome = measure(Rig().calibrate().start(simulated_model()), goal)
    assert frames[0] <= outcome.frames <= frames[1]
    assert (outcome.ending, outcome.flags, outcome.verdict.label) == ("completed", (), "control")


def test_bad_frames_stay_out_of_a_measurement_and_the_model_has_no_say():
    def spectrum(model):
        rig = Rig().calibrate().start(model)

        def light_for_a_while(measurement):
            seen = measurement.frames + measurement.rejected.total()
            if seen in (10, 30):
                rig.change(faults=("room_light",) if seen == 10 else ())

        measurement, outcome = measure(rig, Goal(frames=40), light_for_a_while)
        assert outcome.rejected[Reason.ROOM_LIGHT] == 20
        return measurement.light, outcome.verdict

    (judged, verdict), (objected, objection) = spectrum(simulated_model()), spectrum(simulated_model(FAR))
    assert verdict.label == "control"
    assert Reason.MODEL_PROBE in objection.withheld
    assert np.array_equal(judged, objected)
    assert np.abs(judged[:100].mean()) < 40  # the stray light's level: none of the room's


@pytest.mark.parametrize(
    ("change", "ending", "blamed"),
    [
        ({}, "timed_out", ()),
        ({"faults": ("room_light",)}, "timed_out", (Reason.ROOM_LIGHT,)),
        ({"target": "air"}, "probe_moved", (Reason.PROBE_MOVED,)),
    ],
)
def test_a_measurement_that_falls_short_keeps_its_spectrum_and_blames_only_what_happened(change, ending, blamed):
    rig = Rig().calibrate().start(simulated_model())
    goal = Goal(frames=1000, timeout_s=3)
    measurement, outcome = measure(rig, goal, lambda m: change and m.frames == 10 and rig.change(**change))
    assert (outcome.ending, outcome.flags) == (ending, (*blamed, Reason.INCOMPLETE))
    assert measurement.light.max() > 10_000
    assert outcome.verdict.label is None


@pytest.mark.parametrize(
    ("left_s", "pause_s", "flags"),
    [(1, 0, ()), (-1, 0, (Reason.DARK_OLD, Reason.REFERENCE_OLD)), (1, 3600, (Reason.DARK_OLD, Reason.REFERENCE_OLD))],
)
def test_a_calibration_that_holds_as_a_measurement_begins_holds_through_it_but_not_for_hours(left_s, pause_s, flags):
    rig = Rig().calibrate()
    dark, reference = rig.setup.calibration.dark, rig.setup.calibration.reference
    rig.now_s = reference.taken_s + 600
    lives = {"dark_max_age_s": rig.now_s - dark.taken_s + left_s, "reference_max_age_s": 600 + left_s}
    rig.setup = rig.setup.model_copy(update={"rules": rig.setup.rules.model_copy(update=lives)})

    def pause(measurement):
        if measurement.frames == 1:
            rig.now_s += pause_s

    _, outcome = measure(rig.start(simulated_model()), Goal(timeout_s=86_400), pause)
    assert outcome.duration_s > 1
    assert (outcome.ending, outcome.flags, outcome.verdict.label) == ("completed", flags, None if flags else "control")


def test_a_measurement_never_mixes_two_people_but_outlasts_a_wobble():
    rig = Rig().calibrate().start(simulated_model())
    _, outcome = measure(
        rig, Goal(), lambda m: m.frames == 20 and not m.rejected[Reason.LOW_SIGNAL] and rig.change(subject=2)
    )
    assert (outcome.ending, outcome.frames, outcome.verdict.label) == ("probe_moved", 20, None)
    assert outcome.flags == (Reason.PROBE_MOVED, Reason.INCOMPLETE)

    def wobble(measurement):
        if (seen := measurement.frames + measurement.rejected.total()) in (20, 30):
            rig.change(faults=("motion",) if seen == 20 else ())

    _, outcome = measure(rig.place(subject=1).start(simulated_model()), Goal(), wobble)
    assert (outcome.ending, outcome.verdict.label) == ("completed", "control")
    assert outcome.rejected[Reason.MOTION] > 10


def test_an_uncalibrated_measurement_gives_counts():
    _, outcome = measure(Rig().start(calibration=Calibration()), Goal(frames=8))
    assert outcome.quantity == "counts"
    assert outcome.flags == (Reason.DARK_MISSING, Reason.REFERENCE_MISSING)

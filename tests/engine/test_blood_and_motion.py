"""Blood changing is no fault, and a slip is motion: on the simulator, and on a real forearm."""

import numpy as np
import pytest

from optaxon.core.measurement import Goal
from optaxon.core.reasons import Reason
from optaxon.core.settings import Probe
from optaxon.engine.batch import remeasure
from support.command import needs_shared_data
from support.forearm import PERIOD_S, bare_setup, forearm, frames_of, steps_of
from support.rig import FAR, NEAR, Rig, measure

SETTINGS = pytest.mark.parametrize(
    ("probe", "integration_ms"),
    [(NEAR, 50), (Probe(separation_mm=25, fiber_um=600), 400), (FAR, 1500)],
    ids=["50ms", "400ms", "1500ms"],
)


def started(probe, integration_ms, **options):
    return Rig(1, probe, integration_ms, pixels=1024, pulse=0.02, **options).calibrate().start()


@SETTINGS
def test_an_occlusion_and_its_release_are_no_fault(probe, integration_ms):
    rig = started(probe, integration_ms, drift=0.25)
    steps = rig.run(5) + rig.change(cuff=True).run(40) + rig.change(cuff=False).run(15)
    levels = [step.light.sum() for step in steps]
    assert max(levels) > 1.15 * min(levels)
    assert [step.faults for step in steps[1:] if step.faults or step.flags] == []
    assert "lamp" in steps[-1].quality.not_assessed


@SETTINGS
@pytest.mark.parametrize("coupling", [0.85, 1.15])
@pytest.mark.parametrize("cuff", [False, True])
def test_a_slip_is_motion_at_once_and_the_measurement_goes_on(probe, integration_ms, coupling, cuff):
    rig = started(probe, integration_ms).change(cuff=cuff)
    _, outcome = measure(rig, Goal(frames=30), lambda m: m.frames == 15 and rig.change(coupling=coupling))
    assert (outcome.ending, outcome.flags) == ("completed", ())
    assert outcome.rejected[Reason.MOTION] >= 2


def test_a_slip_that_falls_across_two_frames_is_seen():
    rig = started(FAR, 1500)
    rig.steps(10)
    rig.bench.set_scene(rig.scene.model_copy(update={"coupling": 0.88}), rig.now_s + 0.75)
    assert Reason.MOTION in rig.steps(2)[-1].faults


def test_a_cosmic_ray_is_bridged_and_is_no_motion():
    axis = np.linspace(650, 920, 1024)
    lights = 3000 * np.exp(-(((axis - 780) / 90) ** 2)) + np.random.default_rng(0).normal(0, 10, (12, axis.size))
    struck = lights.copy()
    struck[8, 900:902] += 10_000
    steps = steps_of(bare_setup(axis), struck)
    assert [step.faults for step in steps[1:]] == [[]] * 11
    np.testing.assert_allclose(steps[8].light, lights[8], atol=60)


def test_the_onset_of_partial_contact_is_motion():
    rig = started(FAR, 1500)
    rig.steps(10)
    assert Reason.MOTION in rig.change(faults=("partial_contact",)).steps(1)[0].faults


def test_a_jolt_as_the_cuff_is_released_does_not_end_a_measurement():
    rig = started(FAR, 800).change(cuff=True)
    rig.now_s += 100

    def release(measurement):
        if (seen := measurement.frames + measurement.rejected.total()) in (10, 14):
            rig.change(cuff=False, faults=("motion",) if seen == 10 else ())

    _, outcome = measure(rig, Goal(frames=30), release)
    assert (outcome.ending, outcome.flags) == ("completed", ())
    assert outcome.rejected[Reason.MOTION] >= 3


def test_most_changes_of_person_end_a_measurement_though_no_frame_is_dark():
    """The lift lasts a tenth of an exposure, so only the spectrum's shape can show it."""
    rig, ended = started(FAR, 3000), 0
    for subject in range(2, 22):
        rig.place(subject=subject).start()
        _, outcome = measure(rig, Goal(frames=16), lambda m, s=subject: m.frames == 8 and rig.change(subject=s + 100))
        ended += Reason.PROBE_MOVED in outcome.flags
    assert ended >= 12


@pytest.mark.parametrize("late_s", [0.3, 1.5, 2.5])
def test_a_lift_as_long_as_one_exposure_ends_a_measurement_though_no_frame_is_dark(late_s):
    rig = started(FAR, 3000)

    def lift(measurement):
        if measurement.frames == 8 and not measurement.rejected[Reason.MOTION]:
            rig.bench.set_scene(rig.scene.model_copy(update={"coupling": 0}), rig.now_s + late_s)
            rig.bench.set_scene(rig.scene, rig.now_s + late_s + 3)

    assert Reason.PROBE_MOVED in measure(rig, Goal(frames=16), lift)[1].flags


def at_slower_rate(frames_in_one):
    axis, lights = forearm()
    whole = len(lights) // frames_in_one * frames_in_one
    setup = bare_setup(axis, PERIOD_S * frames_in_one, full_scale=8191)
    return setup, lights[:whole].reshape(-1, frames_in_one, axis.size).mean(axis=1)


@needs_shared_data
@pytest.mark.parametrize("frames_in_one", [1, 2, 5, 10])
def test_a_real_occlusion_is_no_fault_at_any_exposure(frames_in_one):
    setup, lights = at_slower_rate(frames_in_one)
    outcome = remeasure(None, setup, frames_of(setup, lights), "completed")
    assert outcome.rejected == {Reason.SETTLING: 1}


@needs_shared_data
@pytest.mark.parametrize("at_s", [60, 140, 220, 250, 254, 300])
@pytest.mark.parametrize("tilt", [-0.04, 0, 0.04])
def test_a_slip_on_a_real_forearm_is_motion_whatever_the_blood_is_doing(at_s, tilt):
    setup, lights = at_slower_rate(1)
    slip = 0.8 * (1 + tilt * np.linspace(-1, 1, lights.shape[1]))
    at = round(at_s / PERIOD_S)
    slipped = np.vstack([lights[at - 10 : at], lights[at : at + 20] * slip])
    assert Reason.MOTION in steps_of(setup, slipped)[10].faults
    assert Reason.PROBE_MOVED not in remeasure(None, setup, frames_of(setup, slipped), "completed").rejected

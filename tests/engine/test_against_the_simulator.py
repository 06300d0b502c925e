"""The engine meets the simulator's physics, at 50 ms and 20 mm, and at 3 s and 30 mm."""

import re

import numpy as np
import pytest

from optaxon.core.quality import PixelFlag
from optaxon.core.reasons import Reason
from optaxon.core.rules import Rules
from support.rig import FAR, NEAR, Rig, simulated_model

SETTINGS = pytest.mark.parametrize(("probe", "integration_ms"), [(NEAR, 50), (FAR, 3000)], ids=["50ms", "3s"])
FAULT_REASONS = {
    "motion": Reason.MOTION,
    "room_light": Reason.ROOM_LIGHT,
    "tube_light": Reason.ROOM_LIGHT,
    "cracked_fiber": Reason.FIBER_DAMAGED,
    "frozen": Reason.FROZEN,
}


def running(probe, integration_ms, seed=1, **options):
    rig = Rig(seed, probe, integration_ms, **({"pulse": 0.02} | options)).calibrate()
    return rig.place(subject=seed).start(simulated_model(probe))


def within_a_second(integration_ms):
    return 1000 // integration_ms + 3


@SETTINGS
def test_pixel_snr_is_within_a_tenth_of_the_truth_after_64_frames(probe, integration_ms):
    rig = running(probe, integration_ms)
    young, settled = rig.steps(63)[-1], rig.steps(1)[0]
    truth = rig.bench.truth(rig.now_s, rig.setup.settings).signal_to_noise[rig.setup.instrument.active]
    ratios = rig.engine.picture().snr[truth > 5] / truth[truth > 5]
    assert young.quality.snr_estimated
    assert not settled.quality.snr_estimated
    assert np.median(np.abs(ratios - 1)) < 0.1
    assert np.median(ratios) == pytest.approx(1, abs=0.03)


@SETTINGS
def test_the_estimate_from_calibration_is_good_from_the_first_frame(probe, integration_ms):
    rig = running(probe, integration_ms)
    rig.steps(1)
    truth = rig.bench.truth(rig.now_s, rig.setup.settings).signal_to_noise[rig.setup.instrument.active]
    assert np.median(np.abs(rig.engine.picture().snr[truth > 20] / truth[truth > 20] - 1)) < 0.1


@SETTINGS
def test_clean_settled_results_get_a_verdict(probe, integration_ms):
    steps = [step for seed in range(2, 8) for step in running(probe, integration_ms, seed).steps(200)[64:]]
    assert np.mean([step.verdict.label is not None for step in steps]) >= 0.98


@SETTINGS
@pytest.mark.parametrize("fault", FAULT_REASONS)
def test_a_fault_withholds_the_verdict_within_a_second_and_recovers(probe, integration_ms, fault):
    rig, allowed = running(probe, integration_ms), within_a_second(integration_ms)
    assert rig.steps(70)[-1].verdict.label == "control"
    faulty = rig.change(faults=(fault,)).steps(allowed + (100 if integration_ms == 50 else 10))
    assert any(FAULT_REASONS[fault] in step.verdict.withheld for step in faulty[:allowed])
    assert all(step.verdict.label is None for step in faulty[allowed:])
    assert np.mean([FAULT_REASONS[fault] in step.verdict.withheld for step in faulty[allowed:]]) >= 0.8
    assert all(step.verdict.label == "control" for step in rig.change(faults=()).steps(130)[-20:])


@SETTINGS
def test_a_lifted_probe_says_so_and_the_next_subject_gets_their_own_verdict(probe, integration_ms):
    rig = running(probe, integration_ms)
    rig.steps(70)
    assert all(step.verdict.withheld[0] == Reason.LOW_SIGNAL for step in rig.change(target="air").steps(5)[1:])
    labels = {step.verdict.label for step in rig.change(target="tissue", tissue_class="disease").steps(70)}
    assert labels == {None, "disease"}


def test_changing_subject_without_a_pause_leaves_nothing_of_the_last():
    rig = running(NEAR, 50)
    rig.steps(70)
    assert {step.verdict.label for step in rig.change(tissue_class="disease").steps(70)} == {None, "disease"}


def test_a_verdict_after_shaking_at_a_high_frame_rate_is_assessed_where_the_probe_came_to_rest():
    rig = Rig(1, NEAR, 12, pixels=288).calibrate().start(simulated_model(pixels=288))
    before = rig.steps(70)[-1]
    shaken = rig.change(faults=("motion",)).run(2)
    rested = [step for step in rig.change(faults=(), subject=4).run(3) if step.verdict.label]
    rate_per_s = rested[0].light.mean() / 0.012
    assert not any(step.verdict.label for step in shaken[-80:])
    assert rested[0].quality.count_rate_per_s == pytest.approx(rate_per_s, rel=0.05)
    assert before.quality.count_rate_per_s != pytest.approx(rate_per_s, rel=0.05)


def test_hot_and_dead_pixels_are_flagged_and_bridged():
    rig = running(FAR, 3000)
    rig.steps(64)
    picture, start = rig.engine.picture(), rig.setup.instrument.active_pixels[0]
    hot, dead = (
        np.asarray(pixels) - start for pixels in (rig.bench.detector.hot_pixels, rig.bench.detector.dead_pixels)
    )
    assert set(np.flatnonzero(picture.flags & PixelFlag.HOT)) == set(hot)
    lit_dead = dead[picture.corrected[dead + 1] > 0]
    assert set(np.flatnonzero(picture.flags & PixelFlag.DEAD)) == set(lit_dead)
    assert not (picture.flags & PixelFlag.SATURATED).any()
    for pixel in (*hot, *lit_dead):
        between = (picture.corrected[pixel - 1] + picture.corrected[pixel + 1]) / 2
        assert picture.corrected[pixel] == pytest.approx(between, rel=0.05, abs=1e-3 * picture.corrected.max().item())


def test_pixels_that_fail_after_calibration_are_found_and_bridged():
    rig = running(NEAR, 50)
    for _ in range(80):
        frame = rig.frame()
        frame.counts[1150], frame.counts[1400] = frame.counts[0], 50_000
        step = rig.engine.step(frame)
    assert list(rig.engine.picture().flags[[1130, 1380]]) == [PixelFlag.DEAD, PixelFlag.HOT]
    assert step.verdict.label == "control"


def test_saturation_withholds_and_a_cosmic_ray_does_not():
    rig = running(NEAR, 50)
    rig.steps(20)
    struck = rig.frame()
    struck.counts[1000:1002] = 65535
    assert rig.engine.step(struck).verdict.label == "control"
    assert np.count_nonzero(rig.engine.picture().flags & PixelFlag.SATURATED) == 2

    bright = running(NEAR, 200)
    assert bright.steps(8)[-1].verdict.withheld[0] == Reason.SATURATED
    assert re.search(r"Lower.* 100 ms", bright.engine.picture().qc.advice)


def test_a_starved_probe_is_too_noisy_and_is_told_what_exposure_to_use():
    rig = Rig(1, FAR, 25).calibrate().start(simulated_model(FAR))
    assert Reason.TOO_NOISY in rig.steps(70)[-1].verdict.withheld
    assert re.search(r"Raise.* 3000 ms", rig.engine.picture().qc.advice)


@pytest.mark.parametrize("integration_ms", [25, 100, 400, 3000])
def test_the_share_of_effect_kept_matches_the_population(integration_ms):
    """The truth is the scatter of the model's score between repeats, each with a calibration of its own."""
    model, rules = simulated_model(FAR), Rules(average_frames=64, reference_s=0.05)
    rig = Rig(1, FAR, integration_ms, rules, pulse=0, vasomotion=0).calibrate().start(model)
    rig.steps(256)
    claimed, calibration = rig.engine.picture().qc.effect_kept, rig.setup.calibration

    active, random = rig.setup.instrument.active, np.random.default_rng(0)
    truth = rig.bench.truth(rig.now_s, rig.setup.settings)
    dark_noise = rig.place(target="cap").bench.truth(rig.now_s, rig.setup.settings).linear_noise[active]
    good = np.ones(truth.light[active].size, bool)
    good[[*calibration.dark.hot_pixels, *calibration.reference.dead_pixels]] = False
    noise = np.sqrt(truth.linear_noise[active] ** 2 / 64 + dark_noise**2 / calibration.dark.frames)
    light, noise = (
        np.interp(np.arange(good.size), np.flatnonzero(good), row[good]) for row in (truth.light[active], noise)
    )
    repeats = (light + noise * random.standard_normal((600, light.size))).astype(np.float32)
    scatter = rig.engine.judge.scorer.score(rig.engine.corrected(repeats)).features[:, 0].std()
    spread = model.features[0].spread
    assert claimed == pytest.approx(spread / np.hypot(spread, scatter), rel=0.1)


def test_without_a_model_live_qc_covers_the_range_named():
    def snr(range_nm):
        rig = Rig(rules=Rules(qc_range_nm=range_nm, reference_s=0.3)).calibrate().start()
        assert rig.steps(64)[-1].verdict.withheld == (Reason.NO_MODEL,)
        axis, qc = rig.setup.instrument.raw_axis, rig.engine.picture().qc
        truth = rig.bench.truth(rig.now_s, rig.setup.settings).signal_to_noise
        assert qc.snr == pytest.approx(8 * np.median(truth[(axis >= range_nm[0]) & (axis <= range_nm[1])]), rel=0.1)
        return qc

    bright, dim = snr((780, 820)), snr((950, 990))
    assert bright.effect_kept is None
    assert dim.time_needed_s > 10 * bright.time_needed_s

"""What real recordings showed: a cuff and its release, slow drift, a slip, partial contact and filtered room light."""

import numpy as np
import pytest

from optaxon.core.scene import Scene
from optaxon.core.settings import Settings
from optaxon.drivers.simulated.bench import Bench
from optaxon.drivers.simulated.options import SimulatorOptions
from optaxon.models.optics.chromophores import DEOXYGENATED_BLOOD, GRID_NM, OXYGENATED_BLOOD
from support.command import SHARED_DATA, needs_shared_data

AXIS = Bench(1).instrument.raw_axis
TISSUE_BAND = (AXIS > 715) & (AXIS < 905)
VISIBLE = (AXIS > 576) & (AXIS < 608)
CUFF_S, RELEASE_S, FRAME_S = 133.0, 249.3, 0.556  # as in the real forearm's recording


def bench_on(pulse=0.0, drift=0.0, **scene):
    options = SimulatorOptions(pulse=pulse, drift=drift, vasomotion=0, hot_pixels=0, dead_pixels=0, shutter=True)
    return Bench(1, options, Scene(**scene))


def occluded(pulse=0.0, **scene):
    bench = bench_on(pulse, **scene)
    bench.set_scene(Scene(cuff=True, **scene), CUFF_S)
    bench.set_scene(Scene(**scene), RELEASE_S)
    return bench


def light(bench, start_s=0.0, integration_ms=50.0, **settings):
    return bench.light_per_ms(start_s, integration_ms / 1000, Settings(**settings))


def change(bench, at_s):
    """In the logarithm of the light, since time 0."""
    return np.log(light(bench, at_s) / light(bench))


def at(nm, spectrum):
    return np.interp(nm, AXIS, spectrum)


def added_by(fault, **scene):
    return light(bench_on(faults=(fault,), **scene)) - light(bench_on(**scene))


def test_under_a_cuff_blood_pools_briefly_then_drains_and_desaturates():
    bench = occluded(separation_mm=30)
    assert abs(at(800, change(bench, CUFF_S))) < 0.005  # the probe is not lifted
    assert -0.05 < at(800, change(bench, CUFF_S + 2)) < -0.01
    assert at([660, 800, 900], change(bench, RELEASE_S - 1)) == pytest.approx([-0.45, 0.45, 0.6], abs=0.03)


def test_a_release_is_a_ramp_of_ten_seconds_with_an_overshoot_that_fades():
    bench = occluded(separation_mm=30)
    times_s = np.arange(RELEASE_S - 2, RELEASE_S + 40, FRAME_S)
    levels = np.log([light(bench, time_s, 500)[TISSUE_BAND].mean() for time_s in times_s])
    assert 0.055 < np.abs(np.diff(levels)).max() < 0.07
    assert at(900, change(bench, RELEASE_S + 5)) == pytest.approx(0, abs=0.1)
    assert at([660, 900], change(bench, RELEASE_S + 16)) == pytest.approx([0.3, -0.21], abs=0.04)
    assert np.abs(change(bench, RELEASE_S + 300)).max() < 0.002
    assert np.abs(change(bench, RELEASE_S + 599)).max() < 1e-5
    assert np.abs(change(bench, RELEASE_S + 601)).max() < 1e-9


def test_the_cuffs_effect_grows_with_separation_and_is_nearly_two_haemoglobins():
    near, middle, far = (change(occluded(separation_mm=mm), RELEASE_S - 1) for mm in (10, 20, 30))
    assert 2 * at(900, near) < at(900, middle) < 0.7 * at(900, far)
    bloods = [np.interp(AXIS, GRID_NM, blood) for blood in (OXYGENATED_BLOOD, DEOXYGENATED_BLOOD)]
    basis = np.column_stack([*bloods, np.ones_like(AXIS)])[TISSUE_BAND]
    left = far[TISSUE_BAND] - basis @ np.linalg.lstsq(basis, far[TISSUE_BAND], rcond=None)[0]
    assert 0.005 < np.abs(left).max() < 0.06


def test_the_pulse_fades_under_the_cuff_and_returns():
    def pulse(from_s):
        beating, still = occluded(pulse=0.01), occluded()
        return np.std([at(800, light(beating, s) / light(still, s)) for s in from_s + np.arange(0, 3, 0.1)])

    assert pulse(CUFF_S + 10) < 0.01 * pulse(0)
    assert pulse(RELEASE_S + 30) == pytest.approx(pulse(0), rel=0.2)


def test_a_long_exposure_integrates_the_release():
    bench = occluded(separation_mm=30)
    pieces = [light(bench, RELEASE_S - 2 + n / 10, 100) for n in range(100)]
    assert light(bench, RELEASE_S - 2, 10_000)[TISSUE_BAND] == pytest.approx(np.mean(pieces, 0)[TISSUE_BAND], rel=0.002)


def test_a_cuff_put_back_during_the_overshoot_makes_no_step():
    bench = occluded(separation_mm=30)
    bench.set_scene(Scene(separation_mm=30, cuff=True), RELEASE_S + 15)
    assert light(bench, RELEASE_S + 15, 1) == pytest.approx(light(bench, RELEASE_S + 14.998, 1), rel=0.001)


@pytest.mark.parametrize(
    ("moved", "has_trace"), [({"subject": 2}, False), ({"target": "phantom"}, False), ({"placement": 1}, True)]
)
def test_an_occlusion_stays_with_its_subject(moved, has_trace):
    cuffed, never_cuffed = occluded(), bench_on()
    for bench in (cuffed, never_cuffed):
        bench.set_scene(Scene(**moved), RELEASE_S + 1)
    assert np.array_equal(light(cuffed, RELEASE_S + 2), light(never_cuffed, RELEASE_S + 2)) != has_trace


@needs_shared_data
def test_the_occlusion_follows_a_real_forearm():
    table = np.genfromtxt(SHARED_DATA / "tissue" / "forearm_occlusion.csv", delimiter=",")
    axis, times_s, counts = table[0, 1:], table[1::4, 0], table[1::4, 1:] - 600
    bands_nm = [720, 760, 800, 850, 900]
    real = np.column_stack([counts[:, np.abs(axis - nm) < 4].mean(axis=1) for nm in bands_nm])
    real = np.log(real / real[times_s < 120].mean(axis=0))
    bench = occluded(separation_mm=30)
    simulated = np.array([at(bands_nm, change(bench, time_s)) for time_s in times_s])
    assert np.sqrt(((simulated - real) ** 2).mean(axis=0)).max() < 0.06
    assert np.abs(simulated).max() == pytest.approx(np.abs(real).max(), rel=0.15)


@pytest.mark.parametrize("separation_mm", [20, 30])
def test_drift_sinks_the_light_over_minutes_with_bloods_shape(separation_mm):
    bench = bench_on(drift=0.25, separation_mm=separation_mm)
    kept = [np.exp(at(800, change(bench, time_s))) for time_s in (1, 120, 1200)]
    assert kept == pytest.approx([0.998, 0.834, 0.75], abs=0.002)
    lost = -change(bench, 1200)
    assert min(at(660, lost), at(850, lost)) > 1.15 * at(720, lost)  # blood is clearest near 720 nm


def test_drift_starts_again_at_each_placement_and_spares_the_phantom():
    drifting, steady = bench_on(drift=0.25), bench_on()
    for bench in (drifting, steady):
        bench.set_scene(Scene(placement=1), 600)
    assert light(drifting, 600.3) == pytest.approx(light(steady, 600.3), rel=0.001)
    assert np.abs(change(bench_on(drift=0.25, target="phantom"), 600)).max() < 1e-9


@pytest.mark.parametrize(("target", "kept"), [("tissue", 0.85), ("phantom", 0.85), ("tile", 1)])
def test_a_slip_is_a_flat_step_with_no_lift(target, kept):
    bench = bench_on(target=target)
    bench.set_scene(Scene(target=target, coupling=0.85), 10)
    assert light(bench, 10) == pytest.approx(kept * light(bench, 9.9))


def test_a_filtered_tube_adds_only_argons_lines():
    share = added_by("tube_light") / light(bench_on())
    peaks = (share > np.roll(share, 1)) & (share > np.roll(share, -1)) & (share > 0.02) & (AXIS > 650)
    assert AXIS[peaks] == pytest.approx([763.5, 772.4, 794.8, 801.5, 811.5, 842.5], abs=0.3)
    assert share[TISSUE_BAND].max() == pytest.approx(0.17, abs=0.005)
    assert at([740, 783, 827, 870], share).max() < 0.001


def test_filtered_daylight_is_a_smooth_tenth_of_the_light():
    added = added_by("daylight")
    assert added.sum() / light(bench_on()).sum() == pytest.approx(0.1, abs=0.005)
    assert np.abs(np.diff(np.log(added[TISSUE_BAND][::20]), 2)).max() < 0.002


@pytest.mark.parametrize("fault", ["tube_light", "daylight"])
def test_filtered_room_light_is_invisible_and_passes_the_shutter_but_not_the_cap(fault):
    added = added_by(fault)
    assert added[VISIBLE].max() < 0.001 * added.max()
    assert light(bench_on(faults=(fault,)), shutter_open=False) == pytest.approx(added, abs=0.001 * added.max())
    assert not light(bench_on(target="cap", faults=(fault,))).any()


def test_partial_contact_adds_the_lamps_spectrum_and_its_share_grows_with_separation():
    of_the_lamp = (added_by("partial_contact") / light(bench_on(target="tile")))[TISSUE_BAND]
    assert of_the_lamp.std() < 0.005 * of_the_lamp.mean()
    shares = [
        added_by("partial_contact", separation_mm=mm).sum() / light(bench_on(separation_mm=mm)).sum()
        for mm in (10, 20, 30)
    ]
    assert shares == pytest.approx([0.01, 0.1, 1], rel=0.2)
    assert not light(bench_on(faults=("partial_contact",)), shutter_open=False).any()
    assert not added_by("partial_contact", target="tile").any()

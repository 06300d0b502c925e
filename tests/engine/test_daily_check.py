"""The daily check on simulated days, each with its own dark, reference and placement."""

from dataclasses import replace

import pytest

from optaxon.core.daily_check import CheckLimits
from optaxon.core.measurement import Goal
from optaxon.engine.captures.measurement import Measurement
from optaxon.engine.daily_check import PhantomReading, compare_with_baseline
from support.rig import FAR, Rig

UNITS = {"bright": {"seed": 1, "pixels": 1024}, "dim": {"seed": 2, "probe": FAR, "integration_ms": 1500, "pixels": 288}}
HEALTHY = {"lamp_age_h": 0, "wavelength_shift_nm": 0, "faults": ()}


def next_day(rig, **changes):
    rig.now_s += 86_400
    rig.place(**HEALTHY | changes).calibrate().place(target="phantom", placement=rig.scene.placement + 1).start()
    measurement = Measurement(rig.engine, Goal(frames=32))
    while not measurement.ending:
        measurement.add(frame := rig.frame(), rig.engine.step(frame))
    return PhantomReading.of(rig.setup, measurement.light)


def figures(today, baseline):
    found = compare_with_baseline(today, baseline, CheckLimits())
    return {figure.name: figure.value for figure in found}, {figure.name for figure in found if figure.failed}


@pytest.fixture(scope="module", params=UNITS)
def unit(request):
    rig = Rig(**UNITS[request.param])
    return rig, next_day(rig)


def test_healthy_days_pass_with_every_figure_assessed(unit):
    rig, baseline = unit
    days = [figures(next_day(rig), baseline) for _ in range(20)]
    assert sum(not failed for _, failed in days) >= 19
    assert all(None not in values.values() for values, _ in days)


def test_a_cracked_fiber_fails_though_the_reference_went_through_it(unit):
    rig, baseline = unit
    assert figures(next_day(rig, faults=("cracked_fiber",)), baseline)[1] >= {"throughput", "ripple"}


def test_an_ageing_lamp_fails_though_reflectance_is_unchanged(unit):
    rig, baseline = unit
    values, failed = figures(next_day(rig, lamp_age_h=400), baseline)
    assert "lamp" in failed
    assert not failed & {"shape", "ripple", "shift_nm"}
    assert values["lamp"] == pytest.approx(-0.08, abs=0.01)


@pytest.mark.parametrize("shift_nm", [0.5, -0.5])
def test_half_a_nanometre_fails_and_is_measured(unit, shift_nm):
    rig, baseline = unit
    values, failed = figures(next_day(rig, wavelength_shift_nm=shift_nm), baseline)
    assert "shift_nm" in failed
    assert values["shift_nm"] == pytest.approx(shift_nm, abs=0.05)


def test_new_bad_pixels_fail_and_another_geometry_is_not_compared(unit):
    baseline = unit[1]
    today = replace(baseline, bad_pixels=baseline.bad_pixels | set(range(100, 110)), geometry="sphere")
    values, failed = figures(today, baseline)
    assert failed == {"new_bad_pixels"}
    assert values["lamp"] is values["shape"] is None


def test_no_light_fails_without_a_warning(unit):
    baseline = unit[1]
    assert "throughput" in figures(replace(baseline, light_per_ms=0 * baseline.light_per_ms), baseline)[1]


def test_a_baseline_outlives_the_end_pixels_that_a_driver_has_dropped(unit):
    baseline = replace(unit[1], bad_pixels=frozenset(range(20, 200, 20)))
    today = baseline.cropped(slice(4, baseline.axis.size - 2))
    values, failed = figures(today, baseline)
    assert today.bad_pixels == set(range(16, 196, 20))
    assert (values["new_bad_pixels"], values["ripple"], failed) == (0, 0, set())

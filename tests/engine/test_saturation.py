"""Oxygen saturation live, and for a measurement, on the simulated bench."""

import pytest

from optaxon.core.calibration import Calibration
from optaxon.core.measurement import Goal
from optaxon.core.reasons import Reason
from optaxon.core.tissue import Absence
from support.rig import Rig, measure


@pytest.fixture
def rig():
    return Rig(pixels=512).calibrate()


def test_the_live_estimate_follows_a_cuff_and_is_fitted_once_a_second_at_most(rig):
    steps = rig.start().run(4.5)
    assert steps[0].saturation == (Reason.SETTLING,)
    assert steps[-1].saturation.sto2_percent == pytest.approx(71, abs=5)
    rig.change(cuff=True).now_s += 90
    steps = rig.run(4.5)
    assert steps[-1].saturation.sto2_percent == pytest.approx(53, abs=5)
    assert 3 <= len({id(step.saturation) for step in steps}) <= 6


def test_no_estimate_outlasts_the_probe_s_place(rig):
    assert rig.start().run(1.5)[-1].saturation.sto2_percent
    for target in ("tile", "phantom"):
        assert all(isinstance(step.saturation, tuple) for step in rig.place(target=target).run(1.5))


def test_a_measurement_has_the_estimate_of_its_mean_until_it_is_blinded(rig):
    _, outcome = measure(rig.start(), Goal(frames=16))
    assert outcome.saturation.sto2_percent == pytest.approx(71, abs=5)
    assert (outcome.blinded().saturation, outcome.blinded().saturation_absent) == (None, (Reason.BLIND,))


def test_it_needs_a_reference_that_is_no_phantom_s(rig):
    dark = rig.setup.calibration.dark
    assert rig.start(calibration=Calibration(dark=dark)).steps(6)[-1].saturation == (Reason.REFERENCE_MISSING,)
    calibration = Calibration(dark=dark, reference=rig.reference("phantom", "phantom"))
    steps = rig.place(target="tissue").start(calibration=calibration).steps(6)
    assert steps[-1].saturation == (Absence.PHANTOM_REFERENCE,)

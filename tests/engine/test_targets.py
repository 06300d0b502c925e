"""A reference on the wrong target is refused, the lamp is judged on the tile, and a tile is no subject."""

from functools import cache

import numpy as np
import pytest

from optaxon.core.calibration import Calibration
from optaxon.core.errors import UserError
from optaxon.core.measurement import Goal
from optaxon.core.reasons import Reason
from optaxon.core.settings import Probe
from optaxon.engine.captures.reference_target import lamp_change, refuse_wrong_target
from optaxon.models.optics.blood_band import shows_blood
from support.command import SHARED_DATA, needs_shared_data
from support.forearm import forearm
from support.rig import NEAR, Rig, measure, simulated_model

STILL = {"pulse": 0, "vasomotion": 0, "pixels": 1024}  # so that no waver gives skin away
NEARER, THINNER = Probe(separation_mm=12, fiber_um=1000), Probe(separation_mm=20, fiber_um=600)
SETUP = Rig(**STILL).setup


@cache
def taken(target="tile", geometry="standoff", probe=NEAR, **scene):
    return Rig(1, probe, **STILL).place(**scene).reference(target, geometry)


def refused(reference, *earlier, is_new=False):
    try:
        refuse_wrong_target(SETUP, reference, earlier, is_new)
    except UserError:
        return True
    return False


@pytest.mark.parametrize("target", ["phantom", "tissue"])
@pytest.mark.parametrize("probe", [NEAR, NEARER, THINNER], ids=str)
@pytest.mark.parametrize("geometry", ["standoff", "sphere"])
def test_a_reference_on_the_wrong_target_is_refused_at_any_setting(target, probe, geometry):
    assert refused(taken(target, geometry, probe), taken())
    assert not refused(taken("tile", geometry, probe), taken())


@pytest.mark.parametrize("geometry", ["standoff", "phantom"])
@pytest.mark.parametrize("subject", [1, 2, 3])
def test_even_a_first_reference_on_still_skin_is_refused(geometry, subject):
    assert refused(taken("tissue", geometry, subject=subject))
    assert refused(taken("tissue", geometry, NEARER, subject=subject))
    assert refused(taken("tissue", subject=subject), taken(), is_new=True)


def test_a_phantom_serves_as_the_reference_only_when_it_is_declared():
    tile, phantom = taken(), taken("phantom", "phantom")
    assert not refused(phantom)
    assert not refused(phantom, tile)
    assert not refused(taken("phantom", "phantom", placement=1), phantom, tile)
    assert not refused(taken("phantom", "phantom", NEARER), phantom, tile)
    assert not refused(tile, phantom)
    assert refused(taken("tile", "phantom"), tile)
    assert refused(taken("phantom"), phantom)
    assert refused(taken("phantom"), phantom, tile, is_new=True)


def test_another_tile_or_a_wrong_first_reference_is_replaced_only_on_the_operators_word():
    grey = taken().model_copy(update={"counts": 0.5 * taken().counts})
    for last in (grey, taken("phantom")):
        assert refused(taken(), last)
        assert not refused(taken(), last, is_new=True)


def test_a_reference_with_a_tubes_lines_is_refused_and_a_lamps_own_lines_are_not():
    axis = SETUP.instrument.axis
    lined = taken().model_copy(update={"counts": taken().counts * (1 + 0.1 * np.exp(-(((axis - 823) / 2) ** 2)))})
    assert refused(lined)
    assert refused(lined, taken())
    assert not refused(lined, is_new=True)
    assert not refused(lined, lined)


def test_a_reference_under_the_rooms_lights_is_refused():
    assert refused(taken(faults=("room_light",)), taken())


def test_the_lamp_is_judged_on_the_tile():
    cooled, aged = taken(faults=("lamp_drift",)), taken(lamp_age_h=1000)
    assert lamp_change(SETUP, taken(lamp_age_h=50), [taken()]) is None
    assert lamp_change(SETUP, taken(probe=NEARER), [taken()]) is None
    assert lamp_change(SETUP, aged, [taken()]) == pytest.approx(-0.19, abs=0.03)
    assert lamp_change(SETUP, cooled, [taken(probe=NEARER)]) < -0.04
    outdated = taken().model_copy(update={"lamp_changed": True})
    assert lamp_change(SETUP, aged, [taken(probe=NEARER, lamp_age_h=1000), outdated]) is None
    assert lamp_change(SETUP, taken(), [taken(probe=NEARER, lamp_age_h=1000), outdated]) > 0.04
    assert not refused(taken(lamp_age_h=3000), outdated)
    assert not refused(aged, taken())
    assert not refused(cooled, taken())


@pytest.mark.parametrize("scene", [{}, {"lamp_age_h": 600}, {"faults": ("lamp_drift",)}], ids=str)
def test_a_tile_measured_as_a_subject_keeps_its_spectrum_is_flagged_and_gets_no_verdict(scene):
    rig = Rig(1, NEAR, 3).calibrate().place(target="tile", **scene)
    rig.now_s += 20
    measurement, outcome = measure(rig.start(simulated_model()), Goal(frames=16))
    assert (outcome.ending, outcome.frames, outcome.flags) == ("completed", 16, (Reason.NOT_TISSUE,))
    assert outcome.verdict.label is None
    assert np.median(rig.engine.corrected(measurement.light)) == pytest.approx(1, abs=0.2)


def test_a_tile_is_known_by_sight_where_the_reference_is_the_phantoms():
    rig = Rig(1, NEAR, 3, **STILL)
    calibration = Calibration(dark=rig.dark(3), reference=taken("phantom", "phantom"), tile=taken())
    for target, flagged in (("tile", True), ("phantom", True), ("tissue", False)):
        step = rig.place(target=target).start(calibration=calibration).steps(16)[-1]
        assert (Reason.NOT_TISSUE in step.flags) == flagged


@pytest.mark.parametrize(("separation_mm", "fiber_um"), [(5, 100), (10, 400), (20, 1000)])
def test_nobody_is_taken_for_a_tile(separation_mm, fiber_um):
    rig = Rig(1, Probe(separation_mm=separation_mm, fiber_um=fiber_um), 6, pixels=512).calibrate()
    for subject in range(1, 16):
        step = rig.place(subject=subject).start().steps(4)[-1]
        assert (step.faults, step.flags) == ([], [])


@needs_shared_data
@pytest.mark.parametrize("unit", ["qe_pro", "flame_s"])
def test_real_skin_shows_blood_and_real_lamps_do_not(unit):
    axis, lights = forearm()
    unit_axis, dark, lamp, _ = np.loadtxt(SHARED_DATA / "units" / f"{unit}.csv", delimiter=",", skiprows=1).T
    assert all(shows_blood(axis, light) for light in lights[::50])
    assert not shows_blood(unit_axis, lamp - dark)

"""Lines are room light wherever they lie, a detector's own patterns are not, and the rest is said to be unseen."""

import numpy as np
import pytest

from optaxon.core.calibration import Calibration, Reference
from optaxon.core.measurement import Goal
from optaxon.core.reasons import Reason
from optaxon.core.settings import Probe
from optaxon.engine.captures.background import look_with_shutter_closed, take_background
from optaxon.formats.reader import read_study
from support.command import SHARED_DATA, needs_shared_data
from support.forearm import bare_setup, forearm, steps_of
from support.rig import Rig, measure

AXIS = np.linspace(650, 1000, 1200)


def smooth_light(axis=AXIS, peak=20_000):
    return peak * np.exp(-(((axis - 800) / 130) ** 2)) * (1 - 0.12 * np.exp(-(((axis - 760) / 14) ** 2)))


def line(axis, centre_nm, sigma_nm=1.1):
    return np.exp(-0.5 * ((axis - centre_nm) / sigma_nm) ** 2)


def noisy(light, frames=20, read_noise=6):
    return light + np.sqrt(read_noise**2 + 0.3 * light) * np.random.default_rng(0).standard_normal((frames, light.size))


def seen(setup, lights):
    return [Reason.ROOM_LIGHT in step.faults for step in steps_of(setup, lights)]


def reference_of(counts):
    return Reference(
        id="lamp",
        taken_unix_s=0,
        taken_s=1e6,
        integration_ms=10,
        frames=64,
        counts=counts,
        dark_id="none",
        probe=Probe(separation_mm=30),
        geometry="standoff",
        dead_pixels=[],
        shot_gain=0.3,
    )


@pytest.mark.parametrize("centre_nm", [700.0, 763.5, 811.5, 867.2, 912.3])
@pytest.mark.parametrize("sigma_nm", [0.8, 2.0])
def test_one_line_anywhere_is_room_light_from_the_first_frame_until_it_goes(centre_nm, sigma_nm):
    light = smooth_light()
    lights = np.vstack([noisy(light * (1 + 0.07 * line(AXIS, centre_nm, sigma_nm))), noisy(light)])
    assert seen(bare_setup(AXIS), lights) == [True] * 20 + [False] * 20


def test_a_thicket_of_equal_lines_is_not_taken_for_etaloning():
    thicket = sum(line(AXIS, centre_nm) for centre_nm in (763.5, 772.4, 794.8, 801.5, 811.5, 842.5))
    assert all(seen(bare_setup(AXIS), noisy(smooth_light() * (1 + 0.1 * thicket))))


def test_a_line_that_noise_hides_in_each_frame_shows_in_their_mean():
    light = smooth_light(peak=1000)
    lights = noisy(light * (1 + 0.08 * line(AXIS, 811.5)), 40, read_noise=60)
    found = seen(bare_setup(AXIS, read_noise=60), lights)
    assert not found[0]
    assert all(found[31:])


def etaloning(period_nm, depth):
    phase = 2 * np.pi * 800**2 / period_nm / AXIS
    return 1 + depth * np.clip((AXIS - 720) / 200, 0, 1) * (np.sin(phase) + 0.5 * np.sin(1.17 * phase))


def hot_pixels():
    pattern = np.ones(AXIS.size)
    pattern[[100, 333, 334, 600, 801, 802, 803]] = 1.5
    return pattern


PATTERNS = {
    "hot pixels": hot_pixels(),
    "dead pixels": np.where(np.isin(np.arange(AXIS.size), [450, 477, 700]), 0.02, 1.0),
    "odd and even pixels": 1 + 0.05 * (-1) ** np.arange(AXIS.size),
    "uneven gains": np.random.default_rng(1).normal(1, 0.05, AXIS.size),
    "a filter's edge": 1 / (1 + np.exp((740 - AXIS) / 1.5)),
    **{f"etaloning every {period_nm} nm": etaloning(period_nm, 0.12) for period_nm in (3, 5, 8, 14)},
}


@pytest.mark.parametrize("name", PATTERNS)
def test_a_detectors_pattern_is_not_room_light_and_a_reference_uncovers_a_line_under_it(name):
    pattern = PATTERNS[name]
    light, lamp = smooth_light() * pattern, 30_000 * np.exp(-(((AXIS - 750) / 250) ** 2)) * pattern
    with_reference = bare_setup(AXIS, reference=reference_of(lamp))
    assert not any(seen(bare_setup(AXIS), noisy(light)))
    assert not any(seen(with_reference, noisy(light)))
    assert all(seen(with_reference, noisy(light * (1 + 0.06 * line(AXIS, 842.5)))))


@pytest.mark.parametrize(("pixels", "unseen"), [(256, False), (128, True), (18, True)])
def test_lines_are_not_assessed_on_an_axis_too_coarse_to_tell(pixels, unseen):
    axis = np.linspace(650, 1000, pixels)
    not_assessed = steps_of(bare_setup(axis), noisy(smooth_light(axis), 2))[-1].quality.not_assessed
    assert ("room_light" in not_assessed) == unseen
    assert {"smooth_room_light", "lamp"} <= set(not_assessed)


def test_visible_light_is_the_rooms_unless_there_is_as_much_as_the_bare_lamp_gives():
    axis = np.linspace(400, 1000, 1200)
    lamp = 30_000 * np.exp(-(((axis - 720) / 220) ** 2))
    tissue = 0.5 * lamp / (1 + np.exp((620 - axis) / 8))
    setup = bare_setup(axis, reference=reference_of(lamp))

    def judged(light):
        step = steps_of(setup, noisy(light, 6))[-1]
        return step.faults, Reason.NOT_TISSUE in step.flags

    assert judged(tissue) == ([], False)
    assert judged(tissue + 900 * line(axis, 540, 50)) == ([Reason.ROOM_LIGHT], False)
    assert judged(lamp * (0.8 - 0.2 * line(axis, 930, 15))) == ([], True)


def test_a_background_takes_a_tubes_lines_off_until_the_tube_goes_out():
    rig = Rig(shutter=True, pixels=1024).calibrate().place(faults=("tube_light",))
    calibration = rig.setup.calibration
    background = rig.capture(take_background(rig.setup, calibration.dark))
    rig.start(calibration=calibration.model_copy(update={"background": background}))
    assert rig.steps(8)[-1].faults == []
    assert Reason.ROOM_LIGHT in rig.change(faults=()).steps(1)[0].faults


@pytest.mark.parametrize(
    ("faults", "offset", "flags"),
    [((), 0, ()), (("daylight",), 0, (Reason.ROOM_LIGHT,)), ((), 600, (Reason.DARK_DRIFTED,))],
)
def test_only_the_shutter_shows_smooth_room_light_and_it_tells_that_from_a_drifted_dark(faults, offset, flags):
    rig = Rig(shutter=True, pixels=1024).calibrate().place(faults=faults)
    _, unchecked = measure(rig.start(), Goal(frames=8))
    assert unchecked.flags == ()
    assert "smooth_room_light" in unchecked.quality.not_assessed

    calibration = rig.setup.calibration
    dark = calibration.dark.model_copy(update={"counts": calibration.dark.counts - offset})
    rig.start(calibration=calibration.model_copy(update={"dark": dark}))
    shuttered = rig.capture(look_with_shutter_closed(rig.setup))
    _, checked = measure(rig.start(calibration=calibration.model_copy(update={"shuttered": shuttered})), Goal(frames=8))
    assert checked.flags == flags
    assert "smooth_room_light" not in checked.quality.not_assessed


@needs_shared_data
def test_a_tube_over_a_real_forearm_is_seen_in_every_frame_that_it_lights():
    axis, lights = forearm()
    lit = (np.arange(len(lights)) // 40) % 3 == 0
    tube = 0.06 * lights[:, np.searchsorted(axis, 811.5), None] * (line(axis, 811.5) + 0.7 * line(axis, 763.5))
    assert seen(bare_setup(axis, full_scale=8191), lights + lit[:, None] * tube) == lit.tolist()


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "has_lines"),
    [
        ("oceanview_repeats/halogen_0.txt", False),
        ("spectrasuite/flame_light.txt", False),
        ("spectrasuite/maya_light.txt", True),
        ("oceanview/hr2000_crcrlf.txt", True),
    ],
)
def test_real_discharge_lamps_have_lines_and_real_filaments_have_none(name, has_lines):
    study = read_study(SHARED_DATA / "files" / name)
    light = study.spectra[0] - np.median(study.spectra[0, 30:80])
    setup = bare_setup(study.axis).model_copy(update={"probe": Probe()})
    assert seen(setup, [light]) == [has_lines]


def test_lines_are_not_assessed_where_ripple_would_hide_them_or_the_reference_has_its_own():
    def assessed(light, lamp=None):
        setup = bare_setup(AXIS, reference=None if lamp is None else reference_of(lamp))
        return "room_light" not in steps_of(setup, noisy(light, 4))[-1].quality.not_assessed

    ripple, tube = etaloning(12, 0.06), 1 + 0.1 * line(AXIS, 811.5)
    assert assessed(smooth_light())
    assert not assessed(smooth_light() * ripple)
    assert assessed(smooth_light() * ripple, lamp=30_000 * ripple)
    assert not assessed(smooth_light() * tube, lamp=30_000 * tube)


@pytest.mark.parametrize("captures", [(), ("dark",), ("dark", "reference")], ids=str)
@pytest.mark.parametrize(("pixels", "integration_ms"), [(288, 1), (288, 50), (3648, 50)])
def test_healthy_light_is_not_called_room_light_however_little_is_calibrated(captures, pixels, integration_ms):
    rig = Rig(pixels=pixels, integration_ms=integration_ms).calibrate()
    calibration = Calibration(**{name: getattr(rig.setup.calibration, name) for name in captures})
    steps = rig.start(calibration=calibration).steps(500)
    allowed = 5 if captures == ("dark",) else 0  # only a reference divides the pixels' gains out
    assert sum(Reason.ROOM_LIGHT in step.faults for step in steps) <= allowed
    assert captures or "room_light" in steps[-1].quality.not_assessed

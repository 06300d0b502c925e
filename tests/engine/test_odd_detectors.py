"""Darks and references trust the unit over its driver's table: lit masks, dark current, and boards of few channels."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from optaxon.core.calibration import Calibration
from optaxon.core.errors import UserError
from optaxon.core.frame import Frame
from optaxon.core.instrument import Instrument
from optaxon.core.reasons import Reason
from optaxon.core.rules import Rules
from optaxon.core.setup import Setup
from optaxon.engine.batch import create_engine
from optaxon.engine.captures.dark import take_darks
from optaxon.engine.captures.exposure import find_exposure_ms
from optaxon.engine.captures.masked import find_lit_masked_pixels
from optaxon.engine.captures.reference import take_reference
from optaxon.engine.judge import Judge
from support.rig import Rig

LADDER_MS = [1, 10, 100, 1000]


@dataclass
class Unit:
    """Its first `masked` pixels are said to be masked. Rates are in counts per ms."""

    pixels: int = 256
    masked: int = 0
    full_scale: float = 65535
    noise: float = 10
    offset: float = 1000
    dark_rate: object = 0.0
    light_rate: object = 0.0
    detector_c: float | None = None
    now_s: float = 0.0
    random: object = field(default_factory=lambda: np.random.default_rng(0))
    capture = Rig.capture

    @property
    def setup(self):
        instrument = Instrument(
            model="odd",
            serial="",
            raw_axis=np.linspace(650, 1000, self.pixels),
            active_pixels=(self.masked, self.pixels),
            masked_pixels=tuple(range(self.masked)),
            full_scale=self.full_scale,
            integration_range_ms=(1, 1000),
        )
        return Setup(instrument=instrument, rules=Rules(exposure_ladder_ms=LADDER_MS, reference_s=0.1))

    def frame(self, settings):
        self.now_s += settings.integration_ms / 1000
        counts = self.offset + (self.dark_rate + self.light_rate) * settings.integration_ms
        counts = np.rint(counts + self.random.normal(0, self.noise, self.pixels)).clip(0, self.full_scale)
        return Frame(counts.astype(np.float32), self.now_s, self.now_s, self.detector_c)

    def darks(self, exposures_ms=LADDER_MS):
        return self.capture(take_darks(self.setup, exposures_ms))


def lamp(pixels=256, peak=4000):
    return peak * np.sin(np.linspace(0.3, 2.8, pixels))


@pytest.mark.parametrize("asked_ms", [LADDER_MS, [1000]], ids=str)
def test_rungs_that_dark_current_fills_are_left_off_the_ladder(asked_ms):
    unit = Unit(dark_rate=np.random.default_rng(1).uniform(700, 1000, 256))
    ladder = unit.darks(asked_ms)
    assert (ladder.darks[0].integration_ms, ladder.fills_from_ms) == (10, 100)
    assert unit.setup.model_copy(update={"calibration": Calibration(dark_fills_from_ms=100)}).exposure_ladder_ms == [
        1,
        10,
    ]


@pytest.mark.parametrize("peak", [400, 400_000])
def test_light_that_fills_the_long_rungs_is_not_taken_for_dark_current(peak):
    with pytest.raises(UserError, match="Light is reaching"):
        Unit(light_rate=lamp(peak=peak)).darks()


def test_a_cap_that_comes_late_is_not_taken_for_dark_current():
    class CappedLate(Unit):
        def frame(self, settings):
            self.light_rate = lamp() if settings.integration_ms == 1000 else 0.0
            return super().frame(settings)

    with pytest.raises(UserError, match="Light is reaching"):
        CappedLate().darks()


@pytest.mark.parametrize(
    ("unit", "lives_h"),
    [
        (Unit(masked=8, dark_rate=5.0), [4, 4, 4, 4]),
        (Unit(masked=8, dark_rate=5.0 * (np.arange(256) >= 8)), [1, 1, 4, 4]),
        (Unit(masked=8, offset=1000 + 350 * (np.arange(256) >= 8)), [4, 4, 4, 4]),
        (Unit(), [1, 1, 1, 1]),
        (Unit(detector_c=-10), [4, 4, 4, 4]),
    ],
    ids=["masked follow", "masked stay put", "masked sit lower", "nothing masked", "thermometer"],
)
def test_a_dark_whose_drift_cannot_show_expires_sooner(unit, lives_h):
    def is_old(dark, age_h):
        setup = unit.setup.model_copy(update={"calibration": Calibration(dark=dark)})
        frame = unit.frame(setup.settings)
        frame.stamp_s = dark.taken_s + 3600 * age_h
        return Reason.DARK_OLD in create_engine(setup, Judge(None, setup.instrument.axis)).step(frame).verdict.withheld

    for dark, life_h in zip(unit.darks().darks, lives_h, strict=True):
        assert (is_old(dark, life_h - 0.01), is_old(dark, life_h + 0.01)) == (False, True)


@pytest.mark.parametrize("lit", [[], [6, 7], list(range(8))], ids=str)
@pytest.mark.parametrize("drift", [0, 150])
@pytest.mark.parametrize("exposure_ms", [1, 10])
def test_masked_pixels_that_gain_light_are_found_and_a_drifted_offset_is_not_mistaken_for_it(lit, drift, exposure_ms):
    unit = Unit(masked=8)
    dark = unit.darks([exposure_ms]).darks[0]
    unit.light_rate = lamp() * ((np.arange(256) >= 8) | np.isin(np.arange(256), lit))
    unit.offset += drift
    assert unit.capture(find_lit_masked_pixels(unit.setup, dark)) == lit


def test_a_steady_lamp_may_fill_more_of_the_shortest_rung_than_a_subject_may():
    unit = Unit(light_rate=lamp(peak=60_000))
    assert unit.capture(find_exposure_ms(unit.setup, has_pulse=False)) == 1
    with pytest.raises(UserError, match="too full"):
        unit.capture(find_exposure_ms(unit.setup))


@pytest.mark.parametrize("channels", [6, 18])
def test_no_channel_of_a_small_board_stands_in_for_another(channels):
    unit = Unit(pixels=channels, full_scale=1023, noise=2, offset=60)
    dark = [unit.darks([10]).darks[0] for _ in range(20)][-1]
    uneven = np.where(np.arange(channels) == 2, 8.0, 25.0) + 50 * (np.arange(channels) == 4)
    unit.light_rate = uneven
    with pytest.raises(UserError, match="Light is reaching"):
        unit.darks([1])
    assert unit.capture(find_exposure_ms(unit.setup)) == 10
    reference = unit.capture(take_reference(unit.setup, dark, "standoff"))
    np.testing.assert_allclose(reference.counts, 10 * uneven, rtol=0.03)

    settings = unit.setup.settings.model_copy(update={"integration_ms": 10})
    setup = unit.setup.model_copy(
        update={"settings": settings, "calibration": Calibration(dark=dark, reference=reference)}
    )
    engine = create_engine(setup, Judge(None, setup.instrument.axis))
    step = [engine.step(unit.frame(settings)) for _ in range(8)][-1]
    assert (step.faults, step.quality.dead_pixels, step.quality.hot_pixels) == ([], 0, 0)
    assert "fiber" in step.quality.not_assessed
    unit.light_rate = 1.4 * uneven  # only the brightest clips
    assert Reason.SATURATED in engine.step(unit.frame(settings)).faults


def test_no_light_over_a_dark_that_is_too_low_is_low_signal():
    unit = Unit()
    setup = unit.setup.model_copy(update={"calibration": Calibration(dark=unit.darks([50]).darks[0])})
    unit.offset += 400
    assert (
        Reason.LOW_SIGNAL
        in create_engine(setup, Judge(None, setup.instrument.axis)).step(unit.frame(setup.settings)).faults
    )

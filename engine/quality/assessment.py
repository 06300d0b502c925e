"""The slower look at a running average: every pixel's signal-to-noise, the fiber, and noise in the model's score."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import BoolArray, FloatArray
from ...core.quality import Check, PixelFlag, Quality
from ...core.settings import Quantity
from ...core.setup import Setup
from ...core.smoothing import middle
from ..correction import Corrector
from ..judge import Judge, ScoreNoise
from .fringes import FRINGE_LEAST_PIXELS, has_fringes
from .noise import FRAMES_TO_MEASURE, LEAST_VARIANCE, NoiseModel, ScatterMeter, pair_differences, standard_normal
from .room_light import RoomLight

LOW_SNR = 10.0  # in one frame
_FRINGE_SNR = 30.0
# Fringes and the noise in the score change little in steady light, so after the first looks only some repeat them.
_FIRST_THOROUGH_LOOKS, _LOOKS_PER_THOROUGH = 10, 8
_LEAST_WEIGHT = 0.25  # of each new estimate of the score's noise. One alone is 12% out, so they are blended


@dataclass(frozen=True)
class Assessment:
    light: FloatArray  # the average that was assessed
    snr: FloatArray  # of one frame
    flags: NDArray[np.uint8]
    quality: Quality
    fringes: bool
    score_noise: ScoreNoise | None


class Assessor:
    def __init__(self, setup: Setup, corrector: Corrector, noise: NoiseModel, room: RoomLight) -> None:
        self._setup, self._corrector, self._noise = setup, corrector, noise
        self._room = room
        self._sees_lines = self._sees_fringes = False
        flags = corrector.dead * PixelFlag.DEAD + corrector.hot * PixelFlag.HOT + ~corrector.lit * PixelFlag.LOW_SIGNAL
        self._fixed_flags = flags.astype(np.uint8)
        self._good = (~corrector.bad).astype(np.float32)
        self._judged = corrector.lit & ~corrector.bad
        if not self._judged.any():
            self._judged = ~self._judged
        self._lit_pixels = max(int(corrector.lit.sum()), 1)
        self.restart()

    def restart(self) -> None:
        self._score_noise: ScoreNoise | None = None
        self._meter: ScatterMeter | None = None
        self._looks, self._frames_weighed, self._fringes = 0, 0, False

    def assess(
        self,
        frames: FloatArray,
        light: FloatArray,
        raw: FloatArray,
        clipped: BoolArray,
        judge: Judge,
        takes: Quantity | None,
    ) -> Assessment:
        """`light` is the mean of `frames`, and `raw` the latest. `takes` is None where the model cannot be applied."""
        corrector, instrument = self._corrector, self._setup.instrument
        self._looks += 1
        thorough = self._looks <= _FIRST_THOROUGH_LOOKS or self._looks % _LOOKS_PER_THOROUGH == 0
        if estimated := len(frames) < FRAMES_TO_MEASURE:
            variance = np.maximum(self._noise.variance(light), LEAST_VARIANCE)
        else:
            self._meter = ScatterMeter(light) if thorough or self._meter is None else self._meter
            variance = self._meter.variance(frames)
        snr = np.maximum(light, 0) / np.sqrt(variance)
        flags = self._fixed_flags | (clipped * np.uint8(PixelFlag.SATURATED))
        flags |= (snr < LOW_SNR) * np.uint8(PixelFlag.LOW_SIGNAL)
        good_counts = raw[instrument.active] * self._good
        peak_fraction = round(good_counts.item(good_counts.argmax()) / instrument.full_scale, 4)
        if thorough:
            self._sees_lines = self._room.would_show_lines(light)
            self._look_for_fringes(light, corrector.lit & ~clipped & (snr * len(frames) ** 0.5 > _FRINGE_SNR))
        quality = Quality(
            snr_median=round(middle(snr[self._judged]), 2),
            snr_estimated=estimated,
            peak_fraction=peak_fraction if instrument.full_scale_known else None,
            count_rate_per_s=round(float(light.mean()) * 1000 / self._setup.settings.integration_ms, 2),
            usable_fraction=round(int(np.count_nonzero(flags == 0)) / self._lit_pixels, 4),
            saturated_pixels=np.count_nonzero(clipped),
            dead_pixels=np.count_nonzero(corrector.dead),
            hot_pixels=np.count_nonzero(corrector.hot),
            not_assessed=self._not_assessed(),
        )
        if thorough and takes is not None:
            self._update_score_noise(frames, light, variance, judge, takes)
        return Assessment(light, snr, flags, quality, self._fringes, self._score_noise)

    def _look_for_fringes(self, light: FloatArray, bright: BoolArray) -> None:
        calibration = self._setup.calibration
        calibrated = calibration.reference is not None and calibration.dark is not None
        self._sees_fringes = calibrated and bool(np.count_nonzero(bright) >= FRINGE_LEAST_PIXELS)
        if self._sees_fringes and not self._fringes:  # once seen, they stand until the average restarts
            reflectance = self._corrector.spectrum(light, "reflectance")
            self._fringes = has_fringes(self._setup.instrument.axis, reflectance, bright)

    def _not_assessed(self) -> tuple[Check, ...]:
        assessed: dict[Check, bool] = {
            "saturation": self._setup.instrument.full_scale_known,
            "room_light": self._sees_lines,
            "smooth_room_light": False,  # dark visible pixels clear nothing, since a filter may keep them dark
            "lamp": False,  # blood changes the light more than a lamp does, and alike
            "fiber": self._sees_fringes,
        }
        return tuple(check for check, was in assessed.items() if not was)

    def _update_score_noise(
        self, frames: FloatArray, light: FloatArray, variance: FloatArray, judge: Judge, takes: Quantity
    ) -> None:
        """Noise is carried through the model by adding it to the spectrum, since a derivative changes it."""
        count, earlier = len(frames), self._score_noise

        def scatter(samples: FloatArray, scale: FloatArray | float) -> FloatArray:
            trials = np.zeros((len(samples) + 1, light.size), np.float32)
            np.multiply(samples, scale, out=trials[1:])
            trials += light
            return judge.scatter(self._corrector.spectrum(trials, takes))

        normal = standard_normal(light.size, self._frames_weighed)
        measured = count >= FRAMES_TO_MEASURE  # real noise is preferred, as it keeps the correlation between pixels
        per_frame = count * (
            scatter(pair_differences(frames), (2 * count) ** -0.5)
            if measured
            else scatter(normal, np.sqrt(variance / count))
        )
        self._frames_weighed += count  # an estimate from few frames is less accurate, so it weighs less
        weight = max(count / self._frames_weighed, _LEAST_WEIGHT)
        if earlier and weight == _LEAST_WEIGHT:
            fixed = earlier.fixed
        else:
            fixed = scatter(normal, np.sqrt(self._noise.calibration_variance(light)))
        if earlier:
            per_frame = earlier.per_frame + weight * (per_frame - earlier.per_frame)
            fixed = earlier.fixed + weight * (fixed - earlier.fixed)
        self._score_noise = judge.noise(per_frame, fixed)

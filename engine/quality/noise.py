"""Each pixel's noise in one frame: measured from the frames' scatter, or estimated from the detector."""

from functools import lru_cache

import numpy as np

from ...core.arrays import FloatArray
from ...core.setup import Setup

FRAMES_TO_MEASURE = 64  # with fewer, the scatter is more than 10% out
NOISE_SAMPLES = 32
_TYPICAL_SNR = 250  # of an uncooled unit near full scale; stands in until there is a reference
_TYPICAL_READ_FRACTION = 2e-4  # of full scale; stands in until there is a dark
_SMOOTH_TERMS = 8
_VALUES_AT_ONCE = 56_000  # larger arrays get fresh pages from the system, which costs more than the arithmetic
LEAST_VARIANCE = 1e-6


class NoiseModel:
    """Read noise plus shot noise, as fitted to the dark and the reference."""

    def __init__(self, setup: Setup) -> None:
        self._calibration = calibration = setup.calibration
        full_scale = setup.instrument.full_scale
        self.read_noise = calibration.dark.read_noise if calibration.dark else _TYPICAL_READ_FRACTION * full_scale
        shot_gain = calibration.reference.shot_gain if calibration.reference else calibration.shot_gain
        self.shot_gain = full_scale / _TYPICAL_SNR**2 if shot_gain is None else shot_gain
        self._offset_pixels = len(setup.instrument.masked_pixels) or 4  # with none, allow for an offset that wanders
        self._exposure_ms = setup.settings.integration_ms

    def variance(self, light: FloatArray) -> FloatArray:
        return self.read_noise**2 + self.shot_gain * np.maximum(light, 0)

    def band_noise(self, band_means: FloatArray, pixels: int) -> FloatArray:
        """The noise of a band's mean, with that of the offset which all its pixels share."""
        noise: FloatArray = np.sqrt(self.variance(band_means) / pixels + self.read_noise**2 / self._offset_pixels)
        return noise

    def calibration_variance(self, light: FloatArray) -> FloatArray:
        """The noise frozen into the captures, which no averaging of frames removes."""
        dark, reference, background = self._calibration.dark, self._calibration.reference, self._calibration.background
        variance = np.full_like(light, self.read_noise**2 / dark.frames if dark else 0)
        if reference:
            ratio = light / np.maximum(reference.counts, self.read_noise)
            variance += ratio**2 * self.variance(reference.counts) / reference.frames
        if background:
            scale = self._exposure_ms / background.integration_ms
            variance += scale**2 * self.variance(background.counts) / background.frames
        return variance


class ScatterMeter:
    """Each pixel's variance between frames, with neither drift nor a pulse counted as noise.

    Differences of neighbouring frames remove drift. A pulse scales a frame by a gain that varies smoothly with
    wavelength, so that gain is fitted to each difference and removed. It serves frames shaped like `light`.
    """

    def __init__(self, light: FloatArray) -> None:
        gains = _cosines(light.size) * light
        products = gains @ gains.T
        ridge = (1e-9 * np.trace(products) + 1e-30) * np.eye(len(gains))
        self._basis = (np.linalg.inv(np.linalg.cholesky(products + ridge)) @ gains).astype(np.float32)  # orthonormal
        self._kept = np.maximum(1 - np.einsum("ij,ij->j", self._basis, self._basis), 0.5)  # the fit takes some noise

    def variance(self, frames: FloatArray) -> FloatArray:
        squares, pairs, at_once = np.zeros_like(self._kept), len(frames) - 1, _VALUES_AT_ONCE // frames.shape[1] + 1
        for start in range(0, pairs, at_once):
            some = frames[start : start + at_once + 1]
            left = some[1:] - some[:-1]
            left -= left.dot(self._basis.T).dot(self._basis)
            squares += np.einsum("ij,ij->j", left, left)
        variance: FloatArray = np.maximum(squares / (2 * pairs * self._kept), LEAST_VARIANCE)
        return variance


def scatter_variance(frames: FloatArray) -> FloatArray:
    return ScatterMeter(frames.mean(axis=0)).variance(frames)


@lru_cache(maxsize=2)
def _cosines(pixels: int) -> FloatArray:
    terms = np.arange(min(_SMOOTH_TERMS, max(1, pixels // 32)))
    cosines: FloatArray = np.cos(np.outer(terms, np.linspace(0, np.pi, pixels)))
    return cosines


def pair_differences(frames: FloatArray) -> FloatArray:
    """Rows of twice one frame's noise variance, from the latest frames."""
    latest = frames[-2 * NOISE_SAMPLES :]
    return latest[1::2] - latest[::2]


def standard_normal(pixels: int, draw: int) -> FloatArray:
    """Rows of unit noise. Always the same for one `draw`, so that a replay gives the same results."""
    start = 37 * draw % pixels
    return _normal_table(pixels)[:, start : start + pixels]


@lru_cache(maxsize=2)
def _normal_table(pixels: int) -> FloatArray:
    return np.random.default_rng(0).standard_normal((NOISE_SAMPLES, 2 * pixels), np.float32)

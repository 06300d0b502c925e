"""The daily check: today's phantom against the baseline's. Values in, a pass or a fail out."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial.legendre import legvander

from ..core.arrays import FloatArray
from ..core.daily_check import CheckLimits, CheckResult, Figure
from ..core.reasons import ADVICE as SIGNAL_ADVICE
from ..core.reasons import Reason
from ..core.settings import Geometry
from ..core.setup import Setup

_SMOOTHING_NM = 2.0  # a Gaussian's sigma: over the pixels' noise and fixed pattern, and under a crack's fringes
_LIT_SHARE = 0.1  # of the peak
_BROAD_DEGREE = 3  # what a lamp or a placement does to a spectrum is this smooth
_SURE_SHIFT = 3  # standard errors
_AS_ITS_REFERENCE = (0.5, 2.0)  # the phantom's reflectance, where the reference was taken on it
_WRONG_TARGET = "The probe was not on the phantom. Put it there, and check again."

ADVICE = {
    "throughput": "The light from the phantom has changed. Clean the probe and the phantom, and check the fibers.",
    "lamp": "The light on the tile has changed. Unless the tile is dirty or a fiber is damaged, the lamp has aged.",
    "colour": "The light's colour has changed, as it does when a lamp ages. Let it warm up, or replace it.",
    "shape": "The phantom's reflectance has changed shape. Clean the tile and the phantom, and take a new reference.",
    "ripple": "The spectrum has new fringes or lines. Look for a cracked fiber, a loose connector or room light.",
    "shift_nm": "The wavelengths have moved. Seat the fiber in the spectrometer again, or have it calibrated.",
    "new_bad_pixels": "More pixels are hot or dead. Check the detector's temperature, and take a new dark.",
}


@dataclass(frozen=True, eq=False)
class PhantomReading:
    """Counts, not reflectance: a fresh reference divides an ageing lamp out."""

    axis: FloatArray
    light_per_ms: FloatArray
    reference_per_ms: FloatArray | None
    geometry: Geometry | None
    bad_pixels: frozenset[int]

    @classmethod
    def of(cls, setup: Setup, counts: FloatArray) -> Self:
        dark, reference = setup.calibration.dark, setup.calibration.reference
        bad = [*(dark.hot_pixels.tolist() if dark else []), *(reference.dead_pixels.tolist() if reference else [])]
        return cls(
            axis=setup.instrument.axis,
            light_per_ms=counts / setup.settings.integration_ms,
            reference_per_ms=reference.counts / reference.integration_ms if reference else None,
            geometry=setup.geometry,
            bad_pixels=frozenset(bad),
        )

    def cropped(self, pixels: slice) -> "PhantomReading":
        return PhantomReading(
            axis=self.axis[pixels],
            light_per_ms=self.light_per_ms[pixels],
            reference_per_ms=None if self.reference_per_ms is None else self.reference_per_ms[pixels],
            geometry=self.geometry,
            bad_pixels=frozenset(each - pixels.start for each in self.bad_pixels if pixels.start <= each < pixels.stop),
        )


@dataclass(frozen=True)
class Baseline:
    id: str
    time: str
    integration_ms: float
    reading: PhantomReading


def signal_faults(
    flags: Collection[Reason], geometry: Geometry | None, spectra: tuple[FloatArray, FloatArray] | None
) -> list[Reason]:
    """What spoils a check, from its measurement's flags and its spectrum in counts and corrected.

    Where the reference is the phantom's, a check is meant to look just like it, and anything else is wrong.
    """
    faults = [flag for flag in flags if flag != Reason.CHECK_FAILED]
    if geometry == "phantom" and spectra:
        counts, reflectance = spectra
        faults = [fault for fault in faults if fault != Reason.NOT_TISSUE]
        if not _AS_ITS_REFERENCE[0] < np.median(reflectance[counts >= counts.max() / 2]) < _AS_ITS_REFERENCE[1]:
            faults.append(Reason.NOT_TISSUE)
    # Any other flag is the cause of an incomplete measurement, and says more.
    return [fault for fault in faults if fault != Reason.INCOMPLETE or len(faults) == 1]


def as_baseline(measurement_id: str, time: str) -> CheckResult:
    """The result of a check that becomes the baseline, and so is compared with nothing."""
    return CheckResult(
        is_baseline=True, baseline_id=measurement_id, baseline_time=time, passed=True, failed=(), advice=(), figures=()
    )


def judge_check(
    faults: Collection[Reason], today: PhantomReading | None, baseline: Baseline | None, limits: CheckLimits
) -> CheckResult:
    """`today` is None where no frame was good."""
    advice = SIGNAL_ADVICE | {Reason.NOT_TISSUE: _WRONG_TARGET}
    problems = {str(fault): advice[fault] for fault in faults}
    figures = compare_with_baseline(today, baseline.reading, limits) if today and baseline else []
    problems |= {figure.name: ADVICE[figure.name] for figure in figures if figure.failed}
    if baseline is None:
        problems["no_baseline"] = "No baseline was set. Mend the signal, and check again."
    return CheckResult(
        is_baseline=False,
        baseline_id=baseline.id if baseline else None,
        baseline_time=baseline.time if baseline else None,
        passed=not problems,
        failed=tuple(problems),
        advice=tuple(problems.values()),
        figures=tuple(figures),
    )


def compare_with_baseline(today: PhantomReading, baseline: PhantomReading, limits: CheckLimits) -> list[Figure]:
    """A figure for each limit. The check passes if none has failed."""
    if shared := _shared_pixels(today, baseline):
        today, baseline = today.cropped(shared[0]), baseline.cropped(shared[1])
    axis = baseline.axis

    def pair(now: FloatArray, then: FloatArray) -> _SpectrumPair:
        return _SpectrumPair(axis, np.interp(axis, today.axis, now), then)

    light = pair(today.light_per_ms, baseline.light_per_ms)
    shift_nm, shift_error_nm, broad, rest = light.explain()
    sure = _SURE_SHIFT * shift_error_nm < max(limits.shift_nm, abs(shift_nm))
    values: dict[str, float | None] = {
        "throughput": light.level,
        "colour": light.spread(broad),
        "ripple": light.spread(rest),
        "shift_nm": shift_nm if sure else None,
        "new_bad_pixels": len(today.bad_pixels - baseline.bad_pixels),
    }
    now, then = today.reference_per_ms, baseline.reference_per_ms
    if now is not None and then is not None and today.geometry == baseline.geometry:
        lamp = pair(now, then)
        values |= {"lamp": lamp.level, "shape": light.spread(light.change - lamp.change)}
    return [Figure(name=name, value=values.get(name), limit=limit) for name, limit in limits]


def _shared_pixels(one: PhantomReading, other: PhantomReading) -> tuple[slice, slice] | None:
    """Where a driver has dropped pixels at the ends since the baseline, the same pixel has another number."""
    shared, in_one, in_other = np.intersect1d(one.axis, other.axis, return_indices=True)
    if shared.size < min(one.axis.size, other.axis.size):
        return None
    return slice(int(in_one[0]), int(in_one[-1]) + 1), slice(int(in_other[0]), int(in_other[-1]) + 1)


class _SpectrumPair:
    """Two spectra, smoothed, and compared by their logarithms where the baseline has light."""

    def __init__(self, axis: FloatArray, now: FloatArray, then: FloatArray) -> None:
        self._axis, self._sigma_pixels = axis, max(_SMOOTHING_NM / float(np.median(np.diff(axis))), 0.5)
        now, then = self._smooth(now), self._smooth(then)
        floor = max(1e-3 * float(then.max()), 1e-12)
        self._weights = np.where(then >= _LIT_SHARE * then.max(), np.maximum(then, floor), 1e-9 * floor)
        self._weights /= self._weights.sum()
        self._logs = np.log(np.maximum([now, then], floor))
        self.change = self._logs[0] - self._logs[1]
        self.level = math.expm1(self._weights @ self.change)

    def _smooth(self, values: FloatArray) -> FloatArray:
        reach = math.ceil(4 * self._sigma_pixels)
        kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / self._sigma_pixels) ** 2)
        return np.convolve(np.pad(values, reach, "edge"), kernel / kernel.sum(), "valid")

    def spread(self, values: FloatArray) -> float:
        return math.sqrt(self._weights @ (values - self._weights @ values) ** 2)

    def explain(self) -> tuple[float, float, FloatArray, FloatArray]:
        """The change as a shift along the axis, with its standard error; a broad curve; and what is left."""
        slope = np.gradient(self._logs.mean(axis=0), self._axis)
        curves = legvander(np.interp(self._axis, self._axis[[0, -1]], (-1, 1)), _BROAD_DEGREE)
        design = np.column_stack([-slope, curves])
        inverse = np.linalg.pinv(design.T * self._weights @ design)
        fitted = inverse @ (design.T * self._weights @ self.change)
        rest = self.change - design @ fitted
        independent = 1 / (self._weights @ self._weights) / (2 * math.sqrt(math.pi) * self._sigma_pixels)
        error_nm = self.spread(rest) * math.sqrt(inverse[0, 0] / independent)
        return float(fitted[0]), error_nm, curves @ fitted[1:], rest

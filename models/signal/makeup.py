"""How much of the difference between two classes, in a region, haemoglobin, water and fat explain.

Within a narrow region any absorber fits. So the difference of log light is fitted over the whole range, and each
absorber's part of that fit is then put through the region's own preprocessing.
"""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...core.quantities import REFLECTANCE_FLOOR, convert
from ...core.settings import Quantity
from ...core.value import Value
from ..cohort.selection import Cohort
from ..cohort.settings import probes_of
from ..optics import diffusion
from ..optics.chromophores import DEOXYGENATED_BLOOD, FAT, GRID_NM, OXYGENATED_BLOOD, WATER
from ..optics.warm_water import WARM_WATER
from ..preprocessing import Preprocessing, usable_pixels
from .statistics import student_t

_RANGE_NM = (650.0, 986.0)
_LEAST_SPAN_NM, _LEAST_BINS, _BIN_NM = 150.0, 24, 5.0
_LEAST_COVERED = 2 / 3  # of a region
_LONGEST_SILICON_NM = 1200.0
_LEAST_T = 2.0  # a share of a difference that may be nothing means nothing
_USUAL_SEPARATION_MM = 20.0
_COST, _ROUNDS = 0.05, 50


class Makeup(Value):
    """Shares of a region's difference, which sum to 1. One that works against the difference is negative."""

    haemoglobin: float
    water: float
    fat: float
    smooth: float  # the level and slope that coupling, melanin and scattering give
    unexplained: float


class MakeupFinder:
    """For one cohort, whose spectra are of the given quantity."""

    def __init__(self, cohort: Cohort, quantity: Quantity | None) -> None:
        self._cohort, self._quantity, self._axis = cohort, quantity, cohort.study.axis
        separations_mm = [probe.separation_mm for probe in probes_of(cohort.study) if probe.separation_mm]
        self._separation_mm = float(np.median(separations_mm or _USUAL_SEPARATION_MM))
        self._fitted = (self._axis >= _RANGE_NM[0]) & (self._axis <= _RANGE_NM[1])
        # An axis of wavenumbers can hold the same numbers, but runs further, and comes with no separation.
        may_be_wavenumbers = self._axis[-1] > _LONGEST_SILICON_NM and not separations_mm
        if quantity is None or may_be_wavenumbers or cohort.study.axis_unit != "nm":
            self._fitted[:] = False
        else:
            self._fitted &= usable_pixels(cohort.study.spectra, quantity)
        self._parts = cache(self._split_difference)

    def of_region(self, start: float, end: float, steps: Preprocessing, classes: Sequence[str]) -> Makeup | None:
        """None where the range lacks the region or the bands, or where the classes do not clearly differ in it."""
        fitted_nm, units = self._axis[self._fitted], self._cohort.units
        if np.unique(fitted_nm // _BIN_NM).size < _LEAST_BINS or np.ptp(fitted_nm) < _LEAST_SPAN_NM:
            return None
        width_nm, start, end = end - start, max(start, fitted_nm[0]), min(end, fitted_nm[-1])
        if end - start < _LEAST_COVERED * width_nm or end < start:
            return None

        def readings(logs: FloatArray) -> FloatArray:
            spectra = -logs / np.log(10) if self._quantity == "absorbance" else np.exp(logs)
            axis, values = steps.apply(self._axis, spectra)
            outside_nm = np.maximum(start - axis, axis - end).clip(0)
            means: FloatArray = values[:, outside_nm == outside_nm.min()].mean(axis=1)
            return means

        pair = self._cohort.class_names.index(classes[0]), self._cohort.class_names.index(classes[1])
        members = np.isin(units.classes, pair)
        if abs(student_t(readings(self._logs[members])[:, None], units.classes[members] == pair[1])[0]) < _LEAST_T:
            return None
        middle, parts = self._parts(pair)
        *explained, whole = (readings(middle + parts / 2) - readings(middle - parts / 2)).tolist()
        haemoglobin, water, fat, smooth = shares = [round(each / whole, 3) for each in explained]
        rest = round(1 - sum(shares), 3)
        return Makeup(haemoglobin=haemoglobin, water=water, fat=fat, smooth=smooth, unexplained=rest)

    @cached_property
    def _logs(self) -> FloatArray:
        """Of the light, for each subject and class."""
        light = convert(np.asarray(self._cohort.study.spectra, float), self._quantity, "reflectance")
        return self._cohort.units.mean(np.log(np.maximum(light, REFLECTANCE_FLOOR * np.nanmax(light))))

    def _split_difference(self, pair: tuple[int, int]) -> tuple[FloatArray, FloatArray]:
        """The classes' middle, and the parts of their difference in the order of `Makeup`, ending with the whole."""
        first, second = (self._logs[self._cohort.units.classes == each].mean(axis=0) for each in pair)
        groups = _shapes(self._axis, self._separation_mm)
        shapes, difference = np.concatenate(groups), second - first
        amounts = _fit_sparing_bands(self._axis, shapes, difference, self._fitted)
        starts = np.cumsum([0, *map(len, groups[:-1])])
        return (first + second) / 2, np.vstack([np.add.reduceat(amounts[:, None] * shapes, starts), difference])


def _shapes(axis_nm: FloatArray, separation_mm: float) -> list[FloatArray]:
    """What a little more of each does to the log light of usual tissue: haemoglobin, water, fat, and smooth."""
    nm = axis_nm.clip(*_RANGE_NM)
    absorbers = np.array(
        [np.interp(nm, GRID_NM, each) for each in (OXYGENATED_BLOOD, DEOXYGENATED_BLOOD, WARM_WATER, WATER, FAT)]
    )
    mua, musp = np.array([0.012, 0.005, 0.3, 0.3, 0.15]) @ absorbers + 0.002, 1.3 * (nm / 800) ** -1.0
    absorbed = absorbers * diffusion.path_mm(mua, musp, separation_mm)
    smooth = np.array([np.ones_like(nm), np.log(nm / 800), (nm / 800) ** -3.5])
    return [absorbed[:2], absorbed[2:4], absorbed[4:], smooth]


def _fit_sparing_bands(axis_nm: FloatArray, shapes: FloatArray, difference: FloatArray, used: BoolArray) -> FloatArray:
    """By least absolute error, which leaves an unknown band standing where least squares would spread it about.

    Each part costs a little too, or large ones that nearly cancel could mimic anything.
    """
    _, starts, sizes = np.unique(axis_nm[used] // _BIN_NM, return_index=True, return_counts=True)
    terms, target = (np.add.reduceat(each[..., used], starts, axis=-1) / sizes for each in (shapes, difference))
    costs = _COST * np.abs(terms - terms.mean(axis=1, keepdims=True)).sum(axis=1)
    design, target = np.vstack([terms.T, np.diag(costs)]), np.pad(target, (0, costs.size))
    weights, least = np.ones(target.size), 1e-3 * np.ptp(target) + 1e-12
    for _ in range(_ROUNDS):
        amounts: FloatArray = np.linalg.lstsq(design * weights[:, None], target * weights)[0]
        weights = 1 / np.sqrt(np.abs(target - design @ amounts) + least)
    return amounts

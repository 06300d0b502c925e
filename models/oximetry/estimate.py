"""Whether a fit deserves to be called an estimate of oxygen saturation."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...core.quantities import REFLECTANCE_FLOOR
from ...core.reasons import Reason
from ...core.settings import Geometry, Quantity
from ...core.tissue import Absence, Cause, Estimate, Saturation
from .binning import Binned, Bins
from .fit import Fit, fit_diffusion

_BLOOD_BANDS_NM, _FAT_AND_WATER_BANDS_NM = (710.0, 840.0), (920.0, 970.0)
_WIDEST_GAP_NM = 13.0
_LEAST_SIGNAL_TO_NOISE, _LEAST_SHARE_OF_PEAK = 20.0, 0.02  # of a bin
_SHORTEST_SEPARATION_MM = 8.0  # nearer than this, light has not scattered often enough to diffuse
_LEAST_SPAN_MM = 5.0  # of separations, for a slope
_LEAST_BAND_DEPTH = 0.003
_LEAST_BLOOD = 0.001
_MOST_MISFIT, _MOST_ODDNESS = 2.0, 4.0
_MOST_STRAY = 0.07
_MOST_BLUR_NM2 = 40.0  # a line 15 nm wide
_MOST_DISAGREEMENT = 3.0  # in standard errors
_MOST_ERROR = 0.07


def setup_causes(
    quantity: Quantity | None, geometry: Geometry | None, separation_mm: float | None
) -> tuple[Cause, ...]:
    """What rules an estimate out before any light is looked at."""
    causes: list[Cause] = []
    if quantity is None:
        causes.append(Absence.QUANTITY_UNSTATED)
    elif quantity == "counts":
        causes.append(Reason.REFERENCE_MISSING)
    if geometry == "phantom":
        causes.append(Absence.PHANTOM_REFERENCE)
    if separation_mm is None:
        causes.append(Absence.SEPARATION_UNSTATED)
    elif separation_mm < _SHORTEST_SEPARATION_MM:
        causes.append(Absence.SEPARATION_SHORT)
    return tuple(causes)


class Oximeter:
    """Estimates from spectra of reflectance on one axis."""

    def __init__(self, axis_nm: FloatArray) -> None:
        self._bins = Bins(axis_nm)
        self.has_range = _covers(self._bins.centres_nm, _BLOOD_BANDS_NM)
        self._in_blood_bands = _within(self._bins.centres_nm, _BLOOD_BANDS_NM)

    def outline(self, reflectance: FloatArray) -> FloatArray:
        """Log reflectance over blood's bands, which shows cheaply whether a new fit would differ."""
        return np.log(np.maximum(self._bins.levels(reflectance)[self._in_blood_bands], REFLECTANCE_FLOOR))

    def from_spectrum(self, reflectance: FloatArray, separation_mm: float) -> Estimate:
        return _estimate([self._fit(reflectance[None], np.array([separation_mm]))], [separation_mm])

    def from_separations(self, reflectances: FloatArray, separations_mm: Sequence[float]) -> Estimate:
        """Joins two fits: of the spectra's mean, and of their slope against separation, in which melanin cancels.

        Either can look sound with a spoilt spectrum in it, so only spectra that fit by themselves are used.
        """
        distances_mm = np.array(separations_mm, float)
        alone = [self._fit(reflectances[[row]], distances_mm[[row]]) for row in range(distances_mm.size)]
        sound = np.array([isinstance(each, Fit) for each in alone])
        if sound.sum() <= sum(each == Absence.POOR_FIT for each in alone):  # the others may well share that fault
            return _estimate(alone, [])
        spectra, distances_mm = reflectances[sound], distances_mm[sound]
        fits = [self._fit(spectra, distances_mm)]
        if np.ptp(distances_mm) >= _LEAST_SPAN_MM:
            fits.append(self._fit(spectra, distances_mm, slope=True))
        return _estimate(fits, distances_mm.tolist())

    def _fit(self, reflectances: FloatArray, separations_mm: FloatArray, slope: bool = False) -> Fit | Absence:
        if not self.has_range:
            return Absence.RANGE
        spectra = _bright_bins(self._bins.apply(reflectances))
        if not _covers(spectra.centres_nm, _BLOOD_BANDS_NM):
            return Absence.RANGE_DIM
        if not _has_bands(spectra):
            return Absence.NO_BLOOD
        weights = np.full(separations_mm.size, 1 / separations_mm.size)
        if slope:  # as the change from the nearest to the farthest
            centred = separations_mm - separations_mm.mean()
            weights = centred * np.ptp(centred) / (centred @ centred)
        fit = fit_diffusion(spectra, separations_mm, weights)
        return _objection(fit) or fit


def oximeter_for(axis_nm: FloatArray) -> Oximeter:
    """Engines are made far more often than the axis changes."""
    return _oximeter(np.asarray(axis_nm, float).tobytes())


@lru_cache(maxsize=2)
def _oximeter(axis_bytes: bytes) -> Oximeter:
    return Oximeter(np.frombuffer(axis_bytes))


def _estimate(results: Sequence[Fit | Absence], separations_mm: Sequence[float]) -> Estimate:
    """Each fit counts by its precision. They share their assumptions, so together they are no surer than the best."""
    fits = [each for each in results if isinstance(each, Fit)]
    if len(fits) < len(results):
        return tuple(dict.fromkeys(each for each in results if isinstance(each, Absence)))
    values = np.array([fit.found.saturation for fit in fits])
    errors = np.array([fit.error(saturation=1) for fit in fits])
    if np.ptp(values) > _MOST_DISAGREEMENT * np.linalg.norm(errors):
        return (Absence.POOR_FIT,)
    if errors.min() > _MOST_ERROR:
        return (Absence.UNCERTAIN,)
    saturation = float(np.average(values, weights=errors**-2))
    if saturation + 2 * errors.min() > 1:  # deoxyhaemoglobin's band is all that tells blood from a grey absorber
        return (Absence.NO_BLOOD,)
    fat = _fat_percent(fits[errors.argmin()])
    return Saturation(
        sto2_percent=_percent(saturation),
        error_percent=_percent(float(errors.min())),
        misfit=round(max(fit.misfit for fit in fits), 2),
        water_share_percent=None if fat is None else round(100 - fat, 1),
        fat_share_percent=fat,
        separations_mm=tuple(np.unique(separations_mm).tolist()),
    )


def _within(centres_nm: FloatArray, span_nm: tuple[float, float]) -> BoolArray:
    return (centres_nm > span_nm[0]) & (centres_nm < span_nm[1])


def _covers(centres_nm: FloatArray, span_nm: tuple[float, float]) -> bool:
    low, high = span_nm
    points = np.concatenate([[low - _WIDEST_GAP_NM / 2], centres_nm, [high + _WIDEST_GAP_NM / 2]])
    return bool(np.diff(points.clip(points[0], points[-1])).max() <= _WIDEST_GAP_NM)


def _bright_bins(spectra: Binned) -> Binned:
    peaks = np.fmax.reduce(spectra.reflectance, axis=1, keepdims=True)
    least = np.maximum(_LEAST_SIGNAL_TO_NOISE * spectra.noise, _LEAST_SHARE_OF_PEAK * peaks)
    return spectra.keep((spectra.reflectance > least).all(axis=0))


def _has_bands(spectra: Binned) -> bool:
    """Whether a parabola leaves more than noise of log reflectance round 760 nm. Of the white tile it does not."""
    near = spectra.keep(_within(spectra.centres_nm, _BLOOD_BANDS_NM))
    terms, logs = np.vander((near.centres_nm - 800) / 200, 3), np.log(near.reflectance).T
    left = logs - terms @ np.linalg.solve(terms.T @ terms, terms.T @ logs)
    return bool(np.mean(left**2) > _LEAST_BAND_DEPTH**2 + 3 * np.mean((near.noise / near.reflectance) ** 2))


def _objection(fit: Fit) -> Absence | None:
    found, margin = fit.found, 2 * fit.error(saturation=1)
    is_sound = fit.settled and fit.misfit <= _MOST_MISFIT and fit.oddness <= _MOST_ODDNESS
    if not is_sound or found.stray > _MOST_STRAY or found.blur_nm2 > _MOST_BLUR_NM2:
        return Absence.POOR_FIT
    if found.log_blood - 2 * fit.error(log_blood=1) < np.log(_LEAST_BLOOD):
        return Absence.NO_BLOOD
    return None if -margin <= found.saturation <= 1 + margin else Absence.POOR_FIT


def _fat_percent(fit: Fit) -> float | None:
    """Of water and fat together. More scattering looks like more of every absorber, so only ratios are well known."""
    water, fat = fit.found.water, fit.found.fat
    both = water + fat
    if both <= 0 or not _covers(fit.centres_nm, _FAT_AND_WATER_BANDS_NM):
        return None
    if fit.error(water=-fat / both**2, fat=water / both**2) > _MOST_ERROR:
        return None
    return _percent(fat / both)


def _percent(share: float) -> float:
    return round(100 * min(max(share, 0.0), 1.0), 1)

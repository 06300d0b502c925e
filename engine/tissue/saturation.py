"""Oxygen saturation of stored spectra, and live, now and then, of the running average."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.arrays import FloatArray
from ...core.quantities import convert
from ...core.reasons import SIGNAL_REASONS, Reason, in_order
from ...core.settings import Geometry, Quantity
from ...core.setup import Setup
from ...core.tissue import Absence, Cause, Estimate
from ...models.oximetry.estimate import Oximeter, oximeter_for, setup_causes

_PERIOD_S, _LONGEST_UNFITTED_S = 1.0, 10.0
_LEAST_CHANGE = 0.002  # of log reflectance. A point of saturation makes about that at 10 mm, and more farther out
_SPOILING = SIGNAL_REASONS - {Reason.TOO_NOISY}  # that one is about a model's score, and the fit weighs noise itself


@dataclass(frozen=True)
class Conditions:
    """How a spectrum was taken, and the reasons that it carries."""

    quantity: Quantity | None
    geometry: Geometry | None
    separation_mm: float | None
    carried: tuple[Reason, ...]
    axis_unit: str = "nm"

    @classmethod
    def of(cls, setup: Setup, quantity: Quantity | None) -> "Conditions":
        return cls(quantity, setup.geometry, setup.probe.separation_mm, setup.carried, setup.instrument.axis_unit)

    def objections(self, reasons: Iterable[Reason] = ()) -> tuple[Cause, ...]:
        """Why such a spectrum gives no estimate, whatever its shape."""
        if Reason.BLIND in self.carried:
            return (Reason.BLIND,)
        if self.axis_unit != "nm":
            return (Absence.RANGE,)
        spoiling = in_order(_SPOILING.intersection([*self.carried, *reasons]))
        return tuple(dict.fromkeys([*spoiling, *setup_causes(self.quantity, self.geometry, self.separation_mm)]))


def estimate_saturation(axis_nm: FloatArray, scans: Sequence[tuple[FloatArray, Conditions]]) -> Estimate:
    """One estimate from spectra of one site. Those with an objection are left out, but one blind scan hides all."""
    oximeter, objections = oximeter_for(axis_nm), [conditions.objections() for _, conditions in scans]
    if (Reason.BLIND,) in objections:
        return (Reason.BLIND,)
    if not oximeter.has_range:
        return (Absence.RANGE,)
    kept = [scan for scan, causes in zip(scans, objections, strict=True) if not causes]
    if not kept:
        return tuple(dict.fromkeys(cause for causes in objections for cause in causes))
    reflectances = np.array([convert(spectrum, conditions.quantity, "reflectance") for spectrum, conditions in kept])
    separations_mm = [conditions.separation_mm or 0.0 for _, conditions in kept]
    if len(kept) == 1:
        return oximeter.from_spectrum(reflectances[0], separations_mm[0])
    return oximeter.from_separations(reflectances, separations_mm)


class SaturationGauge:
    """For one engine's spectra, which are of the given quantity."""

    def __init__(self, setup: Setup, quantity: Quantity | None) -> None:
        self._axis_nm, self._conditions = setup.instrument.axis, Conditions.of(setup, quantity)
        self._lacking = self._conditions.objections()
        self._latest: Estimate = (Reason.SETTLING,)
        self._looked_s = self._fitted_s = -np.inf
        self._fitted_outline: FloatArray = np.zeros(0)

    @cached_property
    def _oximeter(self) -> Oximeter:
        return oximeter_for(self._axis_nm)

    def estimate(self, spectrum: FloatArray, reasons: Iterable[Reason]) -> Estimate:
        objections = self._conditions.objections(reasons)
        return objections or estimate_saturation(self._axis_nm, [(spectrum, self._conditions)])

    def live(self, spectrum: Callable[[], FloatArray], reasons: list[Reason], stamp_s: float) -> Estimate:
        """Looks once a second, and fits only if the spectrum has changed, since a fit costs twenty whole steps.

        Any upset ends the estimate at once.
        """
        if objections := (self._conditions.objections(reasons) if reasons else self._lacking):
            self._latest, self._fitted_s = (Reason.SETTLING,), -np.inf
            return objections
        if stamp_s - self._looked_s >= _PERIOD_S:
            self._looked_s, now = stamp_s, spectrum()
            outline = self._oximeter.outline(now)
            if stamp_s - self._fitted_s >= _LONGEST_UNFITTED_S or _differ(outline, self._fitted_outline):
                self._latest, self._fitted_s, self._fitted_outline = self.estimate(now, ()), stamp_s, outline
        return self._latest


def _differ(outline: FloatArray, other: FloatArray) -> bool:
    """In shape, since the level plays no part in a fit."""
    change = outline - other
    return bool(change.size and change.std() > _LEAST_CHANGE)

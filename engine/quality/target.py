"""What the probe is on, as far as the light can tell: the reference's own target, or something with blood in it."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from ...core.calibration import Reference
from ...core.setup import Setup
from ...models.optics.chromophores import DEOXYGENATED_BLOOD, GRID_NM
from .bands import Bands

_LIT_SHARE = 0.1  # of the reference's brightest band
_LEAST_SPAN_NM = 120.0  # over less, tissue can be as flat as a tile
_FLAT = 0.01  # in ln, as a root mean square. The same target at another distance stays within this
_AGED_LAMP_LEVEL, _AGED_LAMP_SPREAD, _AGED_LAMP_MISFIT = 0.3, 0.035, 0.005
_BLOOD_BAND_NM = (700.0, 830.0)  # round deoxyhaemoglobin's band at 760 nm
_LEAST_BLOOD_DEPTH, _LEAST_BLOOD_SHARE = 0.04, 0.7  # four real units' lamps gave a depth of 0.009 at most
_BLOOD_POINTS = 32


@dataclass(frozen=True)
class Likeness:
    """The logarithm of some light over a reference's, exposure for exposure."""

    level: float
    spread: float  # the root mean square about that level
    colour: float  # the change at 800 nm that a filament would have made, to tilt the light so (Wien's law)
    misfit: float  # the root mean square that the level and the colour leave
    span_nm: float

    @property
    def is_same_target(self) -> bool:
        """So like the reference that it cannot be tissue, allowing for a lamp that has changed a little."""
        aged_lamp = (
            abs(self.level) < _AGED_LAMP_LEVEL and self.spread < _AGED_LAMP_SPREAD and self.misfit < _AGED_LAMP_MISFIT
        )
        return self.span_nm >= _LEAST_SPAN_NM and (self.spread < _FLAT or aged_lamp)


class KnownTarget:
    """A reference, ready to be compared with."""

    def __init__(self, bands: Bands, reference: Reference) -> None:
        self._bands = bands
        per_ms = bands.means(reference.counts) / reference.integration_ms
        self._lit = per_ms >= _LIT_SHARE * per_ms.max()
        self._per_ms, axis_nm = per_ms[self._lit], bands.axis[self._lit]
        self._span_nm = float(np.ptp(axis_nm))
        tilt = 800 / np.maximum(axis_nm, 1)
        self._tilt = tilt - tilt.mean()

    def likeness(self, light: FloatArray, integration_ms: float) -> Likeness:
        ratios = self._bands.means(light)[self._lit] / (self._per_ms * integration_ms)
        logs = np.log(np.maximum(ratios, 1e-9))
        level = float(logs.mean())
        shape = logs - level
        colour = float(shape @ self._tilt / max(self._tilt @ self._tilt, 1e-12))
        return Likeness(level, _rms(shape), colour, _rms(shape - colour * self._tilt), self._span_nm)


def known_targets(setup: Setup, bands: Bands) -> list[KnownTarget]:
    calibration = setup.calibration
    return [KnownTarget(bands, each) for each in (calibration.reference, calibration.tile) if each and calibration.dark]


def shows_blood(axis_nm: FloatArray, light: FloatArray) -> bool:
    """Whether the light has deoxyhaemoglobin's band. A grating can give a dip there too, but not of that shape."""
    inside = (axis_nm >= _BLOOD_BAND_NM[0]) & (axis_nm <= _BLOOD_BAND_NM[1])
    if inside.sum() < _BLOOD_POINTS or np.ptp(axis_nm[inside]) < 0.9 * np.ptp(_BLOOD_BAND_NM):
        return False
    axis_nm, band = (
        np.array([part.mean() for part in np.array_split(values[inside], _BLOOD_POINTS)]) for values in (axis_nm, light)
    )
    if band.min() < 0.02 * light.max():  # a filter's edge lies in it
        return False

    def without_curve(values: FloatArray) -> FloatArray:
        left: FloatArray = values - np.polynomial.Polynomial.fit(axis_nm, values, 3)(axis_nm)
        return left

    absorbed = without_curve(-np.log(band))
    blood = without_curve(np.interp(axis_nm, GRID_NM, DEOXYGENATED_BLOOD))
    explained = blood * (absorbed @ blood) / (blood @ blood)
    depth = explained[blood.argmax()]
    return bool(depth > _LEAST_BLOOD_DEPTH and explained @ explained > _LEAST_BLOOD_SHARE * (absorbed @ absorbed))


def _rms(values: FloatArray) -> float:
    return float(np.sqrt(values @ values / values.size))

"""What the probe is on, as far as the light can tell: the reference's own target, or something with blood in it."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from ...core.calibration import Reference
from ...core.setup import Setup
from .bands import Bands

_LIT_SHARE = 0.1  # of the reference's brightest band
_LEAST_SPAN_NM = 120.0  # over less, tissue can be as flat as a tile
_FLAT = 0.01  # in ln, as a root mean square. The same target at another distance stays within this
_AGED_LAMP_LEVEL, _AGED_LAMP_SPREAD, _AGED_LAMP_MISFIT = 0.5, 0.05, 0.005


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


def _rms(values: FloatArray) -> float:
    return float(np.sqrt(values @ values / values.size))

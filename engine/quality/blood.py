"""Splits a change of the light into what blood can do, a change of level, and the rest."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from ...models.optics.chromophores import DEOXYGENATED_BLOOD, GRID_NM, OXYGENATED_BLOOD
from .bands import Bands

_SHORTEST_NM = 650.0  # below this, blood absorbs too strongly for its shape to be predicted
_UNPREDICTED_WEIGHT = 0.05
_MISFIT_SHARE, _UNPREDICTED_MISFIT_SHARE = 0.25, 5.0  # of blood's part. On a real forearm the first reached 0.15
_FIT_ERROR = 0.02  # of each band
_LIKELY_BLOOD = 0.15  # keeps blood out of a change that a level explains as well, as on a short range


@dataclass(frozen=True)
class LightChange:
    """Changes are shares of the light, which is near enough their logarithm."""

    level: float  # common to all wavelengths, as coupling gives
    blood: float  # the root mean square of what the two haemoglobins explain
    unexplained: FloatArray  # counts in each band, beyond the misfit that so much blood may leave
    light: FloatArray  # counts in each band, halfway through the change


class BloodFit:
    def __init__(self, axis_nm: FloatArray, bands: Bands) -> None:
        shapes = [
            bands.means(np.interp(np.maximum(axis_nm, _SHORTEST_NM), GRID_NM, blood) / np.interp(800, GRID_NM, blood))
            for blood in (OXYGENATED_BLOOD, DEOXYGENATED_BLOOD)
        ]
        self._shapes = np.column_stack([np.ones(bands.axis.size), *shapes])
        self._prior = np.diag([1e-6, _LIKELY_BLOOD**-2, _LIKELY_BLOOD**-2])
        predicted = bands.axis >= _SHORTEST_NM
        self._trust = np.where(predicted, 1.0, _UNPREDICTED_WEIGHT)
        self._misfit_share = np.where(predicted, _MISFIT_SHARE, _UNPREDICTED_MISFIT_SHARE)

    def explain(self, before: FloatArray, after: FloatArray, noise: FloatArray) -> LightChange:
        """From the bands' means at two times, and their noise."""
        light, change = (np.abs(before) + np.abs(after)) / 2, after - before
        weights = self._trust / (_FIT_ERROR * light + 0.001 * light.max() + noise)
        design = self._shapes * (light * weights)[:, None]
        fitted = np.linalg.solve(design.T @ design + self._prior, design.T @ (change * weights))
        by_blood = design[:, 1:] @ fitted[1:]
        blood = float(np.sqrt(by_blood @ by_blood / max(design[:, 0] @ design[:, 0], 1e-12)))
        misfit = np.abs(change - light * (self._shapes @ fitted))
        return LightChange(float(fitted[0]), blood, misfit - blood * self._misfit_share * light, light)

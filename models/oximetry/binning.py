"""A spectrum and the chromophores, averaged over the same few nm."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ..optics.chromophores import DEOXYGENATED_BLOOD, FAT, GRID_NM, MELANIN, OXYGENATED_BLOOD, WATER
from ..optics.warm_water import WARM_WATER

_BIN_NM = 5.0
# The first holds the bands of deoxyhaemoglobin (760 nm) and water (740, 835), and the second those of fat (930) and
# water (970). Between them lies no band of these, so whatever else absorbs there could only mislead.
_WINDOWS_NM = ((680.0, 845.0), (915.0, 985.0))
_FOURTH_DIFFERENCE = np.array([1, -4, 6, -4, 1]) / np.sqrt(70)  # scaled to keep white noise's size
_ABSORBERS = np.stack([OXYGENATED_BLOOD, DEOXYGENATED_BLOOD, WARM_WATER, WATER, FAT])
_ABSORBER_SLOPES = np.gradient(_ABSORBERS, axis=1)
_ABSORBER_CURVES = np.gradient(_ABSORBER_SLOPES, axis=1)


@dataclass(frozen=True)
class Binned:
    """Spectra on the bins. `noise` is the standard error of each bin's mean."""

    centres_nm: FloatArray
    reflectance: FloatArray  # spectra by bins
    noise: FloatArray
    absorbers: FloatArray  # 3 by 5 by bins: the absorbers, and their first and second derivatives by wavelength
    melanin: FloatArray

    def keep(self, bins: BoolArray) -> "Binned":
        parts = self.centres_nm, self.reflectance, self.noise, self.absorbers, self.melanin
        return Binned(*(part[..., bins] for part in parts))


class Bins:
    """For one wavelength axis. A bin with a blank pixel in it is blank."""

    def __init__(self, axis_nm: FloatArray) -> None:
        self._pixels = np.flatnonzero(np.any([(axis_nm >= low) & (axis_nm < high) for low, high in _WINDOWS_NM], 0))
        self._neighbours = np.clip(self._pixels, 2, axis_nm.size - 3)[:, None] + np.arange(-2, 3)
        pixels_nm = axis_nm[self._pixels].astype(float)
        _, self._starts, self._sizes = np.unique(pixels_nm // _BIN_NM, return_index=True, return_counts=True)
        self.centres_nm = self._means(pixels_nm)

        def on_bins(curve: FloatArray) -> FloatArray:
            return self._means(np.interp(pixels_nm, GRID_NM, curve))

        orders = _ABSORBERS, _ABSORBER_SLOPES, _ABSORBER_CURVES
        self._absorbers = np.array([[on_bins(curve) for curve in order] for order in orders])
        self._melanin = on_bins(MELANIN)

    def apply(self, reflectance: FloatArray) -> Binned:
        """Takes spectra by pixels. Tissue is smooth, so what fourth differences leave of it is noise."""
        neighbours = reflectance[:, self._neighbours].astype(float)
        noise = np.sqrt(self._means(np.nan_to_num(neighbours @ _FOURTH_DIFFERENCE) ** 2) / self._sizes)
        return Binned(self.centres_nm, self.levels(reflectance), noise, self._absorbers, self._melanin)

    def levels(self, reflectance: FloatArray) -> FloatArray:
        return self._means(reflectance.take(self._pixels, axis=-1).astype(float))

    def _means(self, values: FloatArray) -> FloatArray:
        return np.add.reduceat(values, self._starts, axis=-1) / self._sizes

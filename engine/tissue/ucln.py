"""The UCLn method: Beer and Lambert's law, solved by least squares from 780 to 900 nm (Matcher et al., 1995)."""

import numpy as np

from ...core.arrays import FloatArray
from ...core.tissue import CHANGES_RANGE_NM
from ...models.optics import chromophores
from ..quality.bands import Bands

_MOST_BANDS = 60
# Cytochrome's one broad band needs nearly all of the range, finely sampled. The two haemoglobins need only to be seen
# on either side of where they absorb alike.
_FOR_CYTOCHROME = (785.0, 895.0, 12)  # first and last wavelength, and pixels
_FOR_HAEMOGLOBINS = (815.0, 850.0, 3)


def chromophores_resolved(axis_nm: FloatArray) -> int:
    """3 for both haemoglobins and cytochrome oxidase, 2 for the haemoglobins alone, or 0."""
    inside = axis_nm[_pixels(axis_nm)]
    for count, (first_nm, last_nm, pixels) in ((3, _FOR_CYTOCHROME), (2, _FOR_HAEMOGLOBINS)):
        if inside.size >= pixels and inside[0] <= first_nm and inside[-1] >= last_nm:
            return count
    return 0


class Ucln:
    """The method is linear in the logarithm of the light, so it is a small matrix for each axis and path."""

    def __init__(self, axis_nm: FloatArray, path_mm: float) -> None:
        """`path_mm` is the separation times the differential path length factor."""
        self._pixels = _pixels(axis_nm)
        inside = axis_nm[self._pixels]
        self._bands = Bands(inside, max(inside.size // _MOST_BANDS, 1))
        absorbers = (
            chromophores.OXYGENATED_BLOOD / chromophores.HAEMOGLOBIN_IN_BLOOD_UM,
            chromophores.DEOXYGENATED_BLOOD / chromophores.HAEMOGLOBIN_IN_BLOOD_UM,
            chromophores.CYTOCHROME_PER_UM,
        )[: chromophores_resolved(axis_nm)]
        per_um = np.column_stack([np.interp(self._bands.axis, chromophores.GRID_NM, each) for each in absorbers])
        paths_mm = path_mm * np.interp(self._bands.axis, chromophores.GRID_NM, chromophores.RELATIVE_PATH)
        self._um_per_ln = np.linalg.pinv(per_um) / paths_mm

    def bands(self, light: FloatArray) -> FloatArray:
        """The light in the method's range. Narrow bands keep a noisy pixel from reaching the logarithm."""
        return self._bands.means(light[self._pixels])

    def changes_um(self, baseline: FloatArray, bands: FloatArray) -> list[float]:
        """From one frame's bands and the baseline's, at one exposure. Both must be positive."""
        changes: list[float] = self._um_per_ln.dot(np.log(baseline / bands)).tolist()
        return changes


def _pixels(axis_nm: FloatArray) -> slice:
    from_nm, to_nm = CHANGES_RANGE_NM
    return slice(int(np.searchsorted(axis_nm, from_nm)), int(np.searchsorted(axis_nm, to_nm, "right")))

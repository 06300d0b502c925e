"""A spectrum as a few broad bands."""

import numpy as np

from ...core.arrays import FloatArray
from ...models.views import equal_shares

_LEAST_BANDS = 12


class Bands:
    """Averages a spectrum over a few equal bands, in which noise is small enough to judge one frame."""

    def __init__(self, axis: FloatArray, pixels: int | None = None) -> None:
        """`pixels` gives narrower bands than the usual dozen."""
        self.pixels = pixels or max(axis.size // _LEAST_BANDS, 1)  # in each. Too few for another band are left over
        self._whole = slice(axis.size - axis.size % self.pixels)
        self._shares = equal_shares(self.pixels, np.float32)
        self.axis = self.means(axis)

    def means(self, light: FloatArray) -> FloatArray:
        means: FloatArray = light[self._whole].reshape(-1, self.pixels).dot(self._shares)
        return means

"""Reading a spectrum at a model's wavelengths."""

import numpy as np

from ..core.arrays import BoolArray, FloatArray
from ..core.errors import UserError

_SAME_PIXEL = 0.01  # of a pixel: an axis that went through a text file is rounded
_MOST_LOST_PIXELS = 4  # at each end
_MOST_LOST_SHARE = 0.01


class RangeNotCovered(UserError):
    """The spectra do not span the model's axis."""


class Resampler:
    """Linear interpolation, which is only a slice where the pixels are the model's own.

    The model's own pixels may lack a few at the ends. Those are `lost`, and repeat the nearest that is left.
    """

    def __init__(self, given: FloatArray, wanted: FloatArray) -> None:
        slack = _SAME_PIXEL * np.diff(given)[[0, -1]] if given.size > 1 else (0, 0)
        before, after = wanted < given[0] - slack[0], wanted > given[-1] + slack[1]
        self.lost: BoolArray = before | after
        positions = np.interp(wanted, given, np.arange(given.size))
        positions = np.where(abs(positions - positions.round()) <= _SAME_PIXEL, positions.round(), positions)
        few_lost = max(before.sum(), after.sum()) <= _MOST_LOST_PIXELS and self.lost.mean() <= _MOST_LOST_SHARE
        if self.lost.any() and not (few_lost and _are_whole_pixels(positions[~self.lost])):
            raise RangeNotCovered(
                f"The model needs spectra from {wanted[0]:g} to {wanted[-1]:g}, and these run from {given[0]:g} to "
                f"{given[-1]:g}. Use a model made for this range, or train one with --preprocess crop=FROM:TO."
            )
        self._below, self._above = np.floor(positions).astype(int), np.ceil(positions).astype(int)
        self._share_above = (positions - self._below).astype(np.float32)
        self._share_below = 1 - self._share_above
        own = _are_whole_pixels(positions)
        self._own_pixels = slice(self._below[0], self._below[-1] + 1) if own else None
        self.changes_nothing = own and given.size == wanted.size
        self.used_pixels: BoolArray = np.isin(np.arange(given.size), [self._below, self._above])

    def __call__(self, spectra: FloatArray) -> FloatArray:
        if self._own_pixels:
            return spectra[..., self._own_pixels]
        resampled: FloatArray = spectra.take(self._below, -1) * self._share_below
        resampled += spectra.take(self._above, -1) * self._share_above
        return resampled


def _are_whole_pixels(positions: FloatArray) -> bool:
    """Whether they are neighbouring pixels of the given axis, with none skipped."""
    return np.array_equal(positions, np.floor(positions[0]) + np.arange(positions.size))

"""Runs of contiguous significant pixels with one direction, and the signal of each."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray, IntArray
from .statistics import Statistic


@dataclass(frozen=True, eq=False)
class Runs:
    """One entry for each run, in order of labelling and then of pixel."""

    labelling: IntArray
    start: IntArray
    pixels: IntArray
    direction: IntArray  # 1 where the marked class is higher, -1 where it is lower
    signal: FloatArray


def find_runs(strength: FloatArray, statistic: Statistic, threshold: float, min_pixels: int) -> Runs:
    """The runs in each row of `strength`.

    `scipy.ndimage.label` would visit every pixel of every shuffle. This visits only the significant ones, which are
    few.
    """
    width = strength.shape[1]
    at = np.flatnonzero((strength > threshold) | (strength < -threshold))
    found = strength.ravel()[at]
    higher = found > 0
    begins = np.ones(at.size, bool)
    begins[1:] = (np.diff(at) > 1) | (higher[1:] != higher[:-1])
    row_starts = np.searchsorted(at, np.arange(0, strength.size, width))
    begins[row_starts[row_starts < at.size]] = True
    first = np.flatnonzero(begins)
    pixels = np.diff(first, append=at.size)
    signal = np.add.reduceat(statistic.log_s(np.abs(found)), first)
    wide = pixels >= min_pixels
    labelling, start = np.divmod(at[first[wide]], width)
    return Runs(labelling, start, pixels[wide], np.where(higher[first[wide]], 1, -1), signal[wide])


def region_signal(strength: FloatArray, statistic: Statistic, direction: int | None) -> FloatArray:
    """The sum of ln s along each row. With a direction, -inf where any pixel goes against it: no logarithm exists."""
    signal: FloatArray = statistic.log_s(np.abs(strength)).sum(axis=-1)
    return signal if direction is None else np.where((strength * direction < 0).any(axis=-1), -np.inf, signal)

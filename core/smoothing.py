"""Medians, which pass over single bad pixels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import FloatArray


def running_median(values: FloatArray, width: int = 15) -> FloatArray:
    """Wide enough to pass over the few pixels that some units hold high at the start of every frame."""
    medians: FloatArray = np.median(sliding_window_view(np.pad(values, width // 2, "reflect"), width), axis=1)
    return medians


def middle(values: FloatArray) -> float:
    """The median, near enough, at a fifth of its cost."""
    return float(np.partition(values, values.size // 2)[values.size // 2])

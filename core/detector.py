"""What darks and references show about a detector, whether they come from an instrument or from a file."""

import numpy as np

from .arrays import BoolArray, FloatArray, IntArray
from .smoothing import running_median

QUANTISATION_NOISE = 12**-0.5


def dark_read_noise(darks: FloatArray) -> float:
    """Counts in one frame, from two or more darks. Neither a wandering offset nor a few wild pixels count."""
    variance = (darks - darks.mean(axis=1, keepdims=True)).var(axis=0, ddof=1)
    ordinary = variance <= 10 * np.median(variance)
    return max(float(np.sqrt(variance[ordinary].mean())), QUANTISATION_NOISE)


def find_hot_pixels(mean_dark: FloatArray, read_noise: float) -> IntArray:
    excess = mean_dark - running_median(mean_dark)
    return np.flatnonzero(excess > max(15 * float(np.median(np.abs(excess))), 10 * read_noise))


def block_levels(darks: FloatArray) -> FloatArray:
    """The median of each of a few blocks of pixels, in each frame: blocks by frames."""
    return np.array([np.median(block, axis=1) for block in np.array_split(darks, min(24, darks.shape[1]), axis=1)])


def shows_light(darks: FloatArray, full_scale: float) -> bool:
    """A dark is nearly level across the detector. A lamp's or a room's light is not."""
    pixel_scatter = float(np.median(np.abs(np.diff(darks[-1])))) if darks.shape[1] > 1 else 0.0
    return float(np.ptp(block_levels(darks), axis=0).max()) > max(0.004 * full_scale, 5 * pixel_scatter)


def looks_dead(lamp: FloatArray, smooth: FloatArray, read_noise: float) -> BoolArray:
    """Pixels that give under half of what their neighbours do. `smooth` is the running median of `lamp`."""
    return lamp < 0.5 * smooth - 5 * read_noise

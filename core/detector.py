"""What darks and references show about a detector, whether they come from an instrument or from a file."""

import numpy as np

from .arrays import BoolArray, FloatArray, IntArray
from .smoothing import running_median

QUANTISATION_NOISE = 12**-0.5
_LEAST_ALIKE_PIXELS = 64


def neighbours_are_alike(pixels: int) -> bool:
    """On a board with a few channels, one says nothing about the next, so none may stand in for another."""
    return pixels >= _LEAST_ALIKE_PIXELS


def dark_read_noise(darks: FloatArray) -> float:
    """Counts in one frame, from two or more darks. Neither a wandering offset nor a few wild pixels count."""
    variance = (darks - darks.mean(axis=1, keepdims=True)).var(axis=0, ddof=1)
    ordinary = variance <= 10 * np.median(variance)
    return max(float(np.sqrt(variance[ordinary].mean())), QUANTISATION_NOISE)


def find_hot_pixels(mean_dark: FloatArray, read_noise: float) -> IntArray:
    if not neighbours_are_alike(mean_dark.size):
        return np.zeros(0, np.intp)
    excess = mean_dark - running_median(mean_dark)
    return np.flatnonzero(excess > max(15 * float(np.median(np.abs(excess))), 10 * read_noise))


def _block_levels(darks: FloatArray) -> FloatArray:
    """The median of each of a few blocks of pixels, in each frame: blocks by frames."""
    return np.array([np.median(block, axis=1) for block in np.array_split(darks, min(24, darks.shape[1]), axis=1)])


def shows_light(darks: FloatArray, full_scale: float) -> bool:
    """A dark is nearly level across the detector. A lamp's or a room's light is not."""
    pixel_scatter = float(np.median(np.abs(np.diff(darks[-1])))) if darks.shape[1] > 1 else 0.0
    allowed = max(0.004 * full_scale, 5 * pixel_scatter)
    if neighbours_are_alike(darks.shape[1]):
        return float(np.ptp(_block_levels(darks), axis=0).max()) > allowed
    # A few channels' scatter may be the light's own shape, and one frame does not show their noise.
    noise = dark_read_noise(darks) if len(darks) > 1 else np.inf
    return float(np.ptp(darks.mean(axis=0))) > min(max(allowed, 8 * noise), 0.02 * full_scale)


def looks_dead(lamp: FloatArray, smooth: FloatArray, read_noise: float) -> BoolArray:
    """Pixels that give under half of what their neighbours do. `smooth` is the running median of `lamp`."""
    return (lamp < 0.5 * smooth - 5 * read_noise) & neighbours_are_alike(lamp.size)


def without_odd_pixels(counts: FloatArray, width: int = 15) -> FloatArray:
    return running_median(counts, width) if neighbours_are_alike(counts.size) else counts

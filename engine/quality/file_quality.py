"""What saved spectra say of their own quality, with no instrument or calibration to go by."""

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ..correction import has_run
from .noise import scatter_variance

_HELD_PIXELS = 3  # some units hold their first pixels at a high constant, even in the dark
_LEAST_CEILING = 1000.0  # a plateau below this is rounding, or a percentage, and no converter's limit
LEAST_REPEATS = 3


def clipped_pixels(spectrum: FloatArray) -> BoolArray:
    """A file does not state its ceiling, and a vendor's correction moves it. It shows as a plateau at the top."""
    values = np.nan_to_num(spectrum, nan=-np.inf)
    ceiling = values[_HELD_PIXELS:].max(initial=-np.inf)
    clipped: BoolArray = values == ceiling
    clipped[:_HELD_PIXELS] = False
    return clipped if ceiling >= _LEAST_CEILING and has_run(clipped, 3) else np.zeros_like(clipped)


def repeat_noise(repeats: FloatArray) -> FloatArray:
    """Each pixel's noise in one scan, from scans of one unchanging sample in the order taken."""
    return np.sqrt(scatter_variance(repeats.astype(np.float32)))

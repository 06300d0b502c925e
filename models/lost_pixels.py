"""Standing in for a few pixels at the ends of a model's axis that its instrument no longer gives.

A driver drops pixels that turn out to be covered, or to repeat their neighbour. The model was trained with them, and
a covered pixel weighs heavily in a normalised spectrum, so each is given back as what it was.
"""

import numpy as np

from ..core.arrays import BoolArray, FloatArray
from .frozen import FrozenModel
from .resampling import RangeNotCovered

_NO_LIGHT_ABSORBANCE = 6.0  # of the least reflectance that the engine gives
_NEARBY_PIXELS = 32
_CLIFF = 20  # times the usual step between neighbours


def no_light(model: FrozenModel) -> float:
    """What the engine stores for a pixel that the reference left dark."""
    return _NO_LIGHT_ABSORBANCE if model.takes == "absorbance" else 0.0


def centre_as_repeated(centre: FloatArray, lost: BoolArray, covered: BoolArray) -> FloatArray:
    """A repeated pixel takes its neighbour's mean too. Otherwise the spectrum's slope there would read as evidence."""
    first, last = np.flatnonzero(~lost)[[0, -1]]
    return np.where(covered, centre, centre[np.arange(centre.size).clip(first, last)])


def covered_in_training(model: FrozenModel, lost: BoolArray) -> BoolArray:
    """Those of the lost pixels where the training mean falls off a cliff. The others followed their neighbour."""
    mean, kept = model.views[0].centre, np.flatnonzero(~lost)
    covered = np.zeros(lost.size, bool)
    for pixel in np.flatnonzero(lost):
        nearby = mean[kept[:_NEARBY_PIXELS] if pixel < kept[0] else kept[::-1][:_NEARBY_PIXELS]]
        covered[pixel] = abs(mean[pixel] - nearby[0]) > _CLIFF * np.median(np.abs(np.diff(nearby)))
    if covered.any() and model.takes not in ("reflectance", "absorbance"):
        # In counts a covered pixel held noise, and a part lit one some unknown share: a guess changes verdicts.
        raise RangeNotCovered(
            "The model reads the counts of unlit pixels at the end of its axis, which these spectra lack. "
            "Train it again without them, with no crop or a narrower one."
        )
    return covered

"""The fraction-product: the chance that a cut between the class medians puts one subject of each on its own side."""

from itertools import pairwise

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray

NO_SEPARATION = 0.25
NULL_QUANTILE = 0.95
NULL_LABELLINGS, NULL_PIXELS = 200, 200  # enough to fix the threshold of a pixel
CELLS_PER_BLOCK = 1 << 22


class FractionProduct:
    """The strength is ln(fp / 0.25), signed. Each pixel is sorted once, after which a labelling is only counting."""

    cells_per_batch = 1 << 22

    def __init__(self, spectra: FloatArray) -> None:
        by_pixel = np.ascontiguousarray(spectra.T)
        self._order, self._sorted = np.argsort(by_pixel), np.sort(by_pixel)

    def strength(self, marks: BoolArray) -> FloatArray:
        return self._at(np.arange(len(self._sorted)), marks)

    def log_s(self, magnitude: FloatArray) -> FloatArray:
        return magnitude

    def threshold(self, shuffled_marks: BoolArray) -> float:
        """The 95th percentile of the strength under shuffled labels, since fp / 0.25 exceeds 1 by chance alone."""
        varying = np.flatnonzero(self._sorted[:, 0] < self._sorted[:, -1])
        if not varying.size:
            return 0.0
        null = self._at(varying[:: max(varying.size // NULL_PIXELS, 1)], shuffled_marks[:NULL_LABELLINGS])
        return float(np.quantile(np.abs(null), NULL_QUANTILE, method="lower"))

    def _at(self, pixels: IntArray, marks: BoolArray) -> FloatArray:
        by_spectrum = np.ascontiguousarray(marks.T, np.min_scalar_type(marks.shape[1]))
        strength, step = np.empty((len(marks), pixels.size)), max(CELLS_PER_BLOCK // marks.size, 1)
        for start in range(0, pixels.size, step):
            at = pixels[start : start + step]
            strength[:, start : start + step] = _strength(self._sorted[at], self._order[at], by_spectrum).T
        return strength


def _strength(values: FloatArray, order: IntArray, marks: IntArray) -> FloatArray:
    """Pixels by labellings, from sorted values (pixels by ranks) and marks (spectra by labellings)."""
    count, marked = len(marks), int(marks[:, 0].sum())
    others = count - marked
    marked_below = np.zeros((count + 1, len(values), marks.shape[1]), marks.dtype)  # among the lowest so many values
    marks.take(order.T, axis=0, out=marked_below[1:], mode="clip")  # the default mode would copy it all twice
    for lower, upper in pairwise(marked_below):
        upper += lower
    others_below = np.arange(count + 1, dtype=marks.dtype)[:, None, None] - marked_below
    cut = (_median(values, marked_below, marked) + _median(values, others_below, others)) / 2
    # A value equal to the cut counts as a half. Adding the counts without and with ties gives twice the total.
    ranks, cells = _ranks(values, cut), np.arange(cut.size).reshape(cut.shape)
    marked_low = np.add(*(marked_below.take(rank * cut.size + cells) for rank in ranks), dtype=float)
    others_low = ranks[0] + ranks[1] - marked_low
    # Products of whole numbers are exact, so equal fractions always fall on the same side of the threshold.
    higher, lower = others_low * (2 * marked - marked_low), marked_low * (2 * others - others_low)
    strength: FloatArray = np.log(np.maximum(np.maximum(higher, lower) / (4 * marked * others * NO_SEPARATION), 1))
    strength *= np.sign(higher - lower)
    return strength


def _median(values: FloatArray, below: IntArray, size: int) -> FloatArray:
    """The median of a class of `size` members. `below[k]` counts its members among the k lowest values."""
    rest, firsts = values.shape[1] - size, np.arange(0, values.size, values.shape[1])[:, None]
    middles = []
    for place in {(size - 1) // 2, size // 2}:
        # Its rank is its place in the class, plus however many of the rest come first. Narrow integers sum fastest.
        passed = (below[place + 1 : place + 1 + rest] <= place).view(np.uint8).sum(axis=0, dtype=below.dtype)
        middles.append(values.take(firsts + place + passed))
    median: FloatArray = (middles[0] + middles[-1]) / 2
    return median


def _ranks(values: FloatArray, cuts: FloatArray) -> tuple[IntArray, IntArray]:
    """How many of a pixel's sorted values are below each of its cuts, and how many are not above it."""
    flat, count = values.ravel(), values.shape[1]
    firsts = np.broadcast_to(np.arange(0, flat.size, count)[:, None], cuts.shape)
    below = _bisected(flat, firsts, count, cuts)
    tied, not_above = flat.take(below, mode="clip") == cuts, below.copy()
    not_above[tied] = _bisected(flat, firsts[tied], count, np.nextafter(cuts[tied], np.inf))
    return below - firsts, not_above - firsts


def _bisected(flat: FloatArray, starts: IntArray, length: int, cuts: FloatArray) -> IntArray:
    """For many sorted stretches of one length at once, the index of the first value that is not below the cut."""
    while length:
        step = max(length // 2, 1)
        starts = starts + step * (flat[step - 1 :].take(starts) < cuts)
        length -= step
    return starts

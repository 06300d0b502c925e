"""Random sets of regions, and the terms that a set offers to a discriminant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import cycle, islice, product
from typing import Literal

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ...preprocessing import Preprocessing
from ..algebra import principal_axes

Combination = Literal["plain", "squared", "product"]
COMBINATIONS: tuple[Combination, ...] = ("plain", "squared", "product")

_SCALINGS = (0.0, 0.5, 1.0)
_PRODUCT_WEIGHT = 0.4  # so that shrinkage holds products back harder than the bins beside them
_MOST_DIRECTIONS = 256


class PreprocessedSpectra:
    """The training spectra after one preprocessing, as running sums, from which any bin's mean is one subtraction."""

    def __init__(self, preprocessing: Preprocessing, axis: FloatArray, spectra: FloatArray) -> None:
        self.preprocessing = preprocessing
        self.axis, values = preprocessing.apply(axis, spectra)
        self.mean = values.mean(axis=0)
        # Variation below this is rounding, which scaling must not magnify.
        self.least_spread = 1e-7 * float(np.abs(values).mean()) or 1.0
        self._sums = np.zeros((self.axis.size + 1, len(values)))
        np.cumsum((values - self.mean).T, axis=0, out=self._sums[1:])

    def bins(self, starts: IntArray, stops: IntArray) -> FloatArray:
        """(bins, rows): the mean of each bin, less its mean over the rows."""
        means: FloatArray = self._sums.take(stops, axis=0)
        means -= self._sums.take(starts, axis=0)
        means *= 1 / (stops - starts)[:, None]
        return means


@dataclass(frozen=True)
class PixelSpan:
    """Contiguous pixels, averaged in bins of nearly equal width."""

    start: int
    stop: int
    bins: int

    def bounds(self) -> IntArray:
        """Two rows: where each bin starts, and where it stops."""
        return self.start + _bin_bounds(self.stop - self.start, self.bins)


@lru_cache(4096)
def _bin_bounds(pixels: int, bins: int) -> IntArray:
    return pixels * (np.arange(bins) + np.arange(2)[:, None]) // bins


@dataclass(frozen=True, eq=False)
class DiscriminantInputs:
    """A candidate's terms, with what it takes to compute them from a new spectrum.

    A reading is a bin's mean times its gain. The terms are the readings listed in `linear`, then the products of
    those in `factors`. `values` (terms, rows) are those, or their coordinates along the rows of `basis`.
    """

    values: FloatArray
    starts: IntArray
    stops: IntArray
    gains: FloatArray
    linear: IntArray
    factors: IntArray
    basis: FloatArray | None


@dataclass(frozen=True, eq=False)
class Candidate:
    spectra: PreprocessedSpectra
    spans: tuple[PixelSpan, ...]
    combination: Combination
    scaling: float = 1.0  # each bin is divided by its spread to this power
    literal: bool = False  # as in the paper: nothing is centred, and squares or products replace their regions

    def terms(self) -> DiscriminantInputs:
        starts, stops = np.concatenate([span.bounds() for span in self.spans], axis=1)
        readings = self.spectra.bins(starts, stops)
        gains = self._gains(readings)
        if self.literal:  # each of the paper's bins is one pixel
            readings += self.spectra.mean[starts, None]
        readings *= gains[:, None]
        linear, factors = self._layout()
        values = readings
        if factors.size:
            values = np.concatenate([readings[linear], readings[factors[0]] * readings[factors[1]]])
        basis = _principal_directions(values, self.literal)
        values = values if basis is None else basis @ values
        return DiscriminantInputs(values, starts, stops, gains, linear, factors, basis)

    @cached_property
    def size(self) -> int:
        """The number of terms."""
        linear, factors = self._layout()
        return len(linear) + len(factors.T)

    def _gains(self, readings: FloatArray) -> FloatArray:
        spreads = np.sqrt(np.vecdot(readings, readings) / readings.shape[1])
        spreads += 1e-3 * spreads.sum() / len(spreads) + self.spectra.least_spread
        gains = spreads**-self.scaling
        size = 1.0 if self.combination == "plain" or self.literal else _PRODUCT_WEIGHT
        scaled = gains * spreads
        return np.asarray(gains * (size / np.sqrt(scaled @ scaled / len(scaled))))

    def _layout(self) -> tuple[IntArray, IntArray]:
        bins = tuple(span.bins for span in self.spans)
        return _layout(bins if self.combination == "product" else (sum(bins),), self.combination, self.literal)


@lru_cache(512)
def _layout(bins: tuple[int, ...], combination: Combination, literal: bool) -> tuple[IntArray, IntArray]:
    """The `linear` and `factors` of a candidate's inputs.

    Regions are multiplied two by two, and an odd one out stays as it is.
    """
    every = np.arange(sum(bins))
    if combination == "plain":
        return every, np.empty((2, 0), int)
    if combination == "squared":
        return every[:0] if literal else every, np.array([every, every])
    groups = np.split(every, np.cumsum(bins[:-1]))
    pairs = zip(groups[::2], groups[1::2], strict=False)
    factors = np.hstack([(first.repeat(second.size), np.tile(second, first.size)) for first, second in pairs])
    unpaired = groups[-1] if len(groups) % 2 else every[:0]
    return unpaired if literal else every, factors


def _principal_directions(values: FloatArray, exact: bool) -> FloatArray | None:
    """Orthonormal rows that span the data, where there are more terms than a covariance can or need hold."""
    terms, rows = values.shape
    most = rows if exact else min(rows, _MOST_DIRECTIONS)
    if terms <= most:
        return None
    _, axes = principal_axes((values - values.mean(axis=1, keepdims=True)).T, most)
    return axes.T if axes.size else np.eye(1, terms)


def paper_candidates(spectra: PreprocessedSpectra, draws: int, rng: np.random.Generator) -> Iterator[Candidate]:
    """2 to 5 regions of 2 to 20 pixels: as they are, squared, or multiplied."""
    pixels = spectra.axis.size
    for _ in range(draws):
        widths = np.minimum(rng.integers(2, 21, size=rng.integers(2, 6)), pixels)
        starts = rng.integers(pixels - widths + 1)
        spans = map(PixelSpan, starts.tolist(), (starts + widths).tolist(), widths.tolist())
        yield Candidate(spectra, tuple(spans), COMBINATIONS[rng.integers(3)], literal=True)


@dataclass(frozen=True)
class _Family:
    combination: Combination
    regions: tuple[int, int]
    widths: tuple[float, float]  # as shares of the spectrum
    bins: int


_NARROW = _Family("plain", (2, 5), (0, 1 / 16), 6)
_WIDE = _Family("plain", (2, 5), (1 / 16, 1), 12)
_DETAILED = _Family("plain", (1, 3), (1 / 6, 1), 48)
_SQUARED = _Family("squared", (2, 4), (1 / 128, 1), 5)
_PRODUCT = _Family("product", (2, 2), (1 / 64, 1), 6)
_ROTATION = (_NARROW, _WIDE, _SQUARED, _PRODUCT, _DETAILED, _NARROW, _WIDE, _NARROW, _WIDE, _NARROW)


def candidates(views: Sequence[PreprocessedSpectra], draws: int, rng: np.random.Generator) -> Iterator[Candidate]:
    """The whole spectrum in each preprocessing, then random regions from two pixels wide to all of them.

    Labels play no part in a draw, so one list can serve every round of a nested search.
    """
    for spectra, scaling in product(views, _SCALINGS):
        yield Candidate(spectra, (PixelSpan(0, spectra.axis.size, spectra.axis.size),), "plain", scaling)
    for family in islice(cycle(_ROTATION), draws):
        view, scaling, count, *chances = rng.random(3 + 2 * family.regions[1]).tolist()
        spectra = views[int(view * len(views))]
        fewest, most = family.regions
        places = islice(zip(chances[::2], chances[1::2], strict=True), fewest + int(count * (most - fewest + 1)))
        spans = sorted((_span(family, spectra.axis.size, *place) for place in places), key=lambda span: span.start)
        power = _SCALINGS[int(scaling * len(_SCALINGS))] if family.combination == "plain" else 1.0
        yield Candidate(spectra, tuple(spans), family.combination, power)


def _span(family: _Family, pixels: int, size: float, place: float) -> PixelSpan:
    """Widths are even on a log scale. Regions are placed by their middle, so that the ends get their turn."""
    least, most = max(2, family.widths[0] * pixels), max(20, family.widths[1] * pixels)
    width = min(pixels, round(least * (most / least) ** size))
    start = min(max(int(place * pixels) - width // 2, 0), pixels - width)
    return PixelSpan(start, start + width, min(width, family.bins))

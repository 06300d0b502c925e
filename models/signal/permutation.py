"""Permutation tests. Optics and smoothing correlate neighbouring pixels, so a run's width alone proves nothing.

SciPy's `permutation_test` cannot shuffle within strata, and we score a whole batch of shuffles in one matrix product.
"""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ..progress import Advance
from .runs import Runs, find_runs
from .statistics import ALPHA, Statistic, StatisticName, StudentT, statistic_for

ROUNDING = 1e-4  # shuffles are measured in single precision, and one that ties the true labels must count
SHUFFLES_FOR_A_LIMIT = 200


def search_regions(
    spectra: FloatArray,
    marks: BoolArray,
    shuffled_marks: BoolArray,
    name: StatisticName,
    min_pixels: int,
    advance: Advance | None = None,
) -> tuple[Runs, FloatArray]:
    """Every run, and its family-wise p: how often the largest signal anywhere is as large under shuffled labels."""
    statistic = statistic_for(name, spectra)
    threshold = statistic.threshold(shuffled_marks)
    runs = find_runs(statistic.strength(marks[None]), statistic, threshold, min_pixels)
    if not runs.signal.size:
        return runs, np.empty(0)
    largest = np.full(len(shuffled_marks), -np.inf)
    for rows, strength in _batches(statistic, shuffled_marks, spectra.shape[1], advance):
        null = find_runs(strength, statistic, threshold, min_pixels)
        np.maximum.at(largest[rows], null.labelling, null.signal.astype(float))
    largest[(shuffled_marks == marks).all(axis=1) | (shuffled_marks != marks).all(axis=1)] = np.inf
    return runs, p_values(runs.signal, largest)


def largest_t_by_luck(spectra: FloatArray, shuffled_marks: BoolArray, tests: int) -> float:
    """The |t| that shuffled labels exceed anywhere in the spectrum in 5% of studies, each making `tests` searches."""
    student, shuffles = StudentT(spectra), shuffled_marks[: SHUFFLES_FOR_A_LIMIT * tests]
    batches = _batches(student, shuffles, spectra.shape[1], None)
    largest = np.concatenate([np.abs(strength).max(axis=1) for _, strength in batches])
    return float(np.quantile(student.t(largest.astype(float)), 1 - ALPHA / tests))


def fixed_region_p(
    statistic: Statistic, pixels: int, marks: BoolArray, shuffled_marks: BoolArray, direction: int | None
) -> float:
    """How often shuffled labels give as much evidence in a region chosen beforehand."""
    batches = _batches(statistic, np.vstack([marks, shuffled_marks]), pixels, None)
    found = np.concatenate([_evidence(strength, direction) for _, strength in batches])
    return float(p_values(found[:1], found[1:])[0])


def p_values(observed: FloatArray, null: FloatArray) -> FloatArray:
    """The true labelling counts among the shuffles, so p is never 0."""
    below = np.searchsorted(np.sort(null), observed - ROUNDING * np.abs(observed))
    return (1 + null.size - below) / (1 + null.size)


def _evidence(strength: FloatArray, direction: int | None) -> FloatArray:
    """Unlike the signal, this exists when a pixel has the wrong sign, and one near zero cannot sink it."""
    total: FloatArray = (np.abs(strength) if direction is None else strength * direction).sum(axis=1)
    return total


def _batches(
    statistic: Statistic, marks: BoolArray, pixels: int, advance: Advance | None
) -> Iterator[tuple[slice, FloatArray]]:
    size = max(statistic.cells_per_batch // pixels, 32)
    for start in range(0, len(marks), size):
        rows = slice(start, start + size)
        yield rows, statistic.strength(marks[rows])
        if advance:
            advance(len(marks[rows]))

"""Whether guesses are better than chance."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..signal.permutation import p_values
from ..signal.statistics import ALPHA
from .predictions import Predictions

SHUFFLES_PER_BATCH, FEWEST_BATCHES = 1_000, 10
SHUFFLE_SEED = 0


@dataclass(frozen=True)
class ChanceTest:
    level: float  # the balanced accuracy that shuffled labels give
    p: float

    @property
    def beaten(self) -> bool:
        return self.p <= ALPHA


def chance_of(predictions: Predictions, folds: int = 0) -> ChanceTest:
    """Shuffle the labels of whole subjects, within strata, against the guesses. Each subject has the same weight.

    `folds` is how many the guesses were cross-validated in, or 0 for a test set.
    """
    units, random, spread = predictions.units, np.random.default_rng(SHUFFLE_SEED), _null_inflation(folds)
    sizes = np.bincount(units.classes, minlength=len(predictions.class_names))
    credit = units.mean(predictions.votes) / np.maximum(sizes, 1) / np.count_nonzero(sizes)
    batches, each = _batches(folds), np.arange(len(units))
    null = np.concatenate(
        [credit[each, units.shuffled_classes(SHUFFLES_PER_BATCH, random)].sum(axis=1) for _ in range(batches)]
    )
    p = p_values(credit[each, units.classes].sum(keepdims=True), null)[0]
    return ChanceTest(float(null.mean()), float(special.ndtr(special.ndtri(p) / spread)))


def least_p(folds: int = 0) -> float:
    """The p of guesses that no shuffle equals."""
    unequalled = 1 / (1 + _batches(folds) * SHUFFLES_PER_BATCH)
    return float(special.ndtr(special.ndtri(unequalled) / _null_inflation(folds)))


def _batches(folds: int) -> int:
    p_needed = special.ndtr(special.ndtri(ALPHA) * _null_inflation(folds))
    return max(FEWEST_BATCHES, math.ceil(5 / p_needed / SHUFFLES_PER_BATCH))


def _null_inflation(folds: int) -> float:
    """How much wider the null distribution of cross-validated accuracy is than shuffling the guesses shows.

    Folds share most of their subjects, so they learn the same chance pattern, and the more folds the more so. The curve
    follows the worst case found by simulation: picking the best of many pixels (benchmarks/null_studies.py).
    """
    return min(max(0.9 + 0.37 * math.log(folds), 1.5), 2.25) if folds else 1.0

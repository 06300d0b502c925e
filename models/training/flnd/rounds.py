"""The result of one round of the search, and the held-out values of the nested rounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ...fuzzy_network import log_outputs
from .network import NetworkWeights
from .search import KeptSet


@dataclass(frozen=True, eq=False)
class Round:
    """Kept sets and a network over them. Each set's discriminants enter as `gain * d + shift`."""

    sets: Sequence[KeptSet]
    gains: FloatArray
    shifts: FloatArray
    truths: FloatArray  # sets * classes, by all rows
    weights: NetworkWeights
    sharpness: float  # fitted to the round's own rows, so it is optimistic

    def log_likelihoods(self) -> FloatArray:
        return self.sharpness * log_outputs(self.truths, self.weights.ands, self.weights.ors)

    def evidence(self) -> FloatArray:
        return np.asarray(self.sharpness * rescaled(self.sets, self.gains, self.shifts).sum(axis=0))


def rescaled(sets: Sequence[KeptSet], gains: FloatArray, shifts: FloatArray) -> FloatArray:
    return np.asarray(np.array([kept.discriminants for kept in sets]) * gains[:, None, None] + shifts[:, None, None])


def held_out(values: Sequence[FloatArray], folds: IntArray) -> FloatArray:
    """Rows by classes: from each nested round's values (classes, rows), those of the fold that it hid."""
    return np.array(values)[folds, :, np.arange(len(folds))]

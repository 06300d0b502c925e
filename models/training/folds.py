"""Folds that keep each subject whole."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import BoolArray, IntArray
from .training_set import TrainingSet


def subject_folds(data: TrainingSet, count: int, seed: int) -> IntArray:
    """The fold of each row, from 0. Classes and strata are spread evenly. Too few subjects give fewer folds.

    scikit-learn's `StratifiedGroupKFold` balances rows, not subjects, and refuses more folds than a study can fill.
    """
    _, first_rows, subjects = np.unique(data.subjects, return_index=True, return_inverse=True)
    holds = np.zeros((len(first_rows), len(data.class_names)), bool)
    holds[subjects, data.classes] = True
    # A subject with several labels counts under its rarest one, which most needs to reach every fold.
    rarest = np.where(holds, holds.sum(axis=0), np.inf).argmin(axis=1)
    strata = np.zeros_like(rarest) if data.strata is None else data.strata[first_rows]
    dealt = np.lexsort((np.random.default_rng(seed).permutation(len(rarest)), strata, rarest))
    return (np.argsort(dealt) % count)[subjects]


def splits(data: TrainingSet, count: int, seed: int) -> Iterator[tuple[BoolArray, BoolArray]]:
    """For each fold, the rows to train on and the rows held out."""
    folds = subject_folds(data, count, seed)
    for fold in np.unique(folds):
        yield folds != fold, folds == fold

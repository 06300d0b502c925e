"""Linear discriminant analysis of many candidates, training sets and shrinkages in one pass.

A loop over scikit-learn's LDA takes about 30 times as long (benchmarks/feature_search.py).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
from scipy.linalg.lapack import dposv

from ....core.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class FoldDesign:
    """Which rows train each fit, and which fit then scores each row.

    Rows are sorted by fold, then class. A round is one whole search, and round 0 makes the model. Round k hides
    fold k - 1 from its fits and its fitness, and so shows what the method is worth on subjects that it never saw.
    """

    classes: IntArray
    folds: IntArray
    weights: FloatArray  # of each row within its class
    priors: FloatArray
    trains_on: BoolArray  # (fits, folds)
    scored_by: IntArray  # (rounds, folds)

    def whole(self) -> "FoldDesign":
        """One fit to every row, scored on those same rows."""
        count = self.trains_on.shape[1]
        return replace(self, trains_on=np.ones((1, count), bool), scored_by=np.zeros((1, count), int))

    @cached_property
    def cell_bounds(self) -> IntArray:
        """Where the rows of each class in each fold begin, and where the last end."""
        cells = self.trains_on.shape[1] * len(self.priors)
        return np.searchsorted(self.folds * len(self.priors) + self.classes, np.arange(cells + 1))

    @cached_property
    def cell_shares(self) -> FloatArray:
        """(fits, folds, classes): the factor that makes the weights of a class sum to 1 in a fit."""
        totals = np.zeros((self.trains_on.shape[1], len(self.priors)))
        np.add.at(totals, (self.folds, self.classes), self.weights)
        trained = (self.trains_on @ totals)[:, None]
        return np.asarray(self.trains_on[:, :, None] / np.where(trained > 0, trained, np.inf))

    @cached_property
    def mean_shares(self) -> FloatArray:
        """(fits * classes, rows): each row's weight in each fit's class means."""
        own = self.classes == np.arange(len(self.priors))[:, None]
        shares = self.cell_shares[:, self.folds, self.classes] * self.weights
        return np.asarray(shares[:, None] * own).reshape(-1, len(self.classes))

    def fitness_weights(self) -> FloatArray:
        """(rounds, classes, rows): each row's weight in a round's fitness, under its class. A round sums to 1."""
        hidden = self.folds == np.arange(len(self.scored_by))[:, None] - 1
        # A row cannot judge a fit that never met its class.
        met = self.cell_shares.sum(axis=1)[self.scored_by[:, self.folds], self.classes] > 0
        return class_shares(self.classes, self.weights * (met & ~hidden), self.priors)


def cross_validation(classes: IntArray, folds: IntArray, weights: FloatArray, nested: bool) -> FoldDesign:
    """Each row is scored by a fit that left out its fold. Every class counts alike, however rare."""
    count, class_count = int(folds.max()) + 1, int(classes.max()) + 1
    left_out = [{fold} for fold in range(count)]
    scored_by = [list(range(count))]
    if nested:
        left_out += [set(pair) for pair in combinations(range(count), 2)]
        scored_by += [[left_out.index({hidden, fold}) for fold in range(count)] for hidden in range(count)]
    trains_on = np.array([[fold not in absent for fold in range(count)] for absent in left_out])
    return FoldDesign(classes, folds, weights, np.full(class_count, 1 / class_count), trains_on, np.array(scored_by))


def resubstitution(classes: IntArray, folds: IntArray) -> FoldDesign:
    """The paper's design: every row counts alike, and a round has one fit, judged on the rows that trained it."""
    count, rows = int(folds.max()) + 1, len(classes)
    rounds = np.arange(count + 1)[:, None]
    trains_on = rounds - 1 != np.arange(count)
    priors = np.bincount(classes) / rows
    return FoldDesign(classes, folds, np.ones(rows), priors, trains_on, rounds.repeat(count, axis=1))


def class_shares(classes: IntArray, weights: FloatArray, priors: FloatArray) -> FloatArray:
    """(..., classes, rows): weights (..., rows) filed under their class, and scaled so that it sums to its prior."""
    filed = weights[..., None, :] * (classes == np.arange(len(priors))[:, None])
    shares = priors[:, None] * filed / np.maximum(filed.sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray(shares / np.maximum(shares.sum(axis=(-2, -1), keepdims=True), 1e-300))


def fit_discriminants(terms: FloatArray, design: FoldDesign, shrinkages: FloatArray) -> tuple[FloatArray, FloatArray]:
    """d = x' S^-1 m - m' S^-1 m / 2 + ln prior, for terms (candidates, terms, rows).

    Gives slopes (candidates, fits, shrinkages, classes, terms), and offsets with the same leading axes.
    """
    centre = terms.mean(axis=-1, keepdims=True)
    means, scatter = _class_moments(terms - centre, design)
    size = terms.shape[1]
    # The floor keeps terms that never vary solvable: their slopes come out as zero.
    level = np.maximum(np.trace(scatter, axis1=-2, axis2=-1) / size, 1e-6)
    shrunk = scatter[:, :, None] * (1 - shrinkages)[:, None, None]
    shrunk.reshape(*shrunk.shape[:3], -1)[..., :: size + 1] += (level[..., None] * shrinkages)[..., None]
    means = (means + centre.mT[:, None])[:, :, None]
    slopes = means.repeat(len(shrinkages), axis=2)
    # Cholesky's method, in place, takes half the time of NumPy's solver. It fails only on a covariance that is nothing
    # but rounding, and then leaves the means as the slopes, which is the rule of the nearest mean.
    for matrix, sides in zip(shrunk.reshape(-1, size, size).mT, slopes.reshape(-1, *means.shape[-2:]).mT, strict=True):
        dposv(matrix, sides, lower=True, overwrite_a=True, overwrite_b=True)
    return slopes, np.log(design.priors) - (slopes * means).sum(axis=-1) / 2


def score_rows(terms: FloatArray, design: FoldDesign, shrinkages: FloatArray) -> FloatArray:
    """(candidates, rounds, shrinkages, classes, rows): each row's discriminants, from the fit that scores it."""
    slopes, offsets = fit_discriminants(terms, design, shrinkages)
    count, size, rows = terms.shape
    values = np.empty((count, len(design.scored_by), len(shrinkages), len(design.priors), rows))
    flat = values.reshape(count, -1, rows)
    bounds = design.cell_bounds[:: len(design.priors)]
    for fits, (start, stop) in zip(design.scored_by.T, pairwise(bounds), strict=True):
        linear = slopes[:, fits].reshape(count, -1, size) @ terms[..., start:stop]
        np.add(linear, offsets[:, fits].reshape(count, -1, 1), out=flat[..., start:stop])
    return values


def _class_moments(terms: FloatArray, design: FoldDesign) -> tuple[FloatArray, FloatArray]:
    """Each fit's class means and pooled covariance. A row is visited once, however many fits train on it."""
    count, size, _ = terms.shape
    bounds, shares = design.cell_bounds, design.cell_shares
    fits, folds, classes = shares.shape
    weighted = terms * design.weights
    products = np.empty((count, folds * classes, size, size))
    for cell, (start, stop) in enumerate(pairwise(bounds.tolist())):
        np.matmul(weighted[..., start:stop], terms[..., start:stop].mT, out=products[:, cell])
    means = (design.mean_shares @ terms.mT).reshape(count, fits, classes, size)
    scatter = (shares * design.priors).reshape(fits, -1) @ products.reshape(count, -1, size * size)
    scatter = scatter.reshape(count, fits, size, size)
    scatter -= (means.mT * design.priors) @ means
    return means, scatter

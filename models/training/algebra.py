"""Band means, small ridge regressions, and principal axes at a cost that grows only linearly with a large study.

scikit-learn's `randomized_svd` draws other random probes, so it would give other models.
"""

import numpy as np

from ...core.arrays import FloatArray, IntArray

_NEGLIGIBLE = 1e-12  # of the largest eigenvalue: what a Gram matrix loses to rounding
_PENALTIES = np.logspace(-7, -1, 7)  # as shares of the features' total variance


def principal_axes(rows: FloatArray, most: int) -> tuple[FloatArray, FloatArray]:
    """Sums of squares along the leading axes, largest first, and those axes as columns. Nothing is centred here."""
    sketch_size = most + 30
    if min(rows.shape) > max(2 * sketch_size, 200):
        # Halko, Martinsson and Tropp's randomised range finder, with one power iteration.
        probes = np.random.default_rng(0).standard_normal((rows.shape[1], sketch_size))
        basis = np.linalg.qr(rows @ (rows.T @ np.linalg.qr(rows @ probes).Q)).Q
        rows = basis.T @ rows
    wide = rows.shape[1] > len(rows)
    squares, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = np.flatnonzero(squares > _NEGLIGIBLE * squares.max(initial=0.0))[::-1][:most]
    squares, vectors = squares[kept], vectors[:, kept]
    return squares, rows.T @ (vectors / np.sqrt(squares)) if wide else vectors


def band_means(pixels: int, most: int) -> FloatArray:
    """Bands by pixels: weights that average runs of nearly equal length."""
    count = min(pixels, most)
    inside = np.arange(pixels) * count // pixels == np.arange(count)[:, None]
    weights: FloatArray = inside / inside.sum(axis=1, keepdims=True)
    return weights


def ridge_path(features: FloatArray, targets: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each penalty, the weights (features by targets) and the offsets."""
    mean = features.mean(axis=0)
    centred = features - mean
    squares, axes = np.linalg.eigh(centred.T @ centred)
    shrunk = squares + _PENALTIES[:, None] * max(squares.sum(), 1e-12 * np.square(features).sum(), 1e-30)
    weights = axes @ ((axes.T @ (centred.T @ targets)) / shrunk[..., None])
    return weights, targets.mean(axis=0) - mean @ weights


def held_out_ridge(features: FloatArray, targets: FloatArray, folds: IntArray) -> FloatArray:
    """Penalties by rows by targets. A lone fold has nothing else to learn from, and is fitted to itself."""
    held_out = np.zeros((len(_PENALTIES), *targets.shape))
    for fold in np.unique(folds):
        test = folds == fold
        train = test if test.all() else ~test
        weights, offsets = ridge_path(features[train], targets[train])
        held_out[:, test] = features[test] @ weights + offsets[:, None]
    return held_out

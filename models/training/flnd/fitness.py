"""How well discriminants or network outputs tell classes apart. Less is better.

`values` are (..., classes, rows), and `shares` of that shape hold each row's weight under its true class.
"""

import numpy as np

from ....core.arrays import FloatArray

_LEAST_SCATTER = 0.02  # of the total: a perfect split of a few subjects is not certainty
_LEAST_CONFIDENCE = 1e-3  # keeps the scale positive where a discriminant looks useless
_TINY = 1e-200


def log_loss(values: FloatArray, shares: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The log-loss of `scale * values` as log-likelihoods, and that scale.

    Shrinkage and overfitting both distort a discriminant's size, so it is judged at the size that fits its results.
    For Gaussian classes that is their gap over their scatter, which needs no iteration.
    """
    values = values - values.mean(axis=-2, keepdims=True)
    weights, class_weights = shares.sum(axis=-2), shares.sum(axis=-1)
    sums = values @ shares.mT
    gap = np.trace(sums, axis1=-2, axis2=-1)
    total = np.vecdot(np.square(values).sum(axis=-2), weights)
    between = np.vecdot(np.square(sums).sum(axis=-2), 1 / (class_weights + _TINY))
    scatter = (total * (1 + _LEAST_SCATTER) - between) / values.shape[-2]
    scale = np.maximum(gap / (scatter + _TINY), _LEAST_CONFIDENCE / np.sqrt(total + 1e-6))
    values *= scale[..., None, None]
    return np.vecdot(log_sum_exp(values), weights) - scale * gap, scale


def log_sum_exp(values: FloatArray) -> FloatArray:
    """Over the classes. It runs for every candidate, and SciPy's `logsumexp` takes five times as long."""
    top = values.max(axis=-2)
    return np.asarray(top + np.log(np.exp(values - top[..., None, :]).sum(axis=-2)))


def error_rate(values: FloatArray, shares: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The paper's measure, with a scale of 1. A tie is an error."""
    best = values == values.max(axis=-2, keepdims=True)
    right = np.vecdot((best * shares).sum(axis=-2), best.sum(axis=-2) == 1)
    return (1 - right).round(9), np.ones(right.shape)

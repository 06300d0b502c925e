"""Weighing the members of `auto` by their out-of-fold evidence. Every prior here weakens as subjects are added."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from ...core.arrays import BoolArray, FloatArray
from .calibration import LogLoss
from .training_set import TrainingSet

_PENALTY_TRUST = 1.0  # how sharply a member's better penalties are preferred; 1 weighs them by their likelihood
_MEMBER_TRUST = 0.1  # the same, for the weight that a member starts from
_WEIGHT_RIDGE = 0.3
_MIXING_RIDGE = 10.0


@dataclass(frozen=True, eq=False)
class Blend:
    shares: FloatArray  # of each member, summing to 1
    weights: FloatArray  # members by penalties, never negative
    mixing: FloatArray  # classes by classes. Regression on indicators hides a class that lies between two others
    bias: FloatArray

    def evidence(self, of_members: FloatArray) -> FloatArray:
        return np.tensordot(self.weights, of_members, 2) @ self.mixing + self.bias


class Stack:
    """`held_out` is members by penalties by rows by classes."""

    def __init__(self, held_out: FloatArray, data: TrainingSet) -> None:
        self._loss = LogLoss(data)
        slopes, losses = map(np.array, zip(*map(self._loss.best_slopes, held_out), strict=True))
        shares = _softmin(losses, _PENALTY_TRUST * self._loss.subjects)
        self._penalty_weights = shares * slopes
        self._losses = (shares * losses).sum(axis=1)
        self._evidence = np.einsum("mp,mprc->mrc", self._penalty_weights, held_out)

    def member_weights(self, allowed: BoolArray) -> FloatArray:
        """The non-negative weights with the least log-loss. A member that does well alone is penalised less."""
        evidence = self._evidence[allowed]
        prior_scale = np.sqrt(_softmin(self._losses[allowed], _MEMBER_TRUST * self._loss.subjects))

        def objective(scaled: FloatArray) -> tuple[float, FloatArray]:
            loss, gradient = self._loss(np.tensordot(scaled * prior_scale, evidence, 1))
            return loss, np.tensordot(evidence, gradient, 2) * prior_scale

        weights = np.zeros(allowed.size)
        weights[allowed] = prior_scale * _minimise_with_ridge(
            objective, prior_scale, _WEIGHT_RIDGE / self._loss.subjects, lowest=0.0
        )
        return weights

    def blend(self, allowed: BoolArray) -> Blend:
        weights = self.member_weights(allowed)
        if not weights.any():  # no member helps, but the model must still give a best guess
            weights = 1e-3 * allowed / allowed.sum()
        evidence = np.tensordot(weights, self._evidence, 1)
        terms = np.column_stack([evidence, np.ones(len(evidence))])
        unchanged = np.eye(terms.shape[1], evidence.shape[1])

        def objective(change: FloatArray) -> tuple[float, FloatArray]:
            loss, gradient = self._loss(terms @ (unchanged + change.reshape(unchanged.shape)))
            return loss, (terms.T @ gradient).ravel()

        change = _minimise_with_ridge(objective, np.zeros(unchanged.size), _MIXING_RIDGE / self._loss.subjects)
        final = unchanged + change.reshape(unchanged.shape)
        return Blend(weights / weights.sum(), weights[:, None] * self._penalty_weights, final[:-1], final[-1])


def _softmin(losses: FloatArray, sharpness: float) -> FloatArray:
    """Shares that sum to 1 along the last axis, and are largest where the loss is least."""
    return np.asarray(softmax(-sharpness * (losses - losses.min(axis=-1, keepdims=True)), axis=-1))


def _minimise_with_ridge(
    objective: Callable[[FloatArray], tuple[float, FloatArray]],
    start: FloatArray,
    ridge: float,
    lowest: float | None = None,
) -> FloatArray:
    def penalised(point: FloatArray) -> tuple[float, FloatArray]:
        loss, gradient = objective(point)
        return loss + ridge / 2 * float(point @ point), gradient + ridge * point

    bounds = [(lowest, None)] * start.size
    found: FloatArray = minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return found

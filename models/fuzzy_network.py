"""The head of `flnd`: discriminants, rescaled to truth values, into a layer of fuzzy ANDs and an OR for each class."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..core.arrays import FloatArray, StoredFloat64, StoredInt32
from ..core.value import Value

# `range` is the paper's: discriminants arrive scaled by their least and greatest in training, and are clipped.
# `rival` gives a set's favourite class 1, and each other class its odds against the favourite.
Rescaling = Literal["range", "rival"]

_LONGEST_ODDS = 30.0  # as a logarithm
_LEAST_OUTPUT = 1e-300
_JUST_BELOW_ONE = 1 - 1e-15
_LARGEST_WEIGHT = 1e100


def truth_values(discriminants: FloatArray, rescaling: Rescaling) -> FloatArray:
    """From (sets, classes, rows) to (sets * classes, rows), within [0, 1]."""
    if rescaling == "range":
        truths = np.minimum(np.maximum(discriminants, 0), 1)
    else:
        truths = np.exp(np.maximum(discriminants - np.maximum.reduce(discriminants, 1, keepdims=True), -_LONGEST_ODDS))
    sets, classes, rows = truths.shape
    return truths.reshape(sets * classes, rows)


def network_outputs(truths: FloatArray, and_weights: FloatArray, or_weights: FloatArray) -> FloatArray:
    """(..., classes, rows), for truths (inputs, rows) and any number of networks at once.

    AND(x; w) = prod(w + x - w x) with w (..., ANDs, inputs). OR(z; v) = 1 - prod(1 - v z) with v (..., classes, ANDs).
    """
    softened = and_weights[..., None] * (1 - truths)
    softened += truths
    weighted_ands = or_weights[..., None] * np.multiply.reduce(softened, -2)[..., None, :, :]
    # In logarithms, since 1 - v z would round the faint outputs of a product of many sets to nothing.
    outputs: FloatArray = -np.expm1(np.add.reduce(np.log1p(weighted_ands * -_JUST_BELOW_ONE), -2))
    return outputs


def log_outputs(truths: FloatArray, and_weights: FloatArray, or_weights: FloatArray) -> FloatArray:
    return np.asarray(np.log(network_outputs(truths, and_weights, or_weights) + _LEAST_OUTPUT))


class FuzzyNetwork(Value):
    kind: Literal["fuzzy"] = "fuzzy"
    factors: StoredInt32  # two rows of indices: the readings whose products follow the readings, as further terms
    slopes: StoredFloat64  # sets * classes, by terms
    offsets: StoredFloat64  # sets by classes
    rescaling: Rescaling
    and_weights: StoredFloat64  # ANDs by sets * classes: 0 needs an input, 1 ignores it
    or_weights: StoredFloat64  # classes by ANDs: 1 takes an AND in full, 0 ignores it
    sharpness: float = Field(gt=0, le=_LARGEST_WEIGHT)  # turns the logarithm of an output into a log-likelihood

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        arrays = (self.factors, self.slopes, self.offsets, self.and_weights, self.or_weights)
        if any(array.ndim != 2 for array in arrays) or len(self.factors) != 2:
            raise ValueError("the network's weights must be matrices")
        if len(self.slopes) != self.offsets.size or self.inputs < 1 or not self.offsets.size:
            raise ValueError("the discriminants' slopes and offsets differ in shape")
        if ((self.factors < 0) | (self.factors >= self.inputs)).any():
            raise ValueError("a product uses readings that the model lacks")
        ands = len(self.and_weights)
        if self.and_weights.shape != (ands, self.offsets.size) or self.or_weights.shape != (self.classes, ands):
            raise ValueError("the AND and OR weights do not fit the discriminants")
        if any(((weights < 0) | (weights > 1)).any() for weights in (self.and_weights, self.or_weights)):
            raise ValueError("AND and OR weights must lie between 0 and 1")
        if max(np.abs(self.slopes).max(), np.abs(self.offsets).max()) > _LARGEST_WEIGHT:
            raise ValueError("the discriminants are too large to compute")
        return self

    @property
    def inputs(self) -> int:
        return int(self.slopes.shape[1] - self.factors.shape[1])

    @property
    def classes(self) -> int:
        return int(self.offsets.shape[1])

    @cached_property
    def _columns(self) -> tuple[FloatArray, FloatArray]:
        """The offsets as one column, and the matrix that adds the sets' discriminants up into evidence."""
        return self.offsets.reshape(-1, 1), self.sharpness * np.tile(np.eye(self.classes), len(self.offsets))

    def judge(self, readings: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The evidence is the sum of the sets' discriminants: the plain AND's log-likelihood, before any clipping."""
        terms = readings[:, None] if readings.ndim == 1 else readings.T
        if self.factors.size:
            pairs = terms.take(self.factors, axis=0)
            terms = np.concatenate([terms, pairs[0] * pairs[1]])
        offsets, summing = self._columns
        discriminants = self.slopes.dot(terms) + offsets
        truths = truth_values(discriminants.reshape(*self.offsets.shape, terms.shape[1]), self.rescaling)
        logs = self.sharpness * log_outputs(truths, self.and_weights, self.or_weights)
        evidence = summing.dot(discriminants)
        return (evidence[:, 0], logs[:, 0]) if readings.ndim == 1 else (evidence.T, logs.T)

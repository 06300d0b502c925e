"""Refitting the kept sets on every row, and folding them and the network into rows of weights and a head."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from ....core.arrays import FloatArray, IntArray
from ...fuzzy_network import FuzzyNetwork, Rescaling
from ..fit import LinearMap
from .discriminants import FoldDesign, fit_discriminants
from .network import NetworkWeights
from .rounds import Round
from .search import KeptSet


@dataclass(frozen=True, eq=False)
class _RefittedSet:
    """One set's readings, and its discriminants in terms of those and their products."""

    rows: LinearMap
    factors: IntArray
    linear: FloatArray
    products: FloatArray
    offsets: FloatArray


def assemble(
    final: Round, design: FoldDesign, rescaling: Rescaling, sharpness: float, present: FloatArray
) -> tuple[tuple[LinearMap, ...], FuzzyNetwork]:
    """`present` (all classes, trained classes) is 1 where the two are the same class."""
    refits = [
        _refit(kept, design.whole(), gain, shift)
        for kept, gain, shift in zip(final.sets, final.gains, final.shifts, strict=True)
    ]
    # Rows that share a view are read as one matrix if they are neighbours, which saves time on every live frame.
    order = sorted(range(len(refits)), key=lambda index: refits[index].rows.view)
    sizes = np.array([len(refit.rows.offsets) for refit in refits])
    firsts = (np.cumsum(sizes[order]) - sizes[order])[np.argsort(order)]
    mix = fill_absent_classes(present)
    linear = np.split(block_diag(*(mix @ refit.linear for refit in refits)), np.cumsum(sizes)[:-1], axis=1)
    slopes = np.hstack([*(linear[index] for index in order), block_diag(*(mix @ refit.products for refit in refits))])
    weights = _weights_for_all_classes(final.weights, present)
    head = FuzzyNetwork(
        factors=np.hstack([refit.factors + first for refit, first in zip(refits, firsts, strict=True)]),
        slopes=slopes,
        offsets=np.array([mix @ refit.offsets for refit in refits]),
        rescaling=rescaling,
        and_weights=weights.ands,
        or_weights=weights.ors,
        sharpness=sharpness,
    )
    return tuple(refits[index].rows for index in order), head


def fill_absent_classes(present: FloatArray) -> FloatArray:
    """The matrix from trained classes to all classes. One without rows gets the others' mean, so it never wins."""
    return np.where(present.any(axis=1, keepdims=True), present, 1 / present.shape[1])


def _weights_for_all_classes(weights: NetworkWeights, present: FloatArray) -> NetworkWeights:
    """Add the classes that have no training rows: every AND ignores them, and their ORs have zero weights."""
    needs = (1 - weights.ands).reshape(len(weights.ands), -1, present.shape[1]) @ present.T
    return NetworkWeights(1 - needs.reshape(len(needs), -1), present @ weights.ors)


def _refit(kept: KeptSet, whole: FoldDesign, gain: float, shift: float) -> _RefittedSet:
    candidate, terms = kept.candidate, kept.candidate.terms()
    fitted = fit_discriminants(terms.values[None], whole, np.array([kept.shrinkage]))
    slopes, offsets = (part[0, 0, 0] for part in fitted)
    slopes, offsets = gain * (slopes if terms.basis is None else slopes @ terms.basis), gain * offsets + shift
    classes, bins = len(offsets), len(terms.starts)
    linear = np.zeros((classes, bins))
    linear[:, terms.linear] = slopes[:, : terms.linear.size]
    if candidate.combination == "plain":
        # The bins need not be read one by one. Read each class's lead over the first, which loses least to rounding.
        readings, mix = np.vstack([linear[:1], linear[1:] - linear[0]]), np.eye(classes)
        mix[:, 0] = 1
        first = 0 if candidate.literal else 1  # only the paper's rescaling uses the part common to all classes
        readings, linear = readings[first:], mix[:, first:]
    else:
        readings = np.eye(bins)
    spectra = candidate.spectra
    weights = np.zeros((len(readings), spectra.axis.size))
    for start, stop, column in zip(terms.starts, terms.stops, (readings * terms.gains).T, strict=True):
        weights[:, start:stop] += column[:, None] / (stop - start)
    origins = np.zeros(len(weights)) if candidate.literal else weights @ spectra.mean
    rows = LinearMap(spectra.preprocessing, weights, -origins)
    return _RefittedSet(rows, terms.factors, linear, slopes[:, terms.linear.size :], offsets)

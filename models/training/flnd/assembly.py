"""Refitting the kept sets on every row, and folding them and the network into rows of weights and a head."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from ....core.arrays import FloatArray, IntArray
from ...fuzzy_network import FuzzyNetwork, Rescaling
from ..fit import Rows
from .discriminants import Design, fit_discriminants
from .network import Weights
from .rounds import Round
from .search import KeptSet


@dataclass(frozen=True, eq=False)
class _Block:
    """One set's readings, and its discriminants in terms of those and their products."""

    rows: Rows
    factors: IntArray
    linear: FloatArray
    products: FloatArray
    offsets: FloatArray


def assemble(
    final: Round, design: Design, rescaling: Rescaling, sharpness: float, present: FloatArray
) -> tuple[tuple[Rows, ...], FuzzyNetwork]:
    """`present` (all classes, trained classes) is 1 where the two are the same class."""
    blocks = [
        _block(kept, design.whole(), gain, shift)
        for kept, gain, shift in zip(final.sets, final.gains, final.shifts, strict=True)
    ]
    # Rows that share a view are read as one matrix if they are neighbours, which saves time on every live frame.
    order = sorted(range(len(blocks)), key=lambda index: blocks[index].rows.view)
    sizes = np.array([len(block.rows.offsets) for block in blocks])
    firsts = (np.cumsum(sizes[order]) - sizes[order])[np.argsort(order)]
    mix = with_absent(present)
    linear = np.split(block_diag(*(mix @ block.linear for block in blocks)), np.cumsum(sizes)[:-1], axis=1)
    slopes = np.hstack([*(linear[index] for index in order), block_diag(*(mix @ block.products for block in blocks))])
    weights = widened(final.weights, present)
    head = FuzzyNetwork(
        factors=np.hstack([block.factors + first for block, first in zip(blocks, firsts, strict=True)]),
        slopes=slopes,
        offsets=np.array([mix @ block.offsets for block in blocks]),
        rescaling=rescaling,
        and_weights=weights.ands,
        or_weights=weights.ors,
        sharpness=sharpness,
    )
    return tuple(blocks[index].rows for index in order), head


def with_absent(present: FloatArray) -> FloatArray:
    """A class without rows takes the mean of the others' discriminants, and so is never a set's favourite."""
    return np.where(present.any(axis=1, keepdims=True), present, 1 / present.shape[1])


def widened(weights: Weights, present: FloatArray) -> Weights:
    """No AND needs a class without rows, and its OR hears nothing."""
    needs = (1 - weights.ands).reshape(len(weights.ands), -1, present.shape[1]) @ present.T
    return Weights(1 - needs.reshape(len(needs), -1), present @ weights.ors)


def _block(kept: KeptSet, whole: Design, gain: float, shift: float) -> _Block:
    candidate, terms = kept.candidate, kept.candidate.terms()
    slopes, offsets = (
        part[0, 0, 0] for part in fit_discriminants(terms.values[None], whole, np.array([kept.shrinkage]))
    )
    slopes, offsets = gain * (slopes if terms.basis is None else slopes @ terms.basis), gain * offsets + shift
    classes, bins = len(offsets), len(terms.starts)
    linear = np.zeros((classes, bins))
    linear[:, terms.linear] = slopes[:, : terms.linear.size]
    if candidate.combination == "plain":
        # The bins need not be read one by one. Read each class's lead over the first, which loses least to rounding.
        readings, mix = np.vstack([linear[:1], linear[1:] - linear[0]]), np.eye(classes)
        mix[:, 0] = 1
        first = 0 if candidate.literal else 1  # only the paper's rescaling heeds what the classes have in common
        readings, linear = readings[first:], mix[:, first:]
    else:
        readings = np.eye(bins)
    spectra = candidate.spectra
    weights = np.zeros((len(readings), spectra.axis.size))
    for start, stop, column in zip(terms.starts, terms.stops, (readings * terms.gains).T, strict=True):
        weights[:, start:stop] += column[:, None] / (stop - start)
    origins = np.zeros(len(weights)) if candidate.literal else weights @ spectra.mean
    rows = Rows(spectra.preprocessing, weights, -origins)
    return _Block(rows, terms.factors, linear, slopes[:, terms.linear.size :], offsets)

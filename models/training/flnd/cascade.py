"""The default FLND: sets chosen by cross-validation, and a network that grows while its held-out loss falls."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.errors import UserError
from ...fuzzy_network import log_outputs, truth_values
from ..calibration import calibration_slope
from ..training_set import TrainingSet
from .candidates import PreprocessedSpectra, candidates
from .discriminants import FoldDesign, class_shares
from .fitness import log_loss, log_sum_exp
from .genetic import Evolution
from .network import NetworkWeights, grown_network, plain_network
from .options import FlndOptions
from .rounds import Round, held_out, rescaled
from .search import KeptSet, best_sets, score_candidates

SHRINKAGES = np.array([1e-4, 2e-3, 0.03, 0.2, 0.7])
_SETS = 10
_DRAWS = (200, 700)  # one for every three pixels, within these bounds
_SOFTNESS = 0.2  # of each set's log-odds, so that several sets must object before an AND falls near 0
_MOST_EXTRA_ANDS = 6
_PATIENCE = 2  # steps of growth without a gain
_BREEDING_ROWS = 400
_POPULATION, _GENERATIONS, _BREEDING_WORK = 32, (6, 25), 4e7


def cascade_rounds(
    views: Sequence[PreprocessedSpectra],
    data: TrainingSet,
    design: FoldDesign,
    options: FlndOptions,
    rng: np.random.Generator,
) -> list[Round]:
    classes = len(design.priors)
    if options.ands is not None and options.ands < classes:
        raise UserError(f"FLND needs an AND for each of the {classes} classes. Ask for more, or leave it to the data.")
    count, draws = options.sets or _SETS, options.draws or int(np.clip(views[0].axis.size // 3, *_DRAWS))
    scored = score_candidates(candidates(views, draws, rng), design, SHRINKAGES, log_loss)
    # Squares and products cannot be folded into one row of weights, so each such set slows every live frame.
    found = best_sets(scored, SHRINKAGES, count, quadratic=(count + 1) // 2)
    round_shares = design.fitness_weights()
    rounds = [
        _plain_round(sets if options.sets else _worthwhile(sets, classes), shares)
        for sets, shares in zip(found, round_shares, strict=True)
    ]
    grown = partial(_grown_round, data=data, options=options, rng=rng)
    best, chosen = rounds[1:], classes - 1
    nested = best
    for ands in range(classes, (options.ands or classes + _MOST_EXTRA_ANDS) + 1):
        nested = [grown(each, shares, ands) for each, shares in zip(nested, round_shares[1:], strict=True)]
        if options.ands or _improves(nested, best, design.folds, data):
            best, chosen = nested, ands
        elif ands - chosen >= _PATIENCE:
            break
    final = rounds[0]
    for ands in range(classes, chosen + 1):
        final = grown(final, round_shares[0], ands)
    return [final if options.ands else replace(final, weights=final.weights.pruned()), *best]


def _worthwhile(sets: list[KeptSet], classes: int) -> list[KeptSet]:
    """The sets whose loss improves on guessing by at least half as much as that of the best set."""
    bar = max(sets[0].loss, (sets[0].loss + np.log(classes)) / 2)
    return [kept for kept in sets if kept.loss <= bar]


def _plain_round(sets: list[KeptSet], shares: FloatArray) -> Round:
    gains, shifts = _SOFTNESS * np.array([kept.scale for kept in sets]), np.zeros(len(sets))
    truths = truth_values(rescaled(sets, gains, shifts), "rival")
    weights = plain_network(len(sets), len(shares))
    return Round(sets, gains, shifts, truths, weights, _sharpness(truths, weights, shares))


def _sharpness(truths: FloatArray, weights: NetworkWeights, shares: FloatArray) -> float:
    return float(log_loss(log_outputs(truths, weights.ands, weights.ors), shares)[1])


def _grown_round(
    start: Round, shares: FloatArray, ands: int, data: TrainingSet, options: FlndOptions, rng: np.random.Generator
) -> Round:
    classes = len(shares)
    per_class = math.ceil(_BREEDING_ROWS / classes)
    rows = np.concatenate([rng.permutation(np.flatnonzero(own))[:per_class] for own in shares])
    if not rows.size:
        return start
    sampled = class_shares(data.classes[rows], shares.sum(axis=0)[rows], np.full(classes, 1 / classes))
    genes = ands * (len(start.truths) + classes)
    generations = int(np.clip(_BREEDING_WORK / (_POPULATION * genes * rows.size), *_GENERATIONS))
    evolution = Evolution(_POPULATION, generations, crossover=0.5, mutation=1.5 / genes).overridden(options)
    subjects = np.unique(data.units[shares.any(axis=0)]).size
    weights = grown_network(start.weights, ands, start.truths.take(rows, axis=1), sampled, subjects, evolution, rng)
    return replace(start, weights=weights, sharpness=_sharpness(start.truths, weights, shares))


def _improves(challenger: list[Round], holder: list[Round], folds: IntArray, data: TrainingSet) -> bool:
    """Whether the log-loss of unseen subjects falls by more than its standard error."""
    gains = np.bincount(data.units, _row_losses(holder, folds, data) - _row_losses(challenger, folds, data))
    return bool(gains.mean() > 1e-4 + gains.std() / np.sqrt(len(gains)))


def _row_losses(nested: list[Round], folds: IntArray, data: TrainingSet) -> FloatArray:
    logs = held_out([each.log_likelihoods() for each in nested], folds)
    logs *= calibration_slope(logs, data)
    return np.asarray(data.balanced_weights * (log_sum_exp(logs.T) - logs[np.arange(len(data)), data.classes]))

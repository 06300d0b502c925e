"""Stochastic feature selection: rate every candidate by LDA, in batches, and keep the best."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ....core.arrays import FloatArray
from .candidates import Candidate
from .discriminants import FoldDesign, score_rows

Fitness = Callable[[FloatArray, FloatArray], tuple[FloatArray, FloatArray]]

_BATCH_NUMBERS = 200_000  # in a batch's largest array, so that it stays in the processor's cache


@dataclass(frozen=True, eq=False)
class ScoredCandidates:
    """A batch of candidates with the same number of terms. Arrays start with candidates, rounds, shrinkages."""

    candidates: list[Candidate]
    discriminants: FloatArray
    losses: FloatArray
    scales: FloatArray


@dataclass(frozen=True, eq=False)
class KeptSet:
    candidate: Candidate
    shrinkage: float
    loss: float
    scale: float  # that makes log-likelihoods of its discriminants
    discriminants: FloatArray  # classes by rows, as its round scored them


def score_candidates(
    candidates: Iterable[Candidate], design: FoldDesign, shrinkages: FloatArray, fitness: Fitness
) -> Iterator[ScoredCandidates]:
    shares = design.fitness_weights()[:, None]
    for batch, terms in _batches(candidates, design, len(shrinkages)):
        discriminants = score_rows(terms, design, shrinkages)
        yield ScoredCandidates(batch, discriminants, *fitness(discriminants, shares))


def best_sets(
    scored: Iterable[ScoredCandidates], shrinkages: FloatArray, count: int, quadratic: int
) -> list[list[KeptSet]]:
    """For each round, the `count` best sets in order, at most `quadratic` of them with squares or products."""
    rounds: defaultdict[int, list[KeptSet]] = defaultdict(list)
    for batch in scored:
        choices, losses = batch.losses.argmin(axis=-1), batch.losses.min(axis=-1)
        for index in range(losses.shape[1]):
            kept = rounds[index]
            bar = kept[-1].loss if len(kept) == count else np.inf
            for place in np.flatnonzero(losses[:, index] <= bar):
                at = (place, index, choices[place, index])
                loss, scale, shrinkage = float(batch.losses[at]), float(batch.scales[at]), float(shrinkages[at[2]])
                values = batch.discriminants[at].copy()
                kept.append(KeptSet(batch.candidates[place], shrinkage, loss, scale, values))
            rounds[index] = _shortlist(kept, count, quadratic)
    return list(rounds.values())


def _shortlist(sets: list[KeptSet], count: int, quadratic: int) -> list[KeptSet]:
    """Of two that do equally well, the one with fewer terms goes first."""
    ranked = sorted(sets, key=lambda kept: (kept.loss, kept.candidate.size))
    surplus = [kept for kept in ranked if kept.candidate.combination != "plain"][quadratic:]
    return [kept for kept in ranked if kept not in surplus][:count]


def _batches(
    candidates: Iterable[Candidate], design: FoldDesign, shrinkages: int
) -> Iterator[tuple[list[Candidate], FloatArray]]:
    fits, folds = design.trains_on.shape
    classes, rows = len(design.priors), len(design.classes)
    matrices = max(fits * shrinkages, folds * classes)
    scores = len(design.scored_by) * shrinkages * classes * rows
    waiting: defaultdict[int, dict[Candidate, FloatArray]] = defaultdict(dict)
    for candidate in candidates:
        values = candidate.terms().values
        size = len(values)
        waiting[size][candidate] = values
        if (len(waiting[size]) + 1) * max(matrices * size * size, scores, values.size * 4) > _BATCH_NUMBERS:
            full = waiting.pop(size)
            yield list(full), np.array(list(full.values()))
    for rest in waiting.values():
        yield list(rest), np.array(list(rest.values()))

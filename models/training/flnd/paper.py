"""FLND as published: narrow regions, plain LDA, and accuracy on the design rows as the fitness of both searches."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

import numpy as np

from ....core.arrays import FloatArray
from ...fuzzy_network import log_outputs, truth_values
from .candidates import Candidate, PreprocessedSpectra, paper_candidates
from .discriminants import FoldDesign
from .fitness import error_rate
from .genetic import Evolution
from .network import paper_network
from .options import FlndOptions
from .rounds import Round, rescaled
from .search import KeptSet, ScoredCandidates, best_sets, score_candidates

# Products soon outnumber the rows. This trace of shrinkage lets a singular covariance be solved.
SHRINKAGES = np.array([1e-9])
_DRAWS, _SETS, _ANDS = 10_000, 5, 10
_EVOLUTION = Evolution(population=1200, generations=50, crossover=0.10, mutation=0.008)
_CALIBRATION_SAVING = 8  # rounds that only calibrate probabilities breed a population this many times smaller


def paper_rounds(
    spectra: PreprocessedSpectra, design: FoldDesign, options: FlndOptions, rng: np.random.Generator
) -> list[Round]:
    count, evolution = options.sets or _SETS, _EVOLUTION.overridden(options)
    scored = _smallest_first(paper_candidates(spectra, options.draws or _DRAWS, rng), design, count)
    found = best_sets(scored, SHRINKAGES, count, quadratic=count)
    cheaper = replace(evolution, population=max(2, evolution.population // _CALIBRATION_SAVING))
    return [
        paper_round(sets, shares, options.ands or _ANDS, cheaper if index else evolution, rng)
        for index, (sets, shares) in enumerate(zip(found, design.fitness_weights(), strict=True))
    ]


def _smallest_first(candidates: Iterable[Candidate], design: FoldDesign, count: int) -> Iterator[ScoredCandidates]:
    """Ties go to fewer terms, so the search stops once every round has `count` sets with no errors."""
    size, faultless = attrgetter("size"), np.zeros(len(design.scored_by), int)
    for _, alike in groupby(sorted(candidates, key=size), key=size):
        for batch in score_candidates(alike, design, SHRINKAGES, error_rate):
            faultless += (batch.losses == 0).sum(axis=(0, 2))
            yield batch
        if faultless.min() >= count:
            return


def paper_round(
    sets: list[KeptSet], shares: FloatArray, ands: int, evolution: Evolution, rng: np.random.Generator
) -> Round:
    """Rescale each set by its least and greatest discriminant on the design rows, and evolve a network on those."""
    rows = shares.any(axis=0)
    lows, highs = np.array([np.percentile(kept.discriminants[:, rows], [0, 100]) for kept in sets]).T
    gains = 1 / np.where(highs > lows, highs - lows, 1)
    truths = truth_values(rescaled(sets, gains, -lows * gains), "range")
    seen = np.ascontiguousarray(truths[:, rows])
    weights = paper_network(seen, shares[:, rows], ands, evolution, rng)
    # Accuracy does not fix the scale of the outputs, so scale each round to a median margin of 1.
    lead = float(np.median(np.ptp(log_outputs(seen, weights.ands, weights.ors), axis=0)))
    return Round(sets, gains, -lows * gains, truths, weights, 1 / max(lead, 1e-6))

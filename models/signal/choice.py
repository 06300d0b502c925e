"""Choosing a region and a leading setting, and how much those choices find by luck alone.

Shuffling labels cannot tell: 3 + 3 subjects have only ten different labellings. So the contrast between the classes is
turned in a random direction instead. This rotation test holds for normally distributed spectra of any covariance.
"""

import numpy as np
from scipy import special

from ...core.arrays import FloatArray
from ..cohort.units import group_means
from .balanced_sample import BalancedSample
from .statistics import ALPHA, StudentT

BATCHES, ROTATIONS_PER_BATCH = 20, 25
SMALLEST_TAIL, LARGEST_SOLVED_T = 1e-9, 200.0


def least_t(t: float, freedom: int, by_luck: float = 0.0) -> float:
    """The lower 95% limit of the true t (its noncentrality), or a lower one where a choice reaches `by_luck`."""
    if t <= by_luck:
        return 0.0
    tail = np.clip(special.stdtr(freedom, -by_luck), SMALLEST_TAIL, ALPHA / 2)
    # Far above its own noise, t is uncertain only through the spread. That also spares SciPy a slow search.
    near = min(t, LARGEST_SOLVED_T)
    return max(float(special.nctdtrinc(freedom, 1 - tail, near)), 0.0) * t / near


def fair_region(t: FloatArray) -> slice:
    """The largest peak of t averaged over the settings, cut at half the greatest height. It favours no setting."""
    pooled = t.mean(axis=0)
    side = np.sign(pooled) * (np.abs(pooled) >= np.abs(pooled).max() / 2)
    edges = np.concatenate([[0], np.flatnonzero(np.diff(side)) + 1, [side.size]])
    largest = np.add.reduceat(np.square(side * pooled), edges[:-1]).argmax()
    return slice(int(edges[largest]), int(edges[largest + 1]))


def t_by_luck(sample: BalancedSample, means: FloatArray, searched: bool, random: np.random.Generator) -> float:
    """The leading setting's mean |t| that classes with no difference exceed in only 5% of surveys.

    `means` is settings by places by pixels: all that were `searched`, or else only those of the named regions.
    """
    statistics, leading = [StudentT(own) for own in means], []
    for _ in range(BATCHES):
        contrasts = _random_contrasts(sample, random)
        rotated = [each.t(each.correlation(own)) for each, own in zip(statistics, contrasts, strict=True)]
        for t in np.stack(rotated, axis=1):
            region = fair_region(t) if searched else slice(None)
            leading.append(np.abs(t[:, region]).mean(axis=1).max())
    return float(np.quantile(leading, 1 - ALPHA))


def _random_contrasts(sample: BalancedSample, random: np.random.Generator) -> FloatArray:
    """Settings by rotations by places, each of length 1. A subject with both labels is contrasted only with itself."""
    shared, places = sample.subjects is not None, sample.classes.size
    subjects = np.arange(places) if sample.subjects is None else sample.subjects
    blocks = np.unique(np.where(np.bincount(subjects)[subjects] > 1, subjects, -1), return_inverse=True)[1]
    draws = random.normal(size=(places, ROTATIONS_PER_BATCH, 1 if shared else len(sample.settings)))
    draws -= group_means(blocks, draws)[blocks]
    draws /= np.linalg.norm(draws, axis=0)
    return np.broadcast_to(draws.T, (len(sample.settings), ROTATIONS_PER_BATCH, places))

"""95% intervals that count subjects, not scans, and do not shrink to a point when every guess is right."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from ...core.arrays import BoolArray, FloatArray, IntArray
from ..validation_figures import Estimate

TAIL = 0.025
Z = float(special.ndtri(1 - TAIL))


def proportion(right: BoolArray, subjects: IntArray) -> Estimate | None:
    """The proportion right, with Clopper and Pearson's exact interval.

    A subject's scans are not independent, so the interval uses an effective sample size. That is seldom a whole number,
    which SciPy's `binomtest` requires.
    """
    if not right.size:
        return None
    value, cases = float(right.mean()), float(np.unique(subjects).size)
    variance = float(np.square(np.bincount(subjects, right - value)).sum()) / right.size**2
    if variance > 1e-15:
        cases = min(value * (1 - value) / variance, right.size)  # Korn and Graubard's effective sample size
    hits, misses = value * cases, (1 - value) * cases
    return Estimate(
        value=value,
        low=special.betaincinv(hits, misses + 1, TAIL) if hits else 0.0,
        high=special.betaincinv(hits + 1, misses, 1 - TAIL) if misses else 1.0,
    )


def mean_of(parts: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates. Their margins on each side add in quadrature."""
    value = sum(part.value for part in parts) / len(parts)
    return Estimate(
        value=value,
        low=value - math.hypot(*(part.value - part.low for part in parts)) / len(parts),
        high=value + math.hypot(*(part.high - part.value for part in parts)) / len(parts),
    )


def area_under_roc(scores: FloatArray, marks: BoolArray, subjects: IntArray) -> Estimate:
    """The AUC, from the Mann-Whitney statistic, with Newcombe's score interval.

    The interval holds every true area that is within 1.96 of its own standard errors of the observed one.
    """
    others = np.sort(scores[~marks])
    beaten = np.searchsorted(others, scores[marks]) + np.searchsorted(others, scores[marks], "right")
    value = float(beaten.mean()) / 2 / others.size
    m, n = np.unique(subjects[marks]).size, np.unique(subjects[~marks]).size
    area = np.append(np.linspace(0, 1, 10_001), value)
    variance = area * (1 - area) * (1 + ((m + n) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))) / (m * n)
    near = area[(area - value) ** 2 <= Z**2 * variance]
    return Estimate(value=value, low=near.min(), high=near.max())


def balanced_lead(right: BoolArray, rival_right: BoolArray, classes: IntArray, subjects: IntArray) -> Estimate:
    """The difference between two balanced accuracies on the same scans."""
    sizes, differences = np.bincount(classes), right.astype(float) - rival_right
    by_class = np.bincount(classes, differences) / sizes
    influence = np.bincount(subjects, (differences - by_class[classes]) / sizes[classes] / sizes.size)
    count = np.unique(subjects).size
    # Methods that agreed on every subject might still have disagreed on the next.
    error = max(math.sqrt(np.square(influence).sum() * count / (count - 1)), 1 / count)
    value, margin = float(by_class.mean()), float(special.stdtrit(count - 1, 1 - TAIL)) * error
    return Estimate(value=value, low=max(value - margin, -1), high=min(value + margin, 1))

"""The ROC and calibration curves of a model's probabilities, decided or not, as points."""

from typing import Literal

import numpy as np

from ...core.value import Value
from ..validation_figures import Estimate
from .figures import roc_curve
from .intervals import proportion
from .predictions import Predictions

Counted = Literal["per_scan", "per_subject"]
SUBJECTS_PER_BIN, MOST_BINS = 10, 10


class RocCurve(Value):
    """One class against the rest. At each point, a probability at or above the threshold counts as that class."""

    counted: Counted
    label: str
    thresholds: tuple[float | None, ...]  # the first point, at which nothing counts, has none
    false_positive_rates: tuple[float, ...]
    true_positive_rates: tuple[float, ...]


class CalibrationPoint(Value):
    """Cases of similar probability, and how often what they foretold was so."""

    counted: Counted
    label: str | None  # whose probability it is. None is each case's best guess, with more than two classes
    cases: int
    predicted: float  # their mean probability
    observed: Estimate


def roc_curves(cases: Predictions, counted: Counted) -> list[RocCurve]:
    present, curves = np.unique(cases.classes).tolist(), []
    if len(present) < 2:
        return []
    for index in [_positive(cases)] if len(cases.class_names) == 2 else present:
        scores = cases.probabilities[:, index]
        false, true = roc_curve(scores, cases.classes == index)
        curves.append(
            RocCurve(
                counted=counted,
                label=cases.class_names[index],
                thresholds=(None, *np.unique(scores)[::-1].tolist()),
                false_positive_rates=false.tolist(),
                true_positive_rates=true.tolist(),
            )
        )
    return curves


def calibration_points(cases: Predictions, counted: Counted) -> list[CalibrationPoint]:
    """In bins of about as many cases."""
    if not cases.classes.size:
        return []
    label, foretold = None, cases.guesses
    if len(cases.class_names) == 2:
        label, foretold = cases.class_names[_positive(cases)], np.full_like(foretold, _positive(cases))
    predicted = cases.probabilities[np.arange(foretold.size), foretold]
    count = min(max(np.unique(cases.subjects).size // SUBJECTS_PER_BIN, 2), MOST_BINS)
    bins, points = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted), []
    for own in (bins == each for each in np.unique(bins)):
        observed = proportion((cases.classes == foretold)[own], cases.subjects[own])
        assert observed
        mean = predicted[own].mean()
        points.append(
            CalibrationPoint(counted=counted, label=label, cases=own.sum(), predicted=mean, observed=observed)
        )
    return points


def _positive(cases: Predictions) -> int:
    return cases.class_names.index(cases.positive) if cases.positive else 1

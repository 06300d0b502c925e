"""Balanced accuracy, sensitivity, specificity, the confusion matrix and the ROC curve.

The tests check these against sklearn.metrics, which is not used because loading it would nearly double the time that
`evaluate` takes.
"""

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ..validation_figures import Estimate, Figures, SettingFigures, Shares, VerdictShares
from .intervals import area_under_roc, mean_of, proportion
from .predictions import NO_GUESS, Judged, Predictions


def figures_of(predictions: Predictions) -> Figures:
    """A row with no guess counts as wrong."""
    names, classes, guesses = predictions.class_names, predictions.classes, predictions.guesses
    subjects, count = predictions.subjects, len(names)
    recalls = tuple(proportion(guesses[classes == each] == each, subjects[classes == each]) for each in range(count))
    known = [recall for recall in recalls if recall]
    sensitivity = specificity = None
    if predictions.positive is not None:
        positive = names.index(predictions.positive)
        sensitivity, others = recalls[positive], classes != positive
        specificity = proportion(~np.isin(guesses[others], (positive, NO_GUESS)), subjects[others])
    table = np.zeros((count, count + 1), int)
    np.add.at(table, (classes, guesses), 1)  # NO_GUESS is -1, so it is counted in the last column
    return Figures(
        cases=classes.size,
        balanced_accuracy=mean_of(known) if len(known) > 1 else None,
        sensitivity=sensitivity,
        specificity=specificity,
        auc=_mean_area(predictions) if len(known) > 1 and not table[:, -1].any() else None,
        recalls=recalls,
        confusion=table[:, :-1].tolist(),
        unanswered=table[:, -1].tolist(),
    )


def shares_of(predictions: Predictions) -> Shares:
    classes, given, correct = predictions.classes, predictions.given, predictions.guesses == predictions.classes
    right, wrong, undecided = (
        np.mean([marks[classes == each].mean() for each in np.unique(classes)])
        for marks in (given & correct, given & ~correct, ~given)
    )
    return Shares(right=right, wrong=wrong, undecided=undecided)


def verdict_shares(judged: Judged) -> VerdictShares:
    return VerdictShares(per_scan=shares_of(judged.scans), per_subject=shares_of(judged.visits))


def figures_by_setting(judged: Judged) -> tuple[SettingFigures, ...]:
    """Empty where there is only one."""
    scans = judged.scans_by_setting()
    if len(scans) == 1:
        return ()
    return tuple(
        SettingFigures(probe=probe, verdicts=shares_of(own), best_guesses=figures_of(own))
        for probe, own in scans.items()
    )


def balanced_accuracy(classes: IntArray, guesses: IntArray) -> float:
    """The mean recall. Tuning calls it for every setting, and scikit-learn's takes 60 times as long."""
    return float(np.mean([(guesses[classes == index] == index).mean() for index in np.unique(classes)]))


def roc_curve(scores: FloatArray, marks: BoolArray) -> tuple[FloatArray, FloatArray]:
    """The false and true positive rates at each threshold, from the highest down. `marks` are the positives."""
    levels, level = np.unique(-scores, return_inverse=True)
    false, true = (np.append(0, np.bincount(level[own], minlength=levels.size).cumsum()) for own in (~marks, marks))
    return false / false[-1], true / true[-1]


def _mean_area(predictions: Predictions) -> Estimate:
    present = np.unique(predictions.classes)
    areas = [
        area_under_roc(predictions.probabilities[:, index], predictions.classes == index, predictions.subjects)
        for index in (present[1:] if len(predictions.class_names) == 2 else present)
    ]
    value, low, high = np.mean([(area.value, area.low, area.high) for area in areas], axis=0)
    return Estimate(value=value, low=low, high=high)  # the areas share their subjects, so margins do not shrink

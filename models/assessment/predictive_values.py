"""How often a verdict would be true, among people of whom a stated share have the positive class."""

import numpy as np
from scipy import special

from ...core.arrays import BoolArray
from ...core.value import Value
from ..validation_figures import Estimate
from .intervals import proportion
from .predictions import Judged, Predictions


class PredictiveFigures(Value):
    """A value is None where no such verdict was given."""

    positive: Estimate | None  # the share of positive verdicts that are true
    negative: Estimate | None  # the share of the other verdicts whose subjects are not of the positive class
    undecided: float  # the share of such people who would get no verdict


class PredictiveValues(Value):
    prevalence: float
    per_scan: PredictiveFigures
    per_subject: PredictiveFigures


def predictive_values(judged: Judged, prevalence: float) -> PredictiveValues:
    """Needs cases of the positive class and of another. Several other classes keep the mix that the study has."""
    scans, visits = (_figures(cases, prevalence) for cases in (judged.scans, judged.visits))
    return PredictiveValues(prevalence=prevalence, per_scan=scans, per_subject=visits)


def _figures(cases: Predictions, prevalence: float) -> PredictiveFigures:
    assert cases.positive is not None
    index = cases.class_names.index(cases.positive)
    positives, called = cases.classes == index, cases.guesses == index

    def of_everyone(marks: BoolArray, positive: bool) -> Estimate:
        """Undecided cases stay in the count, since one class may be undecided more often than another."""
        own, weight = positives == positive, prevalence if positive else 1 - prevalence
        rate = proportion(marks[own], cases.subjects[own])
        assert rate
        return Estimate(value=weight * rate.value, low=weight * rate.low, high=weight * rate.high)

    said_positive, said_negative = cases.given & called, cases.given & ~called
    return PredictiveFigures(
        positive=true_share(of_everyone(said_positive, True), of_everyone(said_positive, False)),
        negative=true_share(of_everyone(said_negative, False), of_everyone(said_negative, True)),
        undecided=of_everyone(~cases.given, True).value + of_everyone(~cases.given, False).value,
    )


def true_share(true: Estimate, false: Estimate) -> Estimate | None:
    """true / (true + false), of independent estimates.

    The interval holds every share s at which (1 - s) true - s false could be 0, with the margins added in quadrature.
    Unlike an interval of the logit, it exists when no verdict was false.
    """
    if not true.value + false.value:
        return None
    value = true.value / (true.value + false.value)
    share = np.append(special.expit(np.linspace(-20, 20, 40_001)), value)
    difference = (1 - share) * true.value - share * false.value
    below = np.hypot((1 - share) * (true.value - true.low), share * (false.high - false.value))
    above = np.hypot((1 - share) * (true.high - true.value), share * (false.value - false.low))
    near = np.append(share[(difference <= below) & (-difference <= above)], value)
    return Estimate(value=value, low=near.min(), high=near.max())

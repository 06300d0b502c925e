"""How alike a model finds the same samples on two instruments, and what the difference means for its verdicts."""

import math
from statistics import NormalDist

import numpy as np

from ...core.arrays import FloatArray
from ..frozen import FrozenModel
from ..instrument_map import Agreement
from ..scoring import Scorer

# Two instruments differ by the errors of both, and the model was trained through the old one's. So the move adds none
# of that variance if they are equally good, and all of it if the old is perfect. Ten samples cannot tell which.
_NEW_SHARE = 0.5
_MOST_ADDED_ERROR = 0.2  # of the model's max_error


class Comparer:
    """Holds the samples as the old instrument saw them. Every spectrum is on the model's axis."""

    def __init__(self, model: FrozenModel, setting: int, old: FloatArray) -> None:
        self._scorer = Scorer(model, model.axis).at_setting(setting)
        self._old = self._scorer.score(old)
        self._spreads = np.array([feature.spread for feature in model.features])
        self._is_score = np.array([feature.kind == "score" for feature in model.features])
        self._features = self._old.features / self._spreads

    @property
    def score_range(self) -> float:
        """The standard deviation of the samples' scores, in spreads."""
        return float(np.sqrt(self._features[:, self._is_score].var(axis=0, ddof=1).mean()))

    def added_unlikeness(self, moved: FloatArray) -> float:
        """What the move usually adds to its square. No more than the limit itself is ever allowed for."""
        scores, before = self._scorer.score(moved), self._old.unlikeness
        added = np.where(
            before <= 1, scores.unlikeness**2 - before**2, _NEW_SHARE * scores.unlikeness_beside(self._old) ** 2
        )
        return float(np.clip(np.median(added), 0, 1))

    def agreement(self, moved: FloatArray, added_unlikeness: float = 0.0) -> Agreement:
        scores = self._scorer.score(moved)
        errors = (scores.features / self._spreads - self._features)[:, self._is_score]
        # A phantom lies outside the outlier rule on any instrument. For one, the difference alone must lie inside.
        unlikeness = np.where(self._old.unlikeness <= 1, scores.unlikeness, scores.unlikeness_beside(self._old))
        newly_disturbed = self._old.familiar & (scores.gauges > 0).any(axis=-1)
        return Agreement(
            score_error=float(np.sqrt(np.mean(errors**2))),
            same_guess=float(np.mean(scores.best == self._old.best)),
            familiar=float(np.mean((unlikeness**2 <= 1 + added_unlikeness) & ~newly_disturbed)),
        )

    def loss(self, moved: FloatArray) -> float:
        """Ten scores alone would often favour a map by luck, so the regions and the whole spectrum count too."""
        scores = self._scorer.score(moved)
        squares = np.mean((scores.features / self._spreads - self._features) ** 2, axis=0)
        unlike = np.mean(scores.unlikeness_beside(self._old) ** 2)
        return float(squares[self._is_score].mean() + 0.25 * squares[~self._is_score].mean() + unlike)


def added_variance(agreement: Agreement) -> float:
    return _NEW_SHARE * agreement.score_error**2


def confidence_needed(model: FrozenModel, least_confidence: float, variance: float) -> float:
    """The least confidence, once `variance` is added to the scores and their probabilities are tempered for it.

    A verdict needs the score that it did at home, or a higher one where that would let too many more be wrong. The
    classes' scores are taken as normal: with a gap of d spreads, log-odds have a mean of d²/2 and a deviation of d.
    """
    max_error, normal = model.decider.decision.max_error, NormalDist()
    if max_error == 1 or least_confidence == 1:
        return least_confidence
    at_home = max(gap_in_spreads(model), 1e-3)
    moved = at_home / math.sqrt(1 + variance)
    odds = least_confidence / (1 - least_confidence)
    log_odds = math.log(max(odds, 1))
    wrong = normal.cdf(-at_home / 2 - log_odds / at_home)
    allowed = min(wrong + _MOST_ADDED_ERROR * max_error, max(wrong, max_error))
    needed = max(moved * (-normal.inv_cdf(allowed) - moved / 2), log_odds / (1 + variance))
    return 1 / (1 + math.exp(-needed)) if needed > 1e-9 else least_confidence


def gap_in_spreads(model: FrozenModel) -> float:
    """Of the class that is hardest to tell from the rest."""
    return min(each.gap / each.spread for each in model.features if each.kind == "score")

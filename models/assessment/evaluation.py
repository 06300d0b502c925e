"""Scoring verdicts on a test set, whether they were made just now or stored at the bedside."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.errors import UserError
from ...core.python_use import DataFrame, data_frame
from ...core.reasons import in_order
from ...core.study import Study
from ...core.value import Value
from ...core.verdict import Verdict
from ..cohort.people import people_of, shared_people_notes
from ..cohort.selection import strata_of
from ..cohort.unseen import require_known_labels
from ..frozen import FrozenModel
from ..validation_figures import Estimate, Figures
from .chance import chance_of
from .confounding import Confounding, look_for_confounding
from .figures import figures_of
from .predictions import NO_GUESS, Predictions


class ScanAndSubjectFigures(Value):
    per_scan: Figures
    per_subject: Figures  # a subject is withheld only if all of its scans are


class Evaluation(Value):
    classes: tuple[str, ...]
    positive: str | None
    scans: int
    subjects: int
    withheld: int  # scans
    reasons: dict[str, int]  # how many scans each reason applied to
    answered: ScanAndSubjectFigures | None  # without withheld scans; None where all were
    withheld_as_wrong: ScanAndSubjectFigures
    best_guesses: ScanAndSubjectFigures | None  # had nothing been withheld; None where there are no guesses
    better_than_chance: bool  # of the verdicts that were given
    p: float | None
    confounding: Confounding
    ignored_columns: tuple[str, ...] = ()  # those that training was told to leave out of the search for confounding
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()  # what could not be checked

    def __repr__(self) -> str:
        accuracy = self.answered.per_scan.balanced_accuracy if self.answered else None
        score = f"{accuracy.value:.1%} (95% interval {accuracy.low:.0%} to {accuracy.high:.0%})" if accuracy else "none"
        return f"<Evaluation: {self.scans} scans, {self.withheld} withheld, balanced accuracy {score}>"

    __str__ = __repr__

    def to_frame(self) -> DataFrame:
        """A pandas table with a row for each figure that exists, and its 95% interval from `low` to `high`."""
        rows = []
        for verdicts in ("answered", "withheld_as_wrong", "best_guesses"):
            for per, figures in getattr(self, verdicts) or ():
                estimates = [(name, each) for name, each in figures if isinstance(each, Estimate)]
                rows += [(verdicts, per, name, each.value, each.low, each.high) for name, each in estimates]
        return data_frame(rows, ["verdicts", "counted", "figure", "value", "low", "high"])


@dataclass(frozen=True, eq=False)
class Evaluated:
    evaluation: Evaluation
    answered: Predictions  # for the ROC curve
    test_set: Study


def evaluate_verdicts(
    study: Study,
    verdicts: Sequence[Verdict],
    model: FrozenModel,
    positive: str | None,
    strata: Sequence[str] = (),
    notes: Sequence[str] = (),
    cautions: Sequence[str] = (),
) -> Evaluated:
    """One verdict for each row. Every row needs a `subject` and a `label`."""
    guessed = _predictions(study, verdicts, model.classes, positive, strata)
    given = np.array([verdict.label is not None for verdict in verdicts])
    withheld_as_wrong = replace(
        guessed,
        guesses=np.where(given, guessed.guesses, NO_GUESS),
        probabilities=guessed.probabilities * given[:, None],
    )
    answered = guessed.take(given)
    chance = chance_of(answered) if np.unique(answered.classes).size > 1 else None
    reasons = Counter(reason for verdict in verdicts for reason in verdict.withheld)
    ignored = model.ignored_columns
    evaluation = Evaluation(
        classes=guessed.class_names,
        positive=positive,
        scans=len(verdicts),
        subjects=np.unique(guessed.subjects).size,
        withheld=np.count_nonzero(~given),
        reasons={reason.value: reasons[reason] for reason in in_order(set(reasons))},
        answered=_figures(answered) if given.any() else None,
        withheld_as_wrong=_figures(withheld_as_wrong),
        best_guesses=_figures(guessed) if (guessed.guesses != NO_GUESS).any() else None,
        better_than_chance=chance is not None and chance.beaten,
        p=chance.p if chance else None,
        confounding=(
            look_for_confounding(study.take(given), answered.units, answered, strata=strata, ignored=ignored)
            if chance
            else look_for_confounding(study, guessed.units, strata=strata, ignored=ignored)
        ),
        ignored_columns=ignored,
        notes=(*notes, *shared_people_notes(study, guessed.subjects)),
        cautions=tuple(cautions),
    )
    return Evaluated(evaluation, answered, study)


def _predictions(
    study: Study, verdicts: Sequence[Verdict], names: tuple[str, ...], positive: str | None, strata: Sequence[str]
) -> Predictions:
    labels = study.column("label").tolist()
    if not labels:
        raise UserError(f"{study.name} has no labelled measurement to score. Give the subjects their labels first.")
    require_known_labels(study, names)
    subjects = people_of(study)
    return Predictions(
        class_names=names,
        positive=positive,
        classes=np.array([names.index(label) for label in labels]),
        guesses=np.array([NO_GUESS if each.best_guess is None else names.index(each.best_guess) for each in verdicts]),
        probabilities=np.array([[(each.guess_probabilities or {}).get(n, 0.0) for n in names] for each in verdicts]),
        subjects=subjects,
        strata=strata_of(study, strata, subjects),
    )


def _figures(predictions: Predictions) -> ScanAndSubjectFigures:
    return ScanAndSubjectFigures(per_scan=figures_of(predictions), per_subject=figures_of(predictions.by_subject()))

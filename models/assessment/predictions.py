"""A classifier's guesses and verdicts beside the truth, for each scan and for each visit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.settings import Probe
from ...core.study import Study
from ...core.verdict import Verdict
from ..cohort.columns import combine
from ..cohort.settings import settings_of
from ..cohort.units import Units, units_of
from ..cohort.visits import rows_by_visit, visits_of

NO_GUESS = -1


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row for each scan, or each visit. Classes and guesses index `class_names`."""

    class_names: tuple[str, ...]
    positive: str | None
    classes: IntArray
    guesses: IntArray
    probabilities: FloatArray  # rows by classes, and zeros where there is no guess
    subjects: IntArray
    given: BoolArray  # whether the guess was given as a verdict
    strata: IntArray | None = None

    @cached_property
    def units(self) -> Units:
        return units_of(self.subjects, self.classes, self.strata)

    @property
    def votes(self) -> BoolArray:
        """Rows by classes, true at the guess."""
        votes: BoolArray = self.guesses[:, None] == np.arange(len(self.class_names))
        return votes

    @property
    def answered(self) -> "Predictions":
        return self.take(self.given)

    @property
    def withheld_as_wrong(self) -> "Predictions":
        guesses = np.where(self.given, self.guesses, NO_GUESS)
        return replace(self, guesses=guesses, probabilities=self.probabilities * self.given[:, None])

    def take(self, rows: BoolArray) -> "Predictions":
        return replace(
            self,
            classes=self.classes[rows],
            guesses=self.guesses[rows],
            probabilities=self.probabilities[rows],
            subjects=self.subjects[rows],
            given=self.given[rows],
            strata=None if self.strata is None else self.strata[rows],
        )


@dataclass(frozen=True, eq=False)
class Truth:
    """What is known of each row of a labelled study."""

    study: Study
    class_names: tuple[str, ...]
    positive: str | None
    subjects: IntArray
    strata: IntArray | None

    @cached_property
    def classes(self) -> IntArray:
        return np.array([self.class_names.index(label) for label in self.study.column("label").tolist()])

    @cached_property
    def visits(self) -> IntArray:
        """A visit with two labels is scored once for each."""
        return combine([visits_of(self.study, self.subjects), self.classes])

    @cached_property
    def visit_rows(self) -> list[list[int]]:
        return rows_by_visit(self.visits)

    def beside(self, verdicts: Sequence[Verdict], rows: IntArray) -> Predictions:
        """Each verdict is of the class and subject of that row."""
        names = self.class_names
        return Predictions(
            class_names=names,
            positive=self.positive,
            classes=self.classes[rows],
            guesses=np.array([names.index(each.best_guess) if each.best_guess else NO_GUESS for each in verdicts]),
            probabilities=np.array(
                [[(each.guess_probabilities or {}).get(n, 0.0) for n in names] for each in verdicts]
            ),
            subjects=self.subjects[rows],
            given=np.array([each.label is not None for each in verdicts]),
            strata=None if self.strata is None else self.strata[rows],
        )


@dataclass(frozen=True, eq=False)
class Judged:
    truth: Truth
    scan_verdicts: Sequence[Verdict]
    visit_verdicts: Sequence[Verdict]  # in the order of `truth.visit_rows`

    @cached_property
    def scans(self) -> Predictions:
        return self.truth.beside(self.scan_verdicts, np.arange(len(self.scan_verdicts)))

    @cached_property
    def visits(self) -> Predictions:
        return self.truth.beside(self.visit_verdicts, np.array([rows[0] for rows in self.truth.visit_rows]))

    def scans_by_setting(self) -> dict[Probe, Predictions]:
        probes, settings = settings_of(self.truth.study)
        return {probe: self.scans.take(settings == index) for index, probe in enumerate(probes)}

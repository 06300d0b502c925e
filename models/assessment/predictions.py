"""A classifier's guesses beside the truth."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ..cohort.units import Units, units_of

NO_GUESS = -1


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row for each scan. Classes and guesses index `class_names`."""

    class_names: tuple[str, ...]
    positive: str | None
    classes: IntArray
    guesses: IntArray
    probabilities: FloatArray  # rows by classes, and zeros where there is no guess
    subjects: IntArray
    strata: IntArray | None = None

    @cached_property
    def units(self) -> Units:
        return units_of(self.subjects, self.classes, self.strata)

    @property
    def votes(self) -> BoolArray:
        """Rows by classes, true at the guess."""
        votes: BoolArray = self.guesses[:, None] == np.arange(len(self.class_names))
        return votes

    def take(self, rows: BoolArray) -> "Predictions":
        return replace(
            self,
            classes=self.classes[rows],
            guesses=self.guesses[rows],
            probabilities=self.probabilities[rows],
            subjects=self.subjects[rows],
            strata=None if self.strata is None else self.strata[rows],
        )

    def by_subject(self) -> "Predictions":
        """One row for each subject and class, by a majority vote of its scans.

        A tie goes to the class with the higher probability relative to its mean over all the scans, since raw
        probabilities favour the commoner class.
        """
        units = self.units
        votes = units.mean(self.votes)
        answered = votes.sum(axis=1)
        probabilities = units.mean(self.probabilities) / np.where(answered > 0, answered, 1)[:, None]
        backing = probabilities / (self.probabilities.sum(axis=0) + 1e-12)
        guesses = np.where(votes == votes.max(axis=1, keepdims=True), backing, -1).argmax(axis=1)
        return replace(
            self,
            classes=units.classes,
            guesses=np.where(answered > 0, guesses, NO_GUESS),
            probabilities=probabilities,
            subjects=units.subjects,
            strata=units.strata,
        )

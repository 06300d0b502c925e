"""Keeping one subject from being entered as both p1 and P1, and one class as both ill and Ill."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from .blanks import means_blank
from .errors import UserError
from .record import MeasurementRecord
from .text import folded, printable

Column = Literal["subject", "label"]
SPELLED_COLUMNS: tuple[Column, ...] = ("subject", "label")
_NOUNS = {"subject": "code", "label": "label"}


class Misspelled(UserError):
    """Its message names a subject, so it must stay out of logs."""


class Spellings:
    """The codes and labels in a station's study. A measurement that was voided or cut short does not count."""

    def __init__(self, records: Iterable[MeasurementRecord]) -> None:
        self._in_use: dict[tuple[Column, str], set[str]] = defaultdict(set)
        for record in records:
            if record.in_study:
                self._in_use["subject", folded(record.subject)].add(record.subject)
                self._in_use["label", folded(record.label)].add(record.label)

    def check(self, column: Column, text: str | None) -> None:
        """A spelling that is in use always passes, so a station that already holds two can go on."""
        alike = self._in_use.get((column, folded(text or "")), set())
        if not text or text in alike:
            return
        if alike:
            noun, existing = _NOUNS[column], " and ".join(f"'{printable(each)}'" for each in sorted(alike))
            raise Misspelled(
                f"The station already has the {noun} {existing}, and '{printable(text)}' differs only in case or in "
                f"the form of a character. Write it as the station has it or, if it is another {column}, "
                f"choose a {noun} that differs more."
            )
        if column == "subject" and means_blank(text):
            raise Misspelled(f"In a table, '{text}' stands for a blank, so it cannot be a code. Choose another.")

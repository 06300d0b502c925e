"""A result in words and tables, which the terminal and the page both show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...models.p_text import p_value

if TYPE_CHECKING:  # it loads SciPy, which most summaries do without
    from ...models.assessment.confounding import Confounding

ABSENT = "-"


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Summary:
    """All plain text: whatever shows it must escape it."""

    headline: str
    good: bool  # whether the headline is a finding, or the lack of one
    facts: Sequence[str] = ()
    cautions: Sequence[str] = ()
    tables: Sequence[Table] = ()
    lead: Sequence[str] = ()  # lines that belong with the headline
    appendix: Sequence[Table] = ()  # too long for a terminal. A page ends with them


def number(value: float | None, style: str = ".1f") -> str:
    return ABSENT if value is None else format(value, style)


def subjects_line(counts: Mapping[str, int]) -> str:
    return f"Subjects: {', '.join(f'{count} {name}' for name, count in counts.items())}."


def confounding_tables(confounding: "Confounding") -> list[Table]:
    if not confounding.columns:
        return []
    header = ["Column", "Explains of label", "p"]
    rows = [
        [link.column, f"{link.label_share:.0%}", p_value(link.label_p, link.least_label_p)]
        for link in confounding.columns
    ]
    accuracy = f"{confounding.columns_alone:.0%}"
    caption = f"A model of these columns alone, with no spectra, has a balanced accuracy of {accuracy} by person."
    if confounding.columns[0].score_share is not None:
        header += ["Explains of score", "p"]
        for row, link in zip(rows, confounding.columns, strict=True):
            row += [number(link.score_share, ".0%"), ABSENT if link.score_p is None else p_value(link.score_p)]
        caption += " The score is taken within each class."
    return [Table("Other columns", header, rows, caption)]

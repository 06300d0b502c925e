"""Which subjects took part in a survey. They helped to choose the setting, so they cannot test a model made at it."""

from collections.abc import Mapping, Sequence

from .text import folded

SURVEYED = "surveyed"  # the column that says "yes" in every row of such a subject
SURVEY_PROTOCOL = "survey"  # the name of a survey's protocol, unless a file gives another


def surveyed_rows(rows: Sequence[Mapping[str, str]]) -> list[bool]:
    """Whether each row is of a survey, or of a subject who has such a row. A voided one counts for itself alone."""
    own = [row.get(SURVEYED, "").lower() == "yes" or row.get("protocol", "") == SURVEY_PROTOCOL for row in rows]
    codes = [folded(row.get("subject", "")) for row in rows]
    subjects = {
        code for code, row, marked in zip(codes, rows, own, strict=True) if marked and row.get("state") != "voided"
    } - {""}
    return [marked or code in subjects for code, marked in zip(codes, own, strict=True)]

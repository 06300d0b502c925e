"""Reading a study's named columns, which hold text, as numbers, times and groups of alike rows."""

import math
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

import numpy as np

from ...core.arrays import FloatArray, IntArray, TextArray

DAY_S = 86_400.0
SUBJECTS_PER_BAND = 8
MOST_BANDS = 10
VALUES_NAMED = 8


def canonical(cells: TextArray) -> TextArray:
    """The cells, with 25 and 25.0 spelled alike where all are numbers."""
    distinct, index = np.unique(cells, return_inverse=True)
    numbers = _parse(distinct, float)
    if numbers is None:
        return cells
    return np.array(["" if math.isnan(number) else f"{number:.15g}" for number in numbers], str)[index]


def as_numbers(cells: TextArray) -> FloatArray | None:
    """Numbers, or dates and times in days, with NaN where blank. None for a column of other text."""
    numbers = _parse(cells, float)
    return _days(cells) if numbers is None else numbers


def alike(cells: TextArray, subjects: IntArray) -> IntArray:
    """A group for each row: its value, its day, or, where the values are many, a band of about eight subjects."""
    numbers = _parse(cells, float)
    if numbers is None and (days := _days(cells)) is not None:
        numbers = np.floor(days) if np.nanmax(days) - np.nanmin(days) > 1 else days
    if numbers is None:
        return combine([cells])
    count, known = np.unique(subjects).size, ~np.isnan(numbers)
    if np.unique(numbers[known]).size > max(count // 4, 4):
        bands = min(max(count // SUBJECTS_PER_BAND, 2), MOST_BANDS)
        edges = np.quantile(numbers[known], np.arange(1, bands) / bands)
        numbers = np.where(known, np.searchsorted(edges, numbers), np.nan)
    return combine([numbers])


def neighbours(cells: TextArray, subjects: IntArray) -> IntArray:
    """A group for each row: its text or, for numbers and times, a run of about eight subjects, however many runs."""
    numbers = as_numbers(cells)
    if numbers is None:
        return combine([cells])
    runs, known = max(np.unique(subjects).size // SUBJECTS_PER_BAND, 2), ~np.isnan(numbers)
    if np.unique(numbers[known]).size > runs:
        edges = np.quantile(numbers[known], np.arange(1, runs) / runs)
        numbers = np.where(known, np.searchsorted(edges, numbers), np.nan)
    return combine([numbers])


def combine(columns: Sequence[IntArray | FloatArray | TextArray]) -> IntArray:
    """Number the distinct combinations of values from 0, in sorted order."""
    codes = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        distinct, index = np.unique(column, return_inverse=True)
        codes = np.unique(codes * len(distinct) + index, return_inverse=True)[1]
    return codes


def listed(values: Sequence[str]) -> str:
    """Some values for a message."""
    named = ", ".join(value[:40] or "(blank)" for value in values[:VALUES_NAMED])
    return f"{named} and {len(values) - VALUES_NAMED} more" if len(values) > VALUES_NAMED else named or "nothing"


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"


def _days(cells: TextArray) -> FloatArray | None:
    """A spreadsheet rewrites dates in its own order. Of day first and month first, the true one spans less time."""
    readers: list[Callable[[str], datetime]] = [partial(_local_time, order) for order in ("%d/%m/", "%m/%d/", "")]
    readers.append(datetime.fromisoformat)
    readings = [_parse(cells, partial(_day, reader)) for reader in readers]
    return min((days for days in readings if days is not None), key=np.nanstd, default=None)


def _day(read: Callable[[str], datetime], cell: str) -> float:
    moment = read(cell)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / DAY_S


def _local_time(order: str, cell: str) -> datetime:
    date, _, clock = cell.partition(" ")
    date = date.replace(".", "/").replace("-", "/")
    year = "%Y" if date[-4:].isdigit() else "%y"
    date_form = order + year if order else "%Y/%m/%d"
    clock_form = ":".join(["%H", "%M", "%S"][: clock.count(":") + 1]) if clock else ""
    if clock.upper().endswith("M"):
        clock_form = clock_form.replace("%H", "%I") + " %p"
    return datetime.strptime(f"{date} {clock}", f"{date_form} {clock_form}").replace(tzinfo=UTC)


def _parse(cells: TextArray, number: Callable[[str], float]) -> FloatArray | None:
    try:
        numbers = np.array([number(cell) if cell else math.nan for cell in cells.tolist()])
    except (ValueError, OverflowError):
        return None
    return None if np.isinf(numbers).any() or np.isnan(numbers).all() else numbers

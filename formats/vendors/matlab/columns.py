"""The variables that say something of each spectrum, such as its time, label and subject."""

import logging
import re
from collections.abc import Mapping, Sequence

import numpy as np

from ....core.arrays import TextArray
from ....core.errors import UserError
from ....core.text import printable
from ...source import quoted
from ...tables.names import KNOWN_NAMES, column_name, text_columns
from .variables import Array, Variables, as_text, is_numeric, last_name, listed, parent

_ROLES = {
    "time_s": r"t|(?:elapsed_?)?times?(?:_?(?:s|secs?|seconds|vec|vector|stamps?))?|t_(?:s|sec)|elapsed|seconds",
    "time_ms": r"(?:t|times?)_?ms",
    "time_min": r"(?:t|times?)_?min(?:s|utes)?|minutes",
    "label": r"labels?|class(?:es)?",
    "subject": r"(?:subject|patient|participant)s?(?:_?(?:id|code)s?)?",
}
_SECONDS_IN = {"time_s": 1, "time_ms": 1e-3, "time_min": 60}
_DATE_NUMBERS = (719_529, 767_011)  # MATLAB's count of days, for 1970 to 2100
_MOST_COLUMNS = 100


def role_of(name: str) -> str:
    """The column with a meaning that a variable's name stands for, if any."""
    own = last_name(name)
    role = next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, own)), column_name(own))
    return role if role in KNOWN_NAMES or role in _ROLES or role == "axis_unit" else ""


def find_columns(
    file: str, variables: Variables, asked: Mapping[str, str], spectra_name: str, shape: Sequence[int]
) -> dict[str, TextArray]:
    """`asked` gives the variable for a column. Others keep their own names, if they have a cell for each row."""
    rows, points = shape
    found: dict[str, list[str]] = {}
    for name, array in variables.items():
        role = role_of(name)
        if array is None and role:
            logging.getLogger(__name__).warning(
                f"Caution: {printable(name)} in {file} is not plain numbers or text, and is left out. "
                "Save a string or a categorical with cellstr, and a datetime with datenum."
            )
        is_column = array is not None and array.shape == (rows,) and rows != points
        if name not in asked.values() and (is_column or (role and _fits(array, role, rows))):
            found.setdefault(role or last_name(name), []).append(name)
    for column, name in asked.items():
        if not _fits(variables.get(name), column, rows):
            raise UserError(
                f"{file} has no {quoted(name)} with a value for each of its {rows:,} spectra. "
                f"It holds {listed(variables)}."
            )
        found = {other: names for other, names in found.items() if not {other, column} <= _SECONDS_IN.keys()}
        found[column] = [name]
    columns: dict[str, list[str]] = {}
    for column in sorted(found, key=lambda column: not role_of(column) and column not in asked)[:_MOST_COLUMNS]:
        if (array := _one_of(file, variables, column, found[column], spectra_name)) is not None:
            title, cells = _as_column(column, array)
            columns.setdefault(title, cells * rows if len(cells) == 1 else cells)
    titles = list(columns)

    def fault(index: int, message: str) -> UserError:
        return UserError(f"{file}, {quoted(titles[index])}: {message}")

    return text_columns(titles, list(columns.values()), fault, lambda index, _, message: fault(index, message), False)


def _fits(array: Array | None, column: str, rows: int) -> bool:
    """One value may stand for every row, unless it is a time."""
    return array is not None and array.ndim < 2 and array.size in (rows, rows if column in _SECONDS_IN else 1)


def _one_of(file: str, variables: Variables, column: str, names: list[str], spectra_name: str) -> Array | None:
    names = [name for name in names if parent(name) == parent(spectra_name)] or names
    first, *others = arrays = [array for name in names if (array := variables[name]) is not None]
    if all(as_text(other) == as_text(first) for other in others):
        return first
    if role_of(column):
        choices = listed(dict(zip(names, arrays, strict=True)))
        raise UserError(f"{file}: each of {choices} could be its {column}. Choose with --variables {column}=NAME.")
    return None


def _as_column(column: str, array: Array) -> tuple[str, list[str]]:
    if column not in _SECONDS_IN:
        return column, as_text(array)
    if not is_numeric(array):
        return "time", as_text(array)
    times = array.astype(float)
    if column == "time_s" and _DATE_NUMBERS[0] < times.min() <= times.max() < min(_DATE_NUMBERS[1], times.min() + 1):
        return "time_s", as_text(((times - times.flat[0]) * 86_400).round(4))
    return "time_s", as_text(array if column == "time_s" else np.round(times * _SECONDS_IN[column], 9))

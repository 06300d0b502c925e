"""The options needed to read a table of raw frames. `trace` and the `replay:` device take the same ones."""

import math
from collections.abc import Callable

from pydantic import Field

from ...core.errors import UserError
from ...core.limits import MAX_INTEGRATION_MS
from ...core.rules import PathLengthFactor
from ...core.study import Study
from ...core.value import Value
from ..read_options import TableLayout
from ..source import quoted

# How the user types an option: `--full-scale` on a command line, `full_scale=` in a device URI.
Spelling = Callable[[str], str]

_ROUNDING = 1e-3


class RawOptions(Value):
    dark: str | None = Field(None, min_length=1)  # counts, or a file
    integration_ms: float | None = Field(None, gt=0, le=MAX_INTEGRATION_MS)
    separation_mm: float | None = Field(None, ge=0, le=200)
    fiber_um: float | None = Field(None, gt=0, le=20_000)
    full_scale: float | None = Field(None, gt=0, le=2**32)
    reference: str | None = Field(None, min_length=1)  # a file
    reference_ms: float | None = Field(None, gt=0, le=MAX_INTEGRATION_MS)
    reference_dark: str | None = Field(None, min_length=1)  # counts, or a file
    dpf: PathLengthFactor | None = None  # a recording may be given another, too
    layout: TableLayout | None = None  # also for a dark or reference that can be read both ways

    def given(self) -> list[str]:
        """Those that describe a table's frames."""
        return [
            name
            for name in RawOptions.model_fields
            if name not in ("dpf", "layout") and getattr(self, name) is not None
        ]


def only_value(study: Study, column: str) -> str | None:
    """What every filled cell of a column says. None where there is none."""
    values = study.distinct(column)
    if len(values) > 1:
        raise _changes(study, column, values[0], values[1])
    return values[0] if values else None


def only_number(study: Study, column: str) -> float | None:
    """Like `only_value`, but 30 and 30.0 are the same."""
    numbers: dict[str, float] = {}
    for cell in study.distinct(column):
        try:
            numbers[cell] = getattr(RawOptions.model_validate({column: cell}), column)
        except ValueError:
            raise UserError(
                f"{study.name} gives {quoted(cell)} as its {column}. Correct that to a plain number in that unit."
            ) from None
    if not numbers:
        return None
    lowest, highest = min(numbers, key=numbers.__getitem__), max(numbers, key=numbers.__getitem__)
    if not agree(numbers[lowest], numbers[highest]):
        raise _changes(study, column, lowest, highest)
    return numbers[lowest]


def settle(study: Study, column: str, given: float | None, option: str) -> float | None:
    """The value that an option and a file's own column agree on."""
    stated = only_number(study, column)
    if given is not None and stated is not None and not agree(given, stated):
        raise UserError(
            f"{study.name} gives its {column} as {stated:g}, but {option} says {given:g}. "
            "Leave the option out, or correct the file."
        )
    return stated if given is None else given


def agree(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=_ROUNDING)


def _changes(study: Study, column: str, one: str, other: str) -> UserError:
    return UserError(
        f"{study.name} has more than one {column} ({quoted(one)} and {quoted(other)}), "
        "and such frames must not be averaged together. Make a file for each."
    )

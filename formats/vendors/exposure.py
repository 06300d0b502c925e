"""The integration time that a text header states."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.study import Study
from ..source import number_or_none

_HEADER_LINES = 60
_LINE_CHARACTERS = 200
_UNIT = r"(?P<unit>[uµμm]?s(?:ec|ek)?)"
_VALUE = r"(?P<value>[0-9]{1,12}(?:[.,][0-9]{1,12})?(?:e[-+]?[0-9]{1,2})?)(?![0-9.,]*[0-9])"
# An exposure in seconds with no word for time may be to the sun, or to a drug.
_NAME = rf"(?:(?:int\.?|integration|exposure)[ _]?time|integration|exposure(?=\W+[uµμm]s))[ _]*[(\[]?{_UNIT}\b[)\]]?"
_COLUMN_NAME = re.compile(_NAME, re.IGNORECASE)
_STATEMENTS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"int[eé]gra.*?[(\[]{_UNIT}[)\]][ :=\t;,\"]+{_VALUE}",  # Integration Time (usec): 70000
        rf"integration time[ :=\t;,]+{_VALUE} *{_UNIT}\b",  # Integration time: 100.00 ms
        rf"^\W*{_NAME}[ :=\t;,\">-]+{_VALUE}",  # Exposure (ms): 0.635
        rf"\((?P<unit>[um]sec)\) ?[:\uff1a] *{_VALUE}",  # Ocean's translations keep the unit, whatever the key
    )
]


def stated_exposure_ms(lines: Sequence[str]) -> str:
    """As a column's text, and blank unless both the number and its unit are stated."""
    header = "\n".join(line[:_LINE_CHARACTERS] for line in lines[:_HEADER_LINES])
    for statement in _STATEMENTS:
        if found := statement.search(header):
            return _in_ms(found["value"], found["unit"])
    return ""


def with_exposure_column(study: Study) -> Study:
    """A column such as `Int.time[ms]` or `Integration time (us)` also gives `integration_ms`."""
    for name, cells in study.columns.items():
        if "integration_ms" not in study.columns and (found := _COLUMN_NAME.fullmatch(name)):
            in_ms = {cell: _in_ms(cell, found["unit"]) for cell in study.distinct(name)}
            exposures = np.array([in_ms.get(cell, "") for cell in cells.tolist()], str)
            return replace(study, columns={**study.columns, "integration_ms": exposures})
    return study


def _in_ms(value: str, unit: str) -> str:
    ms_per_unit = {"s": 1000, "m": 1}.get(unit[0].lower(), 0.001)
    return exposure_text((number_or_none(value.replace(",", ".")) or 0) * ms_per_unit)


def exposure_text(integration_ms: float) -> str:
    return f"{integration_ms:.10g}" if 0 < integration_ms < 1e12 else ""

"""Which rows are one visit's."""

import numpy as np

from ...core.arrays import IntArray
from ...core.study import Study
from .columns import canonical, combine

VISIT_COLUMNS = ("protocol", "visit")  # each protocol numbers its own visits


def visits_of(study: Study, subjects: IntArray) -> IntArray:
    """A number from 0 for each row. Without those columns, all of a subject's rows are one visit."""
    return combine([subjects, *(canonical(study.columns[name]) for name in VISIT_COLUMNS if name in study.columns)])


def rows_by_visit(visits: IntArray) -> list[list[int]]:
    """In the order of their first rows."""
    rows: dict[int, list[int]] = {}
    for row, visit in enumerate(np.asarray(visits).tolist()):
        rows.setdefault(visit, []).append(row)
    return list(rows.values())

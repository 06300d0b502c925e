"""Where a table starts, and which way its spectra run."""

from enum import Enum, IntEnum

import numpy as np

from ...core.arrays import FloatArray
from ...core.study import Study
from .axis import axis_cells, names_axis, names_pixels
from .in_columns import no_spectra, read_in_columns
from .in_rows import read_in_rows
from .named import MAX_TITLE_ROWS, find_named_header
from .names import KNOWN_NAMES, column_name
from .numbers import is_number, rough_values
from .sheet import CUT, Sheet

_ROW_NAMES = KNOWN_NAMES | {"id", "name", "sample", "patient", "class", "row"}
_WAVELENGTHS = (100, 30_000)  # nanometres or wavenumbers


class Layout(Enum):
    IN_ROWS = "table with spectra in rows"
    IN_COLUMNS = "table with spectra in columns"
    FILE_LIST = "table that lists files"


class _AxisEvidence(IntEnum):
    """How much a run of numbers looks like an axis."""

    UNORDERED = 0
    ORDERED = 1  # so is a count of rows
    IN_RANGE = 2  # so are the codes 101, 102, 103
    CALIBRATED = 3  # in range, and with fractions


def find_layout(sheet: Sheet) -> Layout:
    top = _top(sheet)
    header = sheet.cells(top)
    points = axis_cells(header)
    if len(points) > 1 and len(header) > 2:
        return Layout.IN_ROWS if _runs_across(sheet, top, header, points) else Layout.IN_COLUMNS
    if _lists_files(sheet):
        return Layout.FILE_LIST
    if column_name(header[0]) in _ROW_NAMES and _are_codes(sheet.first_cells()[top + 1 :]):
        raise no_spectra(sheet)  # such as subject and age
    return Layout.IN_COLUMNS


def read_spectra(sheet: Sheet, layout: Layout, any_order: bool = False) -> Study:
    """`any_order` lets an axis down the first column turn back, where a file leaves no doubt that it is the axis."""
    return read_in_rows(sheet, _top(sheet)) if layout is Layout.IN_ROWS else read_in_columns(sheet, any_order)


def _lists_files(sheet: Sheet) -> bool:
    """Whether a `file` column names files, as opposed to a spectrum that has a title such as `File, scan.txt`."""
    if not any("file" in row.lower() for row in sheet.rows[:MAX_TITLE_ROWS]):  # spares the search for a header
        return False
    names = list(map(column_name, sheet.cells(find_named_header(sheet, ["file"]))))
    return "file" in names[1:] or (names[0] == "file" and not is_number(sheet.cells(len(sheet) - 1)[0]))


def _are_codes(cells: list[str]) -> bool:
    values = rough_values(cells)
    are_whole_numbers = len(values) == len(cells) and not _has_fractions(values)
    return are_whole_numbers and _axis_evidence(values, 0) < _AxisEvidence.IN_RANGE


def _top(sheet: Sheet) -> int:
    """The first row that is more than half as wide as the table: the rows above it are titles."""
    widths = [row.rstrip(CUT + " ").count(CUT) + 1 for row in sheet.rows[:MAX_TITLE_ROWS]]
    widest = max(widths)
    return next(row for row, width in enumerate(widths) if 2 * width > widest)


def _runs_across(sheet: Sheet, top: int, header: list[str], points: dict[int, str]) -> bool:
    """Whether the numbers in the header are the axis, or else the codes of spectra that run down the columns."""
    names = [column_name(cell) for column, cell in enumerate(header) if column and column not in points]
    if not KNOWN_NAMES.isdisjoint(names):
        return True
    corner = column_name(header[0])
    first_cells = sheet.first_cells()[top if is_number(corner) else top + 1 :]
    down = rough_values(first_cells)
    across = rough_values(list(points.values()))
    if corner.startswith("time") and _are_wavelengths(across):  # times rise and have fractions, just as an axis does
        return True
    if corner == "time_s":
        return not _are_wavelengths(down)
    if len(down) > 1 and any(cell.lower() in KNOWN_NAMES - {corner} for cell in first_cells[:MAX_TITLE_ROWS]):
        return False
    if 2 * len(down) <= len(first_cells):
        return True
    verdict = _axis_is_in_header(across, down, corner, corner in _ROW_NAMES or any(names))
    if verdict is None:
        raise sheet.fault(
            top,
            "both this row and the first column could be the axis. If spectra run down the columns, put "
            "'wavelength' in the first cell. If they run along the rows, add 'subject' and 'label' columns.",
        )
    return verdict


def _axis_is_in_header(across: FloatArray, down: FloatArray, corner: str, has_row_names: bool) -> bool | None:
    """True if the axis runs across, False if down, None if the numbers allow both."""
    top, side = _axis_evidence(across, len(down)), _axis_evidence(down, len(across))
    top_wins = top > side and (top is _AxisEvidence.CALIBRATED or not side or len(across) > len(down))
    side_wins = side > top and (side is _AxisEvidence.CALIBRATED or not top or len(down) > len(across))
    if names_pixels(corner) or names_axis(corner):
        return top_wins and top >= _AxisEvidence.IN_RANGE and names_axis(corner) and side < _AxisEvidence.IN_RANGE
    if has_row_names:
        if corner == "subject" and side and top < _AxisEvidence.IN_RANGE and not _has_fractions(across):
            if len(down) > 5 and _has_fractions(down):
                return False  # codes are whole numbers
            if len(down) > len(across) and down[0] == 0 and across.all():
                return None  # pixels count from 0 more often than subjects do
        if not side_wins or side < _AxisEvidence.IN_RANGE:
            return True
        return False if side is _AxisEvidence.CALIBRATED else None
    if top_wins or side_wins:
        return top_wins
    return True if len(down) < 3 else None


def _axis_evidence(values: FloatArray, rival_length: int) -> _AxisEvidence:
    if len(values) < 2 or len(values) < min(6, rival_length / 4):  # a few numbers are in order by chance
        return _AxisEvidence.UNORDERED
    steps = np.sign(np.diff(values.clip(-1e30, 1e30)))
    if max((steps > 0).mean(), (steps < 0).mean()) < 0.8:  # a slip in an axis is reported later, with its line
        return _AxisEvidence.UNORDERED
    if not _WAVELENGTHS[0] <= np.median(values) <= _WAVELENGTHS[1] or values.min() == 0 or values.min() == 1:
        return _AxisEvidence.ORDERED
    return _AxisEvidence.CALIBRATED if _has_fractions(values) else _AxisEvidence.IN_RANGE


def _are_wavelengths(values: FloatArray) -> bool:
    return len(values) > 1 and _WAVELENGTHS[0] <= values.min() and values.max() <= _WAVELENGTHS[1]


def _has_fractions(values: FloatArray) -> bool:
    return bool((values != values.round()).any())

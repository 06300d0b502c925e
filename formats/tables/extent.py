"""Where a table lies among a file's titles, settings and closing remarks."""

import re

from ...core.errors import UserError
from .axis import axis_kind, names_axis
from .named import MAX_TITLE_ROWS
from .numbers import is_gap, is_number
from .sheet import CUT, OtherContent, Sheet

_HOLDS_AXIS_VALUE = re.compile(r"^\d|\d[.,]\d|\b\d{3}")
_OPENS_FOOTER = re.compile(r"[*#\[>=]|-{3}|end\b", re.IGNORECASE)
_ONLY_A_UNIT = re.compile(r"[(\[]?(?:nm|cm-1|1/cm)[)\]]?")
_MOST_FOOTER_ROWS = 20_000  # a Cary file ends in a log for each of its samples
_MOST_HEADING_ROWS = 12
_SEARCHED_CHARACTERS = 600
_LONG_ROW_CHARACTERS = 1000


def no_spectra(sheet: Sheet) -> UserError:
    return OtherContent(
        f"{sheet.name} holds no spectra that can be recognised. A table needs axis values (such as wavelengths) "
        "across its header, or down a column headed 'wavelength', or else a 'file' column that names files."
    )


def top_row(sheet: Sheet) -> int:
    """The first row that is more than half as wide as the table: the rows above it are titles."""
    rows = sheet.rows[:MAX_TITLE_ROWS]
    long_rows = [row for row, text in enumerate(rows) if len(text) > _LONG_ROW_CHARACTERS]
    if len(long_rows) > _MOST_HEADING_ROWS:  # the table has begun, and counting all its cells is slow
        rows = rows[: long_rows[_MOST_HEADING_ROWS]]
    widths = [row.rstrip(CUT + " ").count(CUT) + 1 for row in rows]
    widest = max(widths)
    return next(row for row, width in enumerate(widths) if 2 * width > widest)


def axis_title(sheet: Sheet) -> tuple[int, int] | None:
    """The row and column of a title such as `Wavelength (nm)` that has numbers under it."""
    found, rows_of_numbers = None, 0
    for row in range(min(len(sheet), MAX_TITLE_ROWS)):
        cells = [cell.strip() for cell in sheet.rows[row][:_SEARCHED_CHARACTERS].split(CUT)]
        words = [column for column, cell in enumerate(cells) if not is_number(cell)]
        if found and found[1] < len(cells) and found[1] not in words:
            return found
        titled = [column for column in words if names_axis(cells[column], column)]
        if titled and not (found and _ONLY_A_UNIT.fullmatch(cells[titled[0]])):
            found = row, min(titled, key=lambda column: axis_kind(cells[column]))
        elif found and row > found[0] + _MOST_HEADING_ROWS:
            found = None
        rows_of_numbers = rows_of_numbers + 1 if len(cells) > max(1, 2 * len(words)) else 0
        if rows_of_numbers > _MOST_HEADING_ROWS and not found:
            break
    return None


def data_rows(sheet: Sheet, title: tuple[int, int] | None) -> range:
    """For a table whose axis runs down, under its `title` or else in the first column."""
    below, column = (title[0] + 1, title[1]) if title else (0, 0)
    rows = range(below, min(len(sheet), 10 * MAX_TITLE_ROWS))
    start = next((row for row in rows if _is_data(sheet.cells(row), column)), None)
    if start is None:
        raise no_spectra(sheet)
    stop = _footer_start(sheet, start, column)
    # A damaged first row must be refused, not passed over as a title.
    while start > below and _is_damaged_data(sheet, start - 1, column):
        start -= 1
    return range(start, stop)


def table_width(body: Sheet) -> int:
    """The cells that most rows have, less any columns at the end that are blank throughout."""
    counts = sorted(row.count(CUT) for row in body.rows[:MAX_TITLE_ROWS])
    usual, filled = counts[len(counts) // 2] + 1, 2
    for row in body.rows:
        filled = max(filled, row.rstrip(CUT + " ").count(CUT) + 1)
        if filled >= usual:
            break
    return max(2, min(usual, filled))


def _is_data(cells: list[str], column: int) -> bool:
    return (
        column < len(cells) and is_number(cells[column]) and any(map(is_number, cells[:column] + cells[column + 1 :]))
    )


def _is_damaged_data(sheet: Sheet, row: int, column: int) -> bool:
    first, *others = sheet.cells(row)[column:] or [""]
    if is_number(first):
        return True
    if not others or not all(map(is_number, others)):
        return False
    if not first:  # a time series starts with such a row, but has no full heading above it
        return len(others) == 1 or (row > 0 and any(map(names_axis, sheet.cells(row - 1)[column : column + 1])))
    return is_gap(first) or _HOLDS_AXIS_VALUE.search(first) is not None


def _footer_start(sheet: Sheet, start: int, column: int) -> int:
    """Remarks follow an empty line or a marker such as `***End of Scan Data***`. Any other row is damaged data."""
    rows = range(len(sheet) - 1, max(start, len(sheet) - _MOST_FOOTER_ROWS) - 1, -1)
    stop = next((row + 1 for row in rows if _is_data(sheet.cells(row), column)), len(sheet))
    if stop == len(sheet):
        return stop
    cells = sheet.cells(stop)
    is_set_apart = sheet.lines[stop] - sheet.lines[stop - 1] > sheet.lines[stop - 1] - sheet.lines[stop - 2] > 0
    is_marker = _OPENS_FOOTER.match(cells[0]) and not is_gap(cells[0])
    return stop if (is_set_apart or is_marker) and not any(map(is_number, cells)) else len(sheet)

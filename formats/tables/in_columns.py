"""A table with the axis down its first column and a spectrum in each of the others. Plain text has just one."""

import re

import numpy as np

from ...core.arrays import TextArray
from ...core.errors import UserError
from ...core.study import Study
from ..source import quoted
from .axis import in_rising_order, names_axis, names_pixels
from .named import MAX_TITLE_ROWS
from .names import KNOWN_NAMES, column_name, text_columns
from .numbers import DecimalMark, find_marks, is_gap, is_number, read_numbers
from .sheet import CUT, OtherContent, Sheet

# The steps of one measurement, as Jaz (W D R S P), AvaSoft and users head them.
_CALIBRATION = re.compile(r"d|r|dark|ref|reference|white")
_SAMPLE = re.compile(r"s|sample|raw|scope")
_PROCESSED = re.compile(r"p|processed")
_HOLDS_AXIS_VALUE = re.compile(r"^\d|\d[.,]\d|\b\d{3}")
_WIDEST_MEASUREMENT = 5  # axis, dark, reference, sample, processed


def read_in_columns(sheet: Sheet, any_order: bool = False) -> Study:
    start = _first_data_row(sheet)
    width = _width(sheet, start)
    body = sheet.take(range(start, len(sheet))).with_width(width, "the table")
    heads = _heading_rows(sheet, start, width)
    headings = [_padded(sheet.cells(row), width) for row in heads]
    if not heads and width > 2 and (start or width <= _WIDEST_MEASUREMENT):
        raise sheet.fault(
            start,
            f"nothing says what these {width} columns are. Add a header with a name for each, such as "
            "wavelength, dark, reference, sample. Decimal commas need semicolons or tabs between the cells.",
        )
    axes, columns = _roles(body, headings, width)
    left = body.up_to(axes[-1])  # the parser would walk each whole row to fetch its first cell
    axis_mark, mark = find_marks(left, axes, body, columns)
    axis, *copies = read_numbers(left, axes, axis_mark).T
    for column, copy in zip(axes[1:], copies, strict=True):
        if (differs := copy != axis).any():
            raise body.fault(
                int(differs.argmax()), f"columns {axes[0] + 1} and {column + 1} are different axes. Keep one axis."
            )
    spectra = np.ascontiguousarray(read_numbers(body, columns, mark).T)
    axis, spectra = in_rising_order(np.ascontiguousarray(axis), spectra, body.fault, any_order)
    return Study(axis, spectra, _named_rows(sheet.take(heads), headings, columns, mark), sheet.name)


def no_spectra(sheet: Sheet) -> UserError:
    return OtherContent(
        f"{sheet.name} holds no spectra that can be recognised. A table needs axis values (such as wavelengths) "
        "across its header, or down a first column headed 'wavelength', or else a 'file' column that names files."
    )


def _first_data_row(sheet: Sheet) -> int:
    for row in range(min(len(sheet), 10 * MAX_TITLE_ROWS)):
        first, *others = sheet.cells(row)
        if is_number(first) and any(map(is_number, others)):
            break
    else:
        raise no_spectra(sheet)
    # A damaged first row must be refused, not passed over as a title.
    while row and _is_damaged_data(sheet, row - 1):
        row -= 1
    return row


def _is_damaged_data(sheet: Sheet, row: int) -> bool:
    first, *others = sheet.cells(row)
    if is_number(first):
        return True
    if not others or not all(map(is_number, others)):
        return False
    if not first:  # a time series starts with such a row, but has no full heading above it
        return len(others) == 1 or (row > 0 and names_axis(sheet.cells(row - 1)[0]))
    return is_gap(first) or _HOLDS_AXIS_VALUE.search(first) is not None


def _width(sheet: Sheet, start: int) -> int:
    """The cells that most rows have, less any columns at the end that are blank throughout."""
    rows = sheet.rows[start:]
    counts = sorted(row.count(CUT) for row in rows[:MAX_TITLE_ROWS])
    usual, filled = counts[len(counts) // 2] + 1, 2
    for row in rows:
        filled = max(filled, row.rstrip(CUT + " ").count(CUT) + 1)
        if filled >= usual:
            break
    return max(2, min(usual, filled))


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))


def _heading_rows(sheet: Sheet, start: int, width: int) -> list[int]:
    """The rows above the data that say something about each column, as opposed to titles and settings."""
    heads = []
    for row in range(start):
        cells = sheet.cells(row)
        name = column_name(cells[0])
        if any(column_name(cell) in ("subject", "label") for cell in cells[1:_WIDEST_MEASUREMENT]):
            raise no_spectra(sheet)  # a header of named columns over numeric codes
        fits = 1 < len(cells) <= width <= sheet.rows[row].count(CUT) + 1
        if name in ("subject", "label") and len(cells) > 1:
            sheet.take([row]).with_width(width, "the table")  # refuses one that is ragged
            heads.append(row)
        elif fits and (name in KNOWN_NAMES or (2 * len(cells) > width + 1 and (width > 2 or _is_axis_last(cells)))):
            heads.append(row)
    return heads


def _is_axis_last(titles: list[str]) -> bool:
    return len(titles) == 2 and titles[1].lower().startswith("wave") and not names_axis(titles[0])


def _roles(body: Sheet, headings: list[list[str]], width: int) -> tuple[list[int], list[int]]:
    """The columns that hold the axis, and those that hold spectra."""
    titles = next((cells for cells in headings if column_name(cells[0]) not in KNOWN_NAMES), [""] * width)
    if _is_axis_last(titles):
        return [1], [0]
    pixels = [column for column, title in enumerate(titles) if names_pixels(title)]
    axes = [column for column, title in enumerate(titles) if names_axis(title) and (len(title) > 1 or not column)]
    if 0 not in pixels or not axes:
        axes = sorted({0, *axes})
    others = sorted(set(range(1, width)) - {*axes, *pixels})
    unnamed = [column for column in others if headings and not any(cells[column] for cells in headings)]
    gaps = {column for column, cells in zip(unnamed, body.columns(unnamed, width), strict=True) if not any(cells)}
    others = [column for column in others if column not in gaps]
    if not others:
        raise no_spectra(body)
    return axes, _one_measurement(titles, others) or others


def _one_measurement(titles: list[str], columns: list[int]) -> list[int]:
    """Dark, reference, sample and processed are one spectrum: the processed one, or failing that the sample."""
    words = {column: re.split(r"\s*[(\[]", titles[column].lower())[0] for column in columns}
    if titles[0] != "W":  # elsewhere than in a Jaz file, single letters are the names of samples
        words = {column: word if len(word) > 1 else "" for column, word in words.items()}
    steps = [column for column in columns if _CALIBRATION.fullmatch(words[column]) or _SAMPLE.fullmatch(words[column])]
    samples = [column for column in steps if _SAMPLE.fullmatch(words[column])]
    rest = [column for column in columns if column not in steps]
    is_measurement = len(samples) < len(steps) or any(_PROCESSED.fullmatch(words[column]) for column in rest)
    chosen = rest or samples
    return chosen if is_measurement and len(chosen) == 1 else []


def _named_rows(heads: Sheet, headings: list[list[str]], columns: list[int], mark: DecimalMark) -> dict[str, TextArray]:
    """Each heading row becomes a named column. That of the axis itself, as in `wavelength, a, b`, is `name`."""
    rows: dict[int, str] = {}
    for row, (first, *_) in enumerate(headings):
        if column_name(first) and not (names_axis(first) or names_pixels(first) or _is_axis_last(headings[row])):
            rows[row] = column_name(first)
        elif "name" not in rows.values() and len(columns) > 1:
            rows[row] = "name"
    places = list(rows)
    return text_columns(
        list(rows.values()),
        [[headings[row][column] for column in columns] for row in rows],
        lambda index, message: heads.fault(places[index], message),
        lambda index, _, message: heads.fault(places[index], f"beside {quoted(rows[places[index]])}, {message}"),
        True if mark == "," else None,
    )

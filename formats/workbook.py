"""An XLSX file's sheets as tab-separated text, so that they are parsed like any other table."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

import orjson
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ..core.errors import UserError
from ..core.limits import MAX_FILE_BYTES
from .known_formats import read_source
from .read_options import ReadOptions
from .source import Source, SpectrumFile, Text, quoted, split_lines
from .tables.sheet import OtherContent

_Result = TypeVar("_Result")
_MAX_CELLS = MAX_FILE_BYTES // 32  # calamine keeps 32 bytes for each cell of a sheet's rectangle, empty or not
_COLUMN = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)\d""")
_ROW = re.compile(rb"""r\s*=\s*["'][A-Za-z]*(\d{1,18})""")


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    return from_one_sheet(
        source, lambda sheet: read_source(replace(source, name=sheet.name, data=b"", sheet=sheet), options)
    )


def from_one_sheet(source: Source, read: Callable[[Text], _Result]) -> _Result:
    """A workbook may have sheets of notes beside its table, but not two tables."""
    sheets = _read_sheets(source.data, source.members, source.name) or [Text(source.name, [])]
    results: list[tuple[Text, _Result]] = []
    faults: list[tuple[Text, UserError]] = []
    for sheet in sheets:
        try:
            results.append((sheet, read(sheet)))
        except UserError as error:
            faults.append((sheet, error))
    if len(results) > 1:
        names = " and ".join(sheet.name for sheet, _ in results[:2])
        raise UserError(f"{names} each hold a table. Hide the others, or save the one to use as CSV.")
    # A small sound sheet must not stand in for a large one with a fault in it.
    largest = max(sheets, key=lambda sheet: sum(map(len, sheet.lines)))
    for sheet, fault in faults:
        if sheet is largest and (not results or not isinstance(fault, OtherContent)):
            raise fault
    return results[0][1]


def _read_sheets(data: bytes, members: Mapping[str, bytes], name: str) -> list[Text]:
    """The visible sheets that hold anything. Line numbers are the sheet's row numbers."""
    _check_size(members, name)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            sheet.name: _as_text(book.get_sheet_by_name(sheet.name, load_merged_cells=False))
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a panic in calamine is no Exception, and its class cannot be imported
        raise UserError(f"{name} is a damaged workbook. Open it in a spreadsheet and save it again.") from None
    filled = {title: text for title, text in sheets.items() if text}
    return [
        split_lines(text, f"{name}, sheet {quoted(title)}" if len(filled) > 1 else name, "\t")
        for title, text in filled.items()
    ]


def _as_text(sheet: CalamineSheet) -> str:
    return "\n".join(map(_line, sheet.iter_rows(preserve_errors=True))) if sheet.height else ""


def _line(cells: Sequence[object]) -> str:
    runs = (_numbers(list(run)) if kind is float else "".join(map(_word, run)) for kind, run in groupby(cells, type))
    return "".join(runs)[:-1]


def _numbers(numbers: list[object]) -> str:
    """Each with a tab after it. orjson prints them far faster than repr does. The code 7 is not 7.0."""
    return (orjson.dumps(numbers).decode()[1:-1] + ",").replace(".0,", ",").replace(",", "\t")


def _word(cell: object) -> str:
    text = " ".join(str(cell.value if isinstance(cell, CellError) else cell).splitlines())
    return '"' + text.replace('"', '""') + '"\t' if '"' in text or "\t" in text else text + "\t"


def _check_size(members: Mapping[str, bytes], name: str) -> None:
    """Two cells far apart, or one long text used many times, would exhaust memory inside calamine and abort."""
    shared = b"".join(xml for member, xml in members.items() if member.lower().endswith("sharedstrings.xml"))
    longest_text = max(map(len, shared.split(b"si>")))
    cells = text_bytes = 0
    for xml in members.values():
        if b"sheetData" in xml:
            rows = xml.split(b"row>")
            height = max([len(rows), *(int(number) for row in rows for number in set(_ROW.findall(row)))])
            width = max(map(_column_number, {letters for row in rows for letters in _COLUMN.findall(row)}), default=0)
            cells += height * max(width, *(row.count(b"c>") for row in rows))  # a cell need not state its place
            text_bytes += longest_text * (xml.count(b'"s"') + xml.count(b"'s'"))
    if cells > _MAX_CELLS or text_bytes > MAX_FILE_BYTES:
        raise UserError(f"{name} spans too many cells or too much text. Delete unused rows and columns, or use CSV.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:9].upper())))

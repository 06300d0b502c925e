"""A table that names a spectrum file on each row, beside its subject, label and other columns."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.errors import UserError
from ..core.study import Study
from .stack import stack
from .tables.axis import axis_cells
from .tables.extent import axis_title
from .tables.named import NamedColumns, find_named_header
from .tables.names import column_name
from .tables.sheet import CUT, Sheet

_WIDEST_LIST = 40
_FILE_NAME = re.compile(r".{1,250}\.[A-Za-z]\w{0,15}")


def with_file_heading(sheet: Sheet, path: Path) -> Sheet:
    """A list may head its files `filename` or `path`, or have no header. The files being there shows what it is."""
    if sheet.rows[-1].count(CUT) >= _WIDEST_LIST or len(sheet) < 2:
        return sheet

    def names_file(row: int, column: int) -> bool:
        cell = (sheet.cells(row)[column:] or [""])[0]
        found = _find(path.parent, cell) if _FILE_NAME.fullmatch(cell) else path
        return found != path and os.path.isfile(found)  # noqa: PTH113, since pathlib's raises for too long a name

    last = sheet.cells(len(sheet) - 1)
    columns = [column for column in range(len(last)) if names_file(len(sheet) - 1, column)]
    if len(columns) != 1 or axis_title(sheet):
        return sheet
    if names_file(0, columns[0]):
        header = ["file" if column in columns else f"column_{column + 1}" for column in range(len(last))]
        return replace(sheet, rows=[CUT.join(header), *sheet.rows], lines=[sheet.lines[0], *sheet.lines])
    top = find_named_header(sheet, ["file"])
    header = sheet.cells(top)
    if "file" in map(column_name, header) or len(axis_cells(header)) > 1:
        return sheet
    header = ["file" if column in columns else cell for column, cell in enumerate(header)]
    return replace(sheet, rows=[*sheet.rows[:top], CUT.join(header), *sheet.rows[top + 1 :]])


def read_listed_files(table: NamedColumns, folder: Path, read_file: Callable[[Path], Study]) -> Study:
    """A file of several spectra gives several rows. What the table says outranks what a file says."""

    def studies() -> Iterator[Study]:
        for row, listed in enumerate(table["file"].tolist()):
            try:
                study = read_file(_find(folder, listed))
            except UserError as error:
                raise UserError(f"{table.place(row)}: {error}") from None
            columns = {name: np.full(len(study), cells[row]) for name, cells in table.items()}
            stated = {name for name, cells in table.items() if cells[row]}
            columns |= {name: cells for name, cells in study.columns.items() if name not in stated}
            yield replace(study, columns=columns, name=f"{table.place(row)} ({study.name})")

    return stack_files(studies(), table.name)


def stack_files(studies: Iterable[Study], name: str) -> Study:
    study = stack(studies, name)
    if len(units := study.distinct("units")) > 1:
        raise UserError(f"{name} has files in {' and in '.join(units)}. Keep files of one kind together.")
    return study


def _find(folder: Path, listed: str) -> Path:
    """A list made on Windows has backslashes, and need not match the case of a file's name."""
    if not listed:
        raise UserError("the 'file' cell is blank. Name a file, or delete the row.")
    path = folder / listed.replace("\\", "/")
    try:
        alike = [] if path.exists() else [p for p in path.parent.iterdir() if p.name.lower() == path.name.lower()]
    except OSError:
        return path  # reading it will name the cause
    return alike[0] if len(alike) == 1 else path

"""A table that names a spectrum file on each row, beside its subject, label and other columns."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.errors import UserError
from ..core.study import Study
from .stack import stack
from .tables.named import NamedColumns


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

    study = stack(studies(), table.name)
    if len(units := study.distinct("units")) > 1:
        raise UserError(f"{table.name} lists files in {' and in '.join(units)}. List files of one kind.")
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

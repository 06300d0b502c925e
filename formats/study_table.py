"""Writing a study as a CSV table."""

import re

import numpy as np
import orjson

from ..core.arrays import FloatArray
from ..core.python_use import AnyPath, as_path, naming_keywords
from ..core.study import Study
from .output import whole_file
from .reader import as_study
from .spreadsheet_text import protect
from .tables.names import protect_name

_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # ; and tab too, since a spreadsheet may split on them


@naming_keywords()
def write_study(study: Study | AnyPath, path: AnyPath, overwrite: bool = False) -> None:
    """Write a study as a CSV table that `read_study` and every command can read.

    The file is UTF-8, with a spectrum in each row and a blank where a value is not finite.

    Parameters
    ----------
    study : Study or path
        A path may name anything that `read_study` reads.
    path : str or Path
        It may start with ~.
    overwrite : bool, default False
        Replace a file that already exists.

    Examples
    --------
    >>> optaxon.write_study(optaxon.simulate_cohort(3, seed=1), "small.csv")
    >>> len(optaxon.read_study("small.csv"))
    12
    """
    path, study = as_path(path), as_study(study)
    columns = [[protect(cell, name == "subject") for cell in cells.tolist()] for name, cells in study.columns.items()]
    with whole_file(path, overwrite) as scratch, scratch.open("wb") as file:
        names = [protect_name(name) for name in study.columns]
        if not all(cell.isascii() for cells in (names, *columns) for cell in cells):
            file.write("\ufeff".encode())  # or Excel would read it as Windows-1252
        file.write(_line(names, study.axis.astype(np.float64)))
        for *cells, values in zip(*columns, study.spectra, strict=True):
            file.write(_line(cells, values))


def _line(cells: list[str], values: FloatArray) -> bytes:
    text = "".join('"' + cell.replace('"', '""') + '",' if _NEEDS_QUOTES.search(cell) else cell + "," for cell in cells)
    # orjson prints the shortest digits that read back as the same float32 or float64, far faster than repr does.
    numbers = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    blank = b"" if cells or np.isfinite(values).any() else b"nan"  # a row of nothing but blanks would be skipped
    return text.encode(errors="replace") + numbers.replace(b"null", blank) + b"\n"

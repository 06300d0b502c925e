"""The one way in for users' files: any spectrum file or table becomes a Study."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeVar

from ..core.errors import UserError
from ..core.python_use import AnyPath, as_path
from ..core.study import Study
from ..core.text import printable
from .archive import unpack
from .file_list import read_listed_files
from .source import Text, decode, read_bytes
from .stack import with_facts
from .station_files import DAMAGED_RECORDINGS, RECORDING_NAME
from .tables.layout import Layout, find_layout, read_spectra
from .tables.named import NamedColumns, read_named
from .tables.sheet import OtherContent, split_cells
from .vendors.exposure import stated_exposure_ms
from .vendors.ocean_text import is_ocean_text, ocean_program, read_ocean_text
from .vendors.procspec import is_procspec, read_procspec
from .vendors.unsupported import refuse_archive, refuse_binary, refuse_text
from .workbook import is_workbook, read_sheets

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class SpectrumFile:
    format: str  # in words, such as "SpectraSuite text"
    study: Study


def read_study(path: AnyPath) -> Study:
    """Read a study table, a spectrum file, a recording or a station's folder.

    The content decides how a file is read, not its name.

    Parameters
    ----------
    path : str or Path
        It may start with ~. A station or a recording gives the rows that `optaxon export` would write.

    Returns
    -------
    Study
        One row for each spectrum, on an axis in nm, with the file's other columns as text.

    Raises
    ------
    UserError
        If the file is missing, damaged or of an unknown kind.

    Examples
    --------
    >>> study = optaxon.read_study("study.csv")
    >>> len(study), study.distinct("label")
    (80, ['control', 'disease'])
    """
    return read_spectrum_file(study_file(path)).study


def as_study(study: Study | AnyPath) -> Study:
    return study.checked() if isinstance(study, Study) else read_study(study)


def study_file(study: AnyPath) -> Path:
    """The file that holds a study. A station's folder stands for its recording."""
    path = as_path(study, "a Study or a path")
    if not os.path.isdir(path):  # noqa: PTH112, since pathlib's raises where permission is lacking
        return path
    for damaged in sorted(path.glob(DAMAGED_RECORDINGS)):
        logging.getLogger(__name__).warning(f"Caution: {damaged} was set aside as damaged, and is not included.")
    recording = path / RECORDING_NAME
    if not os.access(recording, os.R_OK):
        raise UserError(
            f"{printable(str(path))} is a folder with no {recording.name} that you may read. "
            "Name a station that has measurements, a file, or a table that lists files."
        )
    return recording


def read_spectrum_file(path: Path, listed: bool = False) -> SpectrumFile:
    """`listed` marks a file that a table names, which may not list files in its turn."""
    if not listed and file_kind(path) == "recording":
        from .recording.table import read_recorded_study  # imported late, so that other files open sooner

        return SpectrumFile("optaxon recording", read_recorded_study(path))
    opened = _open(path)
    if isinstance(opened, Study):
        return SpectrumFile("ProcSpec", opened)
    found = _from_one_sheet(opened, lambda text: _read_text(text, None if listed else path.parent))
    return replace(found, study=replace(found.study, name=printable(path.name)))


def read_named_columns(path: Path, needs: Sequence[str] = ()) -> NamedColumns:
    """A table with no spectra, such as a list of labels. It must have the columns in `needs`."""
    opened = _open(path)
    if isinstance(opened, Study):
        raise UserError(f"{opened.name} is a spectrum file. Name a CSV or XLSX table.")
    return _from_one_sheet(opened, lambda text: read_named(split_cells(text), needs))


def file_kind(path: Path) -> Literal["recording", "model", "spectra"]:
    """Which reader a file is for, by its first bytes. That reader finds out whether it is sound."""
    start = read_bytes(path, 256)
    if start.startswith(b"SQLite format 3\0"):
        return "recording"
    return "model" if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{") else "spectra"


def _open(path: Path) -> list[Text] | Study:
    name, kind = printable(path.name), file_kind(path)
    if kind == "recording":
        raise UserError(f"{name} is a recording (an SQLite database). Make a table of it with `optaxon export`.")
    if kind == "model":
        raise UserError(f"{name} is a model or other JSON file. Name a spectrum file or a table here.")
    data = read_bytes(path)
    if not data.startswith(b"PK\3\4"):
        refuse_binary(data, name)
        return [decode(data, name)]
    members = unpack(data, name)
    if is_procspec(members):
        return read_procspec(members, name)
    if not is_workbook(members):
        refuse_archive(members, name)
    return read_sheets(data, members, name) or [Text(name, [])]


def _from_one_sheet(sheets: list[Text], read: Callable[[Text], _Result]) -> _Result:
    """A workbook may have sheets of notes beside its table, but not two tables."""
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


def _read_text(text: Text, list_folder: Path | None) -> SpectrumFile:
    if is_ocean_text(text):
        return SpectrumFile(f"{ocean_program(text)} text", read_ocean_text(text))
    refuse_text(text)
    sheet = split_cells(text)
    layout = find_layout(sheet)
    if layout is not Layout.FILE_LIST:
        study = read_spectra(sheet, layout)
        exposure = stated_exposure_ms(text.lines) if layout is Layout.IN_COLUMNS else ""
        return SpectrumFile(layout.value, with_facts(study, integration_ms=exposure))
    if list_folder is None:
        raise UserError(f"{text.name} is itself a list of files. List the spectrum files directly.")
    study = read_listed_files(
        read_named(sheet, ["file"]), list_folder, lambda path: read_spectrum_file(path, listed=True).study
    )
    return SpectrumFile(layout.value, study)

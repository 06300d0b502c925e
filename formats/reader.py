"""The one way in for users' files: any spectrum file or table becomes a Study."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..core.errors import UserError
from ..core.python_use import AnyPath, as_path, naming_keywords
from ..core.study import Study
from ..core.text import printable
from .chosen_columns import chosen_names, renamed, with_chosen_columns
from .class_folders import holds_class_folders, read_class_folders
from .known_formats import FORMATS, read_source
from .read_options import AS_WRITTEN, ReadOptions, TableLayout
from .source import SpectrumFile, open_source
from .source import file_kind as file_kind
from .station_files import DAMAGED_RECORDINGS, RECORDING_NAME
from .tables.named import NamedColumns, read_named
from .tables.sheet import split_cells
from .vendors.unsupported import refuse_unsupported


@naming_keywords()
def read_study(
    path: AnyPath,
    *,
    layout: TableLayout | None = None,
    label_column: str | None = None,
    subject_column: str | None = None,
    variables: str | None = None,
    spectrum_column: str | None = None,
    time_column: str | None = None,
) -> Study:
    """Read a study table, a spectrum file, a folder of class folders, a recording or a station's folder.

    The content decides how a file is read, not its name.

    Parameters
    ----------
    path : str or Path
        It may start with ~. A station or a recording gives the rows that `optaxon export` would write.
    layout : {"rows", "columns"}, optional
        Whether each row or each column of a table is a spectrum. Needed only where the table allows both.
    label_column, subject_column : str, optional
        The columns that hold each spectrum's class and subject, if they are not called `label` and `subject`.
    variables : str, optional
        For a MATLAB file whose names leave a doubt, such as "spectra=data.X,axis=wl,time_s=clock".
    spectrum_column : str, optional
        The columns to read, by title or by place from 1, where spectra run down a table: "skin" or "2,5-9".
    time_column : str, optional
        The column that becomes `time_s`. It is in seconds, unless its title or a suffix says otherwise: "clock:ms".

    Returns
    -------
    Study
        One row for each spectrum, with the file's other columns as text. The axis is in nm, unless its
        `axis_unit` says otherwise.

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
    options = ReadOptions(layout, label_column, subject_column, variables, spectrum_column, time_column)
    return read_spectrum_file(study_file(path), options).study


def as_study(study: Study | AnyPath) -> Study:
    return study.checked() if isinstance(study, Study) else read_study(study)


def study_file(study: AnyPath) -> Path:
    """The file that holds a study. A station's folder stands for its recording."""
    path = as_path(study, "a Study or a path")
    if not os.path.isdir(path) or holds_class_folders(path):  # noqa: PTH112, since pathlib's may raise
        return path
    for damaged in sorted(path.glob(DAMAGED_RECORDINGS)):
        logging.getLogger(__name__).warning(f"Caution: {damaged} was set aside as damaged, and is not included.")
    recording = path / RECORDING_NAME
    if not os.access(recording, os.R_OK):
        raise UserError(
            f"{printable(str(path))} is a folder with no {recording.name} that you may read. "
            "Name a station that has measurements, a file, or a folder with a folder of files for each class."
        )
    return recording


def read_spectrum_file(path: Path, options: ReadOptions = AS_WRITTEN) -> SpectrumFile:
    if file_kind(path) == "recording":
        from .recording.table import read_recorded_study  # imported late, so that other files open sooner

        found = SpectrumFile("optaxon recording", read_recorded_study(path))
    elif holds_class_folders(path):
        found = SpectrumFile("folder of class folders", read_class_folders(path, options))
    else:
        found = read_source(open_source(path), options)
        found = replace(found, study=replace(found.study, name=printable(path.name)))
    return replace(found, study=with_chosen_columns(found.study, options))


def read_named_columns(path: Path, needs: Sequence[str] = (), options: ReadOptions = AS_WRITTEN) -> NamedColumns:
    """A table with no spectra, such as a list of labels. It must have the columns in `needs`."""
    chosen = chosen_names(options)
    table = _read_named(path, [*(name for name in needs if name not in chosen), *chosen.values()])
    return NamedColumns(renamed(table, chosen), table.name, table.lines)


def _read_named(path: Path, needs: Sequence[str]) -> NamedColumns:
    from .workbook import from_one_sheet

    source = open_source(path)
    if FORMATS[".workbook"](source):
        return from_one_sheet(source, lambda sheet: read_named(split_cells(sheet), needs))
    if any(fits(source) for fits in FORMATS.values()):
        raise UserError(f"{source.name} is a spectrum file. Name a CSV or XLSX table.")
    refuse_unsupported(source)
    return read_named(split_cells(source.text), needs)

"""The options of every command that reads a user's tables or spectrum files."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..formats.read_options import AS_WRITTEN as AS_WRITTEN
from ..formats.read_options import ReadOptions as ReadOptions
from ..formats.read_options import TableLayout

if TYPE_CHECKING:
    from ..core.study import Study

LabelColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of classes, if it is not `label`.")]
SubjectColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column of subjects' codes, if it is not `subject`.")
]
# One for each field of ReadOptions.
_OPTIONS = {
    "label_column": LabelColumn,
    "subject_column": SubjectColumn,
    "layout": Annotated[
        TableLayout | None, typer.Option(help="Whether spectra are in rows or columns, where a table allows both.")
    ],
    "variables": Annotated[
        str | None, typer.Option(metavar="ROLE=NAME,...", help="Those of a MATLAB file, such as spectra=X,axis=wl.")
    ],
    "spectrum_column": Annotated[
        str | None, typer.Option(metavar="NAME,...", help="The columns to read as spectra, by title or by place.")
    ],
    "time_column": Annotated[
        str | None, typer.Option(metavar="NAME[:ms]", help="The column of times, if it is not `time_s`.")
    ],
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's last parameter, `reading`, as an option for each of its fields."""

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        reading = ReadOptions(**{name: given.pop(name) for name in _OPTIONS})
        command(**given, reading=reading)

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _OPTIONS.items()
    ]
    with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *added]}
    return with_options


def read_table(path: Path, reading: ReadOptions) -> "Study":
    from ..formats.reader import read_spectrum_file, study_file

    return read_spectrum_file(study_file(path), reading).study


def table_or_recording(path: Path, reading: ReadOptions) -> "Study | Path":
    """For work that goes back to a recording's raw frames, and so needs its path."""
    from ..formats.reader import file_kind, study_file

    path = study_file(path)
    return path if file_kind(path) == "recording" else read_table(path, reading)

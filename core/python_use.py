"""What the functions of `import optaxon` share: paths given as text, results as data frames, and plain errors."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import UserError

if TYPE_CHECKING:
    from pandas import DataFrame as DataFrame
else:
    DataFrame = Any  # pandas is optional, and slow to load

AnyPath = str | os.PathLike[str]

_RENAMED_OPTIONS = {"--force": "overwrite=True", "--from": "model=...", "--where": 'where={"column": value}'}


def as_path(path: AnyPath, wanted: str = "a path") -> Path:
    """With a leading ~ expanded. `wanted` names, for the message, whatever the caller accepts."""
    if not isinstance(path, str | os.PathLike):
        raise UserError(f"Expected {wanted}, and got {type(path).__name__}. Check the order of the arguments.")
    return Path(os.path.expanduser(path))  # noqa: PTH111, since pathlib's raises on a file named like ~draft.csv


def data_frame(data: Any, columns: Any = None) -> DataFrame:
    try:
        import pandas
    except ImportError:
        raise UserError("to_frame() needs pandas. Install it with `pip install pandas`.") from None
    return pandas.DataFrame(data, columns=columns, copy=True)


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Note the keyword for each command-line option that a UserError names. Only a traceback shows such notes."""
    try:
        yield
    except UserError as error:
        outside_commands = re.sub(r"`.*?`", "", str(error))
        for option in re.findall(r"(?<!\S)--[a-z-]+", outside_commands):
            keyword = _RENAMED_OPTIONS.get(option, option.removeprefix("--").replace("-", "_") + "=...")
            note = f"In Python, {option} is {keyword}"
            if note not in getattr(error, "__notes__", ()):
                error.add_note(note)
        raise

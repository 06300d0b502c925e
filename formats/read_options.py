"""What a user may say about a file that it does not say of itself."""

from dataclasses import dataclass
from typing import Literal, get_args

from ..core.errors import UserError

TableLayout = Literal["rows", "columns"]


@dataclass(frozen=True)
class ReadOptions:
    """Every reader is given these, and uses those that concern its format."""

    layout: TableLayout | None = None  # whether each row or each column is a spectrum
    label_column: str | None = None
    subject_column: str | None = None
    variables: str | None = None  # of a MATLAB file, as in "spectra=data.X,axis=wl"
    spectrum_column: str | None = None  # titles or places, in a table whose spectra run down
    time_column: str | None = None  # as in "clock" or "clock:ms"

    def __post_init__(self) -> None:
        if self.layout not in (None, *get_args(TableLayout)):
            raise UserError(f"There is no layout {self.layout!r}. Use rows or columns.")
        self.chosen_variables()

    def chosen_variables(self) -> dict[str, str]:
        """The variable for `spectra`, for `axis`, or for a column such as `time_s`."""
        pairs = [[word.strip() for word in pair.split("=")] for pair in (self.variables or "").split(",") if pair]
        if not all(len(pair) == 2 and all(pair) for pair in pairs):
            raise UserError(f"Cannot read the variables {self.variables!r}. Write them like spectra=data.X,axis=wl.")
        return {role.lower(): name for role, name in pairs}


AS_WRITTEN = ReadOptions()

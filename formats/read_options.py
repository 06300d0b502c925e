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

    def __post_init__(self) -> None:
        if self.layout not in (None, *get_args(TableLayout)):
            raise UserError(f"There is no layout {self.layout!r}. Use rows or columns.")


AS_WRITTEN = ReadOptions()

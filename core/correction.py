"""What can be put right in a stored measurement, and who answers for it."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from .limits import MAX_CODE_CHARACTERS
from .measurement import Code, Note, require_printable
from .record import COLUMNS, cell_text
from .settings import Probe
from .value import Value

_CodeOrBlank = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_CODE_CHARACTERS), AfterValidator(require_printable)
]


class Signature(Value):
    """Who makes a change, and why."""

    operator: Code | None
    reason: Note


class Correction(Probe):
    """The right values. What is null stays as it is."""

    subject: Code | None = None
    label: _CodeOrBlank | None = Field(None, description="An empty one takes it away, as with `site`.")
    site: _CodeOrBlank | None = None

    def to_cells(self) -> dict[str, str]:
        values = dict(self)
        return {name: cell_text(values[name]) for name in COLUMNS if values.get(name) is not None}

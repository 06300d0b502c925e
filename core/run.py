"""What a run stores beside its frames. A run follows one subject's tissue for minutes to hours."""

from functools import cache
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints, TypeAdapter

from .limits import MAX_MARK_CHARACTERS
from .measurement import require_printable
from .value import Value

MarkText = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_MARK_CHARACTERS), AfterValidator(require_printable)
]


class Mark(Value):
    """An event that someone noted during a run."""

    number: int = Field(description="Counts from 1 in each run.")
    time_s: float = Field(description="Into the run, on the clock of its frames.")
    unix_s: float
    text: str = Field(description="The user's own, so show it only as text. It may be empty.")

    @property
    def name(self) -> str:
        return self.text or f"mark {self.number}"


class Restart(Value):
    """The engine began afresh: at the start of a run, after a gap, or at a change of settings, dark or baseline."""

    first_frame: int  # of the run's stored frames, from 0
    stamp_s: float  # that frame's
    zero_s: float  # from here on, a frame's time into the run is its stamp less this
    new_baseline: bool  # one was asked for, or the instrument had been lost
    setup_id: str = ""  # set when it is written


RunEvent = Mark | Restart
RunState = Literal["recording", "saving", "completed", "interrupted", "failed"]


def read_run_event(text: bytes) -> RunEvent:
    return _event_reader().validate_json(text)


@cache
def _event_reader() -> TypeAdapter[RunEvent]:
    return TypeAdapter(RunEvent)

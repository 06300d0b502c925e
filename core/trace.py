"""What the engine made of one stored frame."""

from dataclasses import dataclass

from .quality import Quality
from .reasons import Reason
from .run import Mark
from .tissue import Absences, Changes, Pulse, Saturation


@dataclass(slots=True)
class TracedFrame:
    time_s: float  # a table's own, or from the first frame of a run or measurement
    measurement: str | None  # its id, in a recording
    withheld: tuple[Reason, ...]  # as in a result
    usable: bool  # nothing in this frame would keep it out of a measurement
    averaged_frames: int
    quality: Quality
    restarted: bool  # the engine began afresh here: at the start, after a gap, or with a new measurement
    tissue: Changes | None
    saturation: Saturation | None
    pulse: Pulse | None
    absent: Absences  # why each of the tissue's values is missing
    marks: tuple[Mark, ...] = ()  # of a run: those made since the frame before. The last frame also takes any later

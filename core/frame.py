"""One readout of an instrument."""

from dataclasses import dataclass

from .arrays import FloatArray

OVERDUE_S = 0.8  # a frame that is this much later than its period follows a gap


@dataclass(slots=True)
class Frame:
    counts: FloatArray  # float32, every raw pixel; or a finished spectrum
    stamp_s: float  # when the readout ended, on a steady clock. This is the engine's only time
    unix_s: float = 0.0
    detector_c: float | None = None

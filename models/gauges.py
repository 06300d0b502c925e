"""Reading from a spectrum whether a disturbance has gone beyond what the model bears."""

from typing import Self

from pydantic import Field, model_validator

from ..core.arrays import StoredFloat32, StoredFloat64
from ..core.reasons import DISTURBANCE_REASONS, Reason
from ..core.value import Value


class Gauges(Value):
    """`weights @ spectrum + offsets`, on the spectrum as given, is above 0 in each row whose limit is passed.

    A disturbance has a row for each way that it can go.
    """

    reasons: tuple[Reason, ...] = Field(min_length=1)
    weights: StoredFloat32  # rows by pixels
    offsets: StoredFloat64

    def disturbance(self, readings: list[float]) -> Reason | None:
        """One is named, since a large disturbance sways every gauge: brightness, the surest, or else the furthest."""
        passed = [(reading, reason) for reading, reason in zip(readings, self.reasons, strict=True) if reading > 0]
        return max(passed, key=lambda each: (each[1] is Reason.UNTRAINED_GAIN, each[0]))[1] if passed else None

    @model_validator(mode="after")
    def _rows_agree(self) -> Self:
        if self.offsets.shape != (len(self.reasons),) or not DISTURBANCE_REASONS.issuperset(self.reasons):
            raise ValueError("each gauge must name one disturbance")
        return self

"""How a spectrum is taken, and the words for what it is."""

import math
from typing import Literal

from pydantic import Field

from .limits import MAX_INTEGRATION_MS
from .value import Value

Quantity = Literal["counts", "reflectance", "absorbance"]  # counts are dark-subtracted
Origin = Literal["instrument", "simulated"]
Geometry = Literal["standoff", "sphere", "phantom"]  # how the reference was presented to the probe


class Settings(Value):
    """What an instrument is told. A part that it lacks ignores its setting."""

    integration_ms: float = Field(50.0, gt=0, le=MAX_INTEGRATION_MS)
    lamp_on: bool = True
    shutter_open: bool = True
    cooler_c: float | None = Field(-10.0, ge=-60, le=40)  # None switches the cooler off


class Probe(Value):
    """The optics in use, as the operator declares them. None is "not stated"."""

    separation_mm: float | None = Field(None, ge=0, le=200)
    fiber_um: float | None = Field(None, gt=0, le=20_000)

    def agrees_with(self, other: "Probe") -> bool:
        """In whatever both of them state."""
        pairs = (self.separation_mm, other.separation_mm), (self.fiber_um, other.fiber_um)
        return all(own is None or theirs is None or math.isclose(own, theirs, rel_tol=1e-3) for own, theirs in pairs)

    def __str__(self) -> str:
        separation = "unstated separation" if self.separation_mm is None else f"{self.separation_mm:g} mm"
        fiber = "unstated fiber" if self.fiber_um is None else f"{self.fiber_um:g} um fiber"
        return f"{separation}, {fiber}"

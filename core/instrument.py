"""What a source of spectra says about itself when it is opened."""

from operator import not_
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from .arrays import FloatArray, StoredFloat64
from .axis_units import is_nm
from .limits import MAX_PIXELS
from .settings import Origin, Quantity
from .value import Value

TABLE = "table"  # the `model` of a table of spectra, whose `serial` is the instrument that it names
USUAL_SETTLE_S = 1.2  # some Ocean units take a second to apply a new exposure


class Instrument(Value):
    model: str
    serial: str
    raw_axis: StoredFloat64  # one value for every pixel of a frame, masked and padding ones too
    active_pixels: tuple[int, int]  # start and stop of the pixels that make the spectrum
    masked_pixels: tuple[int, ...] = ()  # covered from light, so they follow the dark level
    full_scale: float = Field(65535.0, gt=0)  # the raw count at which a pixel clips
    full_scale_known: bool = True  # otherwise it only gives the counts' scale, and saturation is not assessed
    nonlinearity: tuple[float, ...] = ()  # x / (c0 + c1 x + ...) is linear, x being counts over the offset
    integration_range_ms: tuple[float, float] | None = None  # None where the exposure cannot be set
    has_lamp: bool = False
    has_shutter: bool = False
    has_cooler: bool = False
    stale_frames: int = Field(2, ge=0)  # frames after opening or a change that may predate it
    settle_s: float | None = Field(None, ge=0)  # the longest that a new exposure takes to apply. None: not known
    transfer_s: float = Field(0.0, ge=0)  # the longest that a frame takes beyond its exposure
    origin: Origin = "instrument"
    replayed: bool = False
    off_pace: bool = Field(False, exclude_if=not_)  # a simulator whose seconds are not those of its frames' stamps
    finished: bool = False  # gives finished spectra, not raw counts
    quantity: Quantity | None = None  # of finished spectra, where the file says
    may_hold_dark: bool = False  # a table with times and no quantity, as raw frames come
    axis_unit: str = Field("nm", max_length=200, exclude_if=is_nm)  # only a file of finished spectra brings another

    @model_validator(mode="after")
    def _pixels_fit(self) -> Self:
        start, stop = self.active_pixels
        pixels = self.raw_axis.size
        if self.raw_axis.ndim != 1 or pixels > MAX_PIXELS:
            raise ValueError(f"the axis must be one row of at most {MAX_PIXELS} values")
        if not 0 <= start < stop <= pixels or not all(0 <= pixel < pixels for pixel in self.masked_pixels):
            raise ValueError("active or masked pixels lie outside the frame")
        if not (np.diff(self.axis) > 0).all():
            raise ValueError("wavelengths must rise from pixel to pixel")
        return self

    @property
    def active(self) -> slice:
        return slice(*self.active_pixels)

    @property
    def axis(self) -> FloatArray:
        """The spectrum's axis: in `axis_unit`."""
        return self.raw_axis[self.active]

    @property
    def blocks_light(self) -> bool:
        """Whether it can keep the lamp's light out by itself."""
        return self.has_shutter or self.has_lamp

    @property
    def exposure_wait_s(self) -> float:
        """How long after a change of exposure its frames are discarded. Hardware is slow unless its driver says not."""
        if self.settle_s is not None:
            return self.settle_s
        sets_hardware = self.origin == "instrument" and self.integration_range_ms is not None and not self.replayed
        return USUAL_SETTLE_S if sets_hardware else 0.0

    @property
    def name(self) -> str:
        """Tells one unit from another. A table goes by the name of the instrument that took it."""
        if self.model == TABLE and self.serial:
            return self.serial
        return f"{self.model} {self.serial}".strip()

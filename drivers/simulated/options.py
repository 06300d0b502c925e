"""What can be chosen about the simulated bench."""

from typing import Self

from pydantic import Field, model_validator

from ...core.value import Value

_PIXELS_PER_BAD_PIXEL = 16  # leaves room to keep them all apart


class SimulatorOptions(Value):
    depth_mm: float = Field(8.0, ge=3, le=25)  # where a typical subject's deep layer begins
    lamp_power: float = Field(1.0, gt=0, le=1000)  # times the standard lamp
    pulse: float = Field(0.01, ge=0, le=0.05)  # amplitude, as a share of the light at 800 nm and 20 mm
    vasomotion: float = Field(0.01, ge=0, le=0.05)  # likewise
    drift: float = Field(0.0, ge=0, le=0.9)  # the share of the light at 800 nm that tissue loses after a placement
    effect: float = Field(1.0, ge=0, le=10)  # times the standard difference between the classes
    hot_pixels: int = Field(6, ge=0)
    dead_pixels: int = Field(3, ge=0)
    detector_c: float = Field(25.0, ge=-40, le=60)
    pixels: int = Field(2048, ge=288, le=3648)
    shutter: bool = False
    lamp: bool = False  # whether a line switches the lamp; without one it is always on, and warm

    @model_validator(mode="after")
    def _bad_pixels_fit(self) -> Self:
        most = self.pixels // _PIXELS_PER_BAD_PIXEL
        if self.hot_pixels + self.dead_pixels > most:
            raise ValueError(f"hot_pixels and dead_pixels may add up to {most} at most with {self.pixels} pixels")
        return self

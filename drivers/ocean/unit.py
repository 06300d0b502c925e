"""One open Ocean spectrometer, whichever wire and protocol lead to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ...core.arrays import FloatArray

PROBE_WAIT_S = 0.5  # for the reply to a harmless question


class Garbled(OSError):
    """A reply was spoiled on the way, but the unit is still in step: it can be asked again."""


class CutOff(TimeoutError):
    """A frame began and never ended. The unit may have restarted and lost its settings, so it is not asked again."""

    def __init__(self) -> None:
        super().__init__("The unit fell silent in mid-frame.")


class Refused(OSError):
    """The unit understood a command and said no."""


class Cooler(Protocol):
    """Named as in seabreeze, whose feature therefore fits."""

    def enable_tec(self, state: bool, /) -> None: ...
    def set_temperature_setpoint_degrees_celsius(self, celsius: float, /) -> None: ...
    def read_temperature_degrees_celsius(self) -> float: ...


@dataclass(frozen=True)
class SwitchableParts:
    lamp: Callable[[bool], object] | None = None
    shutter: Callable[[bool], object] | None = None
    cooler: Cooler | None = None


@dataclass(frozen=True)
class DetectorFacts:
    pixels: int
    full_scale: float
    exposure_range_us: tuple[int, int]  # both ends allowed
    exposure_step_us: int = 1
    dark_pixels: tuple[int, ...] = ()


class UnitSpectrum(NamedTuple):
    counts: FloatArray
    exposure_us: int | None = None  # where the frame itself says


class OceanUnit(ABC):
    """Making one only asks who it is. Nothing on it changes until `prepare`, since it may not be the one wanted."""

    model: str
    serial: str
    detector: DetectorFacts
    transfer_s = 0.0
    frames_prove_exposure = False  # each is stamped with the exposure that it really had

    @abstractmethod
    def prepare(self) -> SwitchableParts:
        """Undo whatever modes another program left, and find what can be switched."""

    @abstractmethod
    def wavelengths_nm(self) -> FloatArray:
        """As stored, for every pixel. ValueError if they are not numbers."""

    @abstractmethod
    def nonlinearity(self) -> Sequence[float]:
        """As stored, or empty. ValueError if they are not numbers."""

    @abstractmethod
    def set_exposure(self, exposure_us: int) -> None: ...

    def exposure_in_force_us(self) -> int | None:
        """For a unit that acknowledges nothing, but can be asked."""
        return None

    @abstractmethod
    def spectrum(self, wait_s: float) -> UnitSpectrum: ...

    @abstractmethod
    def answers(self) -> bool:
        """Whether it replies to a harmless question within about `PROBE_WAIT_S`."""

"""What a driver must do. It runs in a process of its own, which is killed if a call hangs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from ..core.arrays import FloatArray
from ..core.errors import UserError
from ..core.instrument import Instrument
from ..core.settings import Settings
from ..core.setup import Setup


@dataclass(slots=True)
class Readout:
    counts: FloatArray  # raw and uncorrected, one for each value of `Instrument.raw_axis`
    detector_c: float | None = None


@dataclass(slots=True)
class Replayed(Readout):
    """A stored frame, with the time that the engine first saw."""

    stamp_s: float = 0.0
    setup: Setup | None = None  # given with the first frame that it applies to
    new_baseline: bool = False  # with `setup`: changes of concentration are counted afresh from here


class Spectrometer(Protocol):
    """Any exception from `open`, `configure` or `read` has the unit closed and opened again by a new process."""

    def __init__(self, address: str, options: Mapping[str, str]) -> None:
        """Take the parts of `scheme:address?options`, and raise UserError if they are wrong. Touch no hardware."""

    def open(self) -> Instrument:
        """Connect, or raise Unavailable."""

    def configure(self, settings: Settings) -> None:
        """Apply every setting and empty any backlog, or raise SettingRefused. Also called after `open`."""

    def read(self) -> Readout:
        """Wait for the next whole frame. Raise rather than return a doubtful one."""

    def close(self) -> None:
        """Switch the lamp off and let go of the unit, which may have vanished or never opened."""


class Unavailable(UserError):
    """The unit cannot be opened just now. The daemon reports why, and keeps trying."""

    def __init__(self, cause: Literal["absent", "no_permission", "busy"], message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Unusable(UserError):
    """Trying again cannot help, as with a file that does not parse. A daemon that is starting gives up."""


class InstrumentFault(OSError):
    """A failure whose message names the cause and the fix, and so is shown as it is."""


class Exhausted(Exception):
    """A source with an end has reached it."""


class SettingRefused(UserError):
    """The unit works, but did not take a setting."""


def check_exposure(unit_name: str, integration_ms: float, range_ms: tuple[float, float]) -> None:
    """Raise SettingRefused if the exposure lies outside the unit's range. Both ends are allowed."""
    shortest_ms, longest_ms = range_ms
    if not shortest_ms <= integration_ms <= longest_ms:
        raise SettingRefused(
            f"The {unit_name} cannot expose for {integration_ms:g} ms. "
            f"Choose from {shortest_ms:g} to {longest_ms:g} ms."
        )


@dataclass(frozen=True)
class Listing:
    """One line of `optaxon devices`. A driver offers them from a static `discover() -> list[Listing]`."""

    uri: str
    description: str
    problem: str | None = None

"""Everything that turns frames into results, the model apart. Stored with each measurement."""

import math
from collections.abc import Iterable
from operator import not_
from typing import Self

from pydantic import Field

from .calibration import Calibration
from .instrument import Instrument
from .reasons import Reason, in_order
from .rules import Rules
from .settings import Geometry, Probe, Settings
from .value import Value


class Setup(Value):
    instrument: Instrument
    settings: Settings = Settings()
    probe: Probe = Probe()
    calibration: Calibration = Calibration()
    rules: Rules = Rules()
    lamp_on_s: float | None = None  # when our own line last switched the lamp on
    stated_geometry: Geometry | None = None  # of finished spectra
    site: str = Field("", exclude_if=not_)  # on the body, where a measurement or a table names one
    carried: tuple[Reason, ...] = ()  # of stored frames: why the station that took them gave no verdict

    def carrying(self, reasons: Iterable[Reason]) -> Self:
        return self.model_copy(update={"carried": in_order([*self.carried, *reasons])})

    def with_path_length_factor(self, factor: float) -> Self:
        return self.model_copy(update={"rules": self.rules.model_copy(update={"path_length_factor": factor})})

    @property
    def blind(self) -> bool:
        return Reason.BLIND in self.carried

    @property
    def carried_flags(self) -> list[Reason]:
        """For a new measurement of these frames. Blindness is no fault of a spectrum."""
        return [reason for reason in self.carried if reason != Reason.BLIND]

    @property
    def geometry(self) -> Geometry | None:
        return self.calibration.reference.geometry if self.calibration.reference else self.stated_geometry

    @property
    def frame_period_s(self) -> float:
        """The longest that a frame should take."""
        exposure_s = 0.0 if self.instrument.finished else self.settings.integration_ms / 1000
        return exposure_s + self.instrument.transfer_s

    @property
    def exposure_ladder_ms(self) -> list[float]:
        """The rungs that this instrument can take, rising. Those that dark current fills are left off."""
        shortest_ms, longest_ms = self.instrument.integration_range_ms or (0.0, 0.0)
        filled_ms = self.calibration.dark_fills_from_ms or math.inf
        rungs = {ms for ms in self.rules.exposure_ladder_ms if shortest_ms <= ms <= longest_ms and ms < filled_ms}
        return sorted(rungs) or [self.settings.integration_ms]

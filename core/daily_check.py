"""The daily check's limits and its result."""

from typing import Self

from pydantic import Field, model_validator

from .settings import Origin, Probe
from .value import Value

_SHARES = ("throughput", "lamp", "colour", "shape", "ripple")


class CheckLimits(Value):
    """The most that each figure may differ from the baseline, either way."""

    throughput: float = Field(0.08, gt=0)
    lamp: float = Field(0.05, gt=0)
    colour: float = Field(0.01, gt=0)
    shape: float = Field(0.01, gt=0)
    ripple: float = Field(0.005, gt=0)
    shift_nm: float = Field(0.25, gt=0)
    new_bad_pixels: int = Field(5, ge=0)

    @model_validator(mode="after")
    def _shares_are_fractions(self) -> Self:
        for name in _SHARES:
            if (share := getattr(self, name)) >= 1:  # a percentage by mistake, which would pass every check
                raise ValueError(f"the limit of {name} is a fraction. For {share:g}%, give {name}={share / 100:g}")
        return self


class Figure(Value):
    name: str
    value: float | None  # None where it could not be assessed
    limit: float

    @property
    def failed(self) -> bool:
        return self.value is not None and abs(self.value) > self.limit


class CheckResult(Value):
    """Decided once, as the check ends, and stored with its measurement."""

    is_baseline: bool
    baseline_id: str | None
    baseline_time: str | None
    passed: bool
    failed: tuple[str, ...]  # figures by name, or what was wrong with the signal
    advice: tuple[str, ...]
    figures: tuple[Figure, ...]


class DailyCheck(CheckResult):
    """A result, with the facts of its measurement."""

    id: str
    time: str
    instrument: str
    probe: Probe
    origin: Origin
    note: str
    result_stored: bool  # release 0.1.0 stored none, so its checks are judged by the default limits

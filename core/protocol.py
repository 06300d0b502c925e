"""A visit's protocol: its steps, and which measurements count for them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Self

from pydantic import Field, model_validator

from .measurement import Code, Goal
from .record import MeasurementRecord
from .settings import Probe
from .value import Value

MAX_VISIT_STEPS = 1000


@dataclass(frozen=True)
class VisitStep:
    number: int  # from 1
    probe: Probe
    site: str | None
    placement: int  # from 1

    def __str__(self) -> str:
        return ", ".join(filter(None, [str(self.probe), self.site, f"placement {self.placement}"]))

    def instruction(self, before: "VisitStep | None" = None) -> str:
        """What the operator does to get here from the step just taken. With none, nothing is assumed."""
        sentences = []
        if before is None or before.probe.fiber_um != self.probe.fiber_um:
            sentences.append(f"Fit the {self.probe.fiber_um:g} um fiber.")
        if before is None or before.probe.separation_mm != self.probe.separation_mm:
            sentences.append(f"Set the separation to {self.probe.separation_mm:g} mm.")
        place = f"the {self.site or 'skin'}"
        if before and (before.probe, before.site) == (self.probe, self.site):
            return f"Lift the probe, and place it again on {place}."
        return " ".join([*sentences, f"Place the probe on {place}."])


class VisitProtocol(Value):
    """Every separation with every fiber, at every site, so many times over."""

    name: Code
    separations_mm: tuple[Annotated[float, Field(gt=0, le=200)], ...] = Field(min_length=1)
    fibers_um: tuple[Annotated[float, Field(gt=0, le=20_000)], ...] = Field(min_length=1)
    sites: tuple[Code, ...] = ()
    placements: int = Field(1, ge=1)
    goal: Goal = Goal()

    @model_validator(mode="after")
    def _steps_are_distinct_and_few(self) -> Self:
        count = self.placements
        for name in ("separations_mm", "fibers_um", "sites"):
            values = getattr(self, name)
            if len(set(values)) < len(values):
                raise ValueError(f"{name} lists a value twice; for repeats, raise placements")
            count *= len(values) or 1
        if count > MAX_VISIT_STEPS:
            raise ValueError(f"it makes {count} steps, and the most is {MAX_VISIT_STEPS}")
        return self

    @property
    def steps(self) -> list[VisitStep]:
        """The fiber changes least often, since that is the slowest change to make."""
        probes = [Probe(separation_mm=mm, fiber_um=um) for um, mm in product(self.fibers_um, self.separations_mm)]
        sites: Sequence[str | None] = self.sites or (None,)
        combinations = product(probes, sites, range(1, self.placements + 1))
        return [VisitStep(number, *combination) for number, combination in enumerate(combinations, 1)]

    def latest_by_step(self, records: Iterable[MeasurementRecord]) -> dict[VisitStep, MeasurementRecord]:
        """Of one visit's records, the latest for each step that has one.

        A step is known by its setting and not by its number, so corrections and an edited protocol are followed.
        """
        latest = {(record.probe, record.site, record.tags.get("placement")): record for record in records}
        keys = {step: (step.probe, step.site or "", str(step.placement)) for step in self.steps}
        return {step: latest[key] for step, key in keys.items() if key in latest}

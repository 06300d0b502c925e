"""A visit: the steps of its protocol, and how far a subject has come through them.

Progress is read from the station's records and kept nowhere else, so any client can resume after any crash.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from ..core.errors import UserError
from ..core.measurement import Code, Entry, Goal
from ..core.record import TAGS, MeasurementRecord
from ..core.settings import Probe
from ..core.surveyed import SURVEYED
from ..core.text import folded
from ..core.value import Value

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


class Visit(Value):
    protocol: VisitProtocol
    subject: Code
    name: Code = "1"  # tells one subject's visits apart
    label: Code | None = None
    operator: Code | None = None
    survey: bool = False  # it helps to choose the setting

    def _holds(self, record: MeasurementRecord) -> bool:
        marks = (record.subject, record.tags.get("protocol"), record.tags.get("visit"))
        return marks == (self.subject, self.protocol.name, self.name)

    def entry(self, step: VisitStep, replaces: str | None = None) -> Entry:
        values = (self.protocol.name, self.name, step.number, step.placement, replaces)
        tags = {name: str(value) for name, value in zip(TAGS, values, strict=True) if value}
        return Entry(
            subject=self.subject,
            label=self.label,
            site=step.site,
            operator=self.operator,
            tags=tags | {SURVEYED: "yes"} if self.survey else tags,
        )

    def taken(
        self, records: Sequence[MeasurementRecord], failed_too: bool = False
    ) -> dict[VisitStep, MeasurementRecord]:
        """The latest measurement of each step that has one.

        A step is known by its setting and not by its number, so corrections and an edited protocol are followed.
        """
        latest = {
            (record.probe, record.site, record.tags.get("placement")): record
            for record in records
            if (record.succeeded or (failed_too and record.in_study)) and self._holds(record)
        }
        keys = {step: (step.probe, step.site or "", str(step.placement)) for step in self.protocol.steps}
        return {step: latest[key] for step, key in keys.items() if key in latest}

    def remaining(self, records: Sequence[MeasurementRecord], repeat: Collection[int] = ()) -> list[VisitStep]:
        """The steps not yet taken and those numbered in `repeat`, in the protocol's order."""
        taken = self.taken(records)
        return [step for step in self.protocol.steps if step not in taken or step.number in repeat]

    def resumed(self, records: Sequence[MeasurementRecord]) -> "Visit":
        """With the label of the steps already taken, so that one visit does not end up with two."""
        labels = {folded(record.label): record.label for record in self.taken(records).values() if record.label}
        if self.label and labels and folded(self.label) not in labels:
            raise UserError(
                f"This visit of {self.subject} was begun with the label {' and '.join(labels.values())}. "
                "Check the code, or give the visit another name."
            )
        return self if self.label or len(labels) != 1 else self.model_copy(update={"label": labels.popitem()[1]})

    def superseded(self, step: VisitStep, records: Sequence[MeasurementRecord]) -> str | None:
        """The id that a new measurement of this step replaces: an earlier try that is still in the study."""
        earlier = self.taken(records, failed_too=True).get(step)
        return earlier.id if earlier else None

    def progress(
        self, records: Sequence[MeasurementRecord], warnings: list[str], repeat: Collection[int] = ()
    ) -> dict[str, Any]:
        """The fields of `optaxon visit --json`. The steps in `repeat` were to be taken again, and were not."""
        taken, remaining = self.taken(records), [step.number for step in self.remaining(records, repeat)]
        total = len(self.protocol.steps)
        message = f"Visit {self.name} of {self.subject}: {len(taken)} of {total} steps are recorded."
        if untaken := ", ".join(str(step.number) for step in self.remaining(records)):
            message += f" Still to take: step(s) {untaken}. The same command resumes."
        if unrepeated := ", ".join(str(step.number) for step in taken if step.number in repeat):
            message += f" Step(s) {unrepeated} were not repeated, so the earlier try stands. Use --repeat."
        return {
            "subject": self.subject,
            "protocol": self.protocol.name,
            "visit": self.name,
            "complete": not remaining,
            "steps": total,
            "taken": [{"step": step.number, "id": record.id} for step, record in taken.items()],
            "remaining": remaining,
            "warnings": warnings,
            "message": message,
        }

"""What the operator should do next, with or without a visit's protocol."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.measurement import Entry, Goal
from ...core.reasons import ADVICE, Reason
from ...core.record import MeasurementRecord
from ...core.scene import Target
from ...core.settings import Probe
from ...daemon.messages import Status
from ...study.visit import Visit
from . import wording
from .tile import signal_reason

_MENDED_BY_MEASURING = (Reason.SETTLING, Reason.TOO_NOISY)
_DOING = {
    "dark": "Taking the dark",
    "reference": "Taking the reference",
    "background": "Taking the background",
    "autoexpose": "Finding the exposure",
    "measure": "Measuring",
}


@dataclass(frozen=True)
class Guide:
    title: str
    text: str
    button: str | None = None  # the one to press
    target: Target | None = None  # where the probe must be first


@dataclass(frozen=True)
class Stop:
    """The step of a visit that the Measure button would take."""

    number: int
    instruction: str
    probe: Probe
    repeat: bool
    entry: Entry
    goal: Goal


@dataclass(frozen=True)
class Route:
    steps: list[tuple[str, bool]]  # each in words, and whether it is taken
    stop: Stop | None  # None once all are
    obstacle: str | None = None  # why what was typed makes no visit


def plan_route(visit: Visit, records: Sequence[MeasurementRecord], chosen: int | None) -> Route:
    """The first step not yet taken, unless the operator has chosen one to jump to or repeat."""
    visit = visit.resumed(records)
    steps, taken = visit.protocol.steps, visit.taken(records)
    listed = [(wording.for_page(str(step)), step in taken) for step in steps]
    step = next((each for each in steps if each.number == chosen), None) or next(iter(visit.remaining(records)), None)
    if step is None:
        return Route(listed, None)
    before = max(taken, key=lambda each: (taken[each].time, each.number), default=None)
    entry = visit.entry(step, visit.superseded(step, records))
    instruction = wording.for_page(step.instruction(before))
    stop = Stop(step.number, instruction, step.probe, step in taken, entry, visit.protocol.goal)
    return Route(listed, stop)


def next_step(status: Status, route: Route | None) -> Guide:
    if status.state != "streaming":
        return Guide(wording.STATES[status.state][0], status.detail)
    if status.job and status.job.command in _DOING:
        title = _DOING[status.job.command]
        return Guide(title, "Hold the probe still." if status.job.message == title else status.job.message)
    if route and route.obstacle:
        return Guide("Check the entry", route.obstacle)
    if route and route.stop is None:
        return Guide("The visit is complete", "Enter the next subject, or choose a step to repeat.")
    if route and route.stop and route.stop.probe != status.probe:
        title = wording.for_page(f"Set the probe to {route.stop.probe}")
        return Guide(title, "Change it, then confirm the setting.", "confirm")
    if status.next_step != "measure":
        return _preparation(status)
    if (reason := signal_reason(status)) and reason not in _MENDED_BY_MEASURING:
        return Guide(wording.REASONS[reason], ADVICE[reason], target="tissue")
    if route and route.stop:
        title = f"{'Repeat' if route.stop.repeat else 'Measure'} step {route.stop.number} of {len(route.steps)}"
        return Guide(title, route.stop.instruction, "measure", "tissue")
    return Guide("Ready to measure", "Check the subject code, place the probe and hold it still.", "measure", "tissue")


def _preparation(status: Status) -> Guide:
    if status.next_step == "reference":
        return Guide("Take a reference", "Put the probe on the white tile first.", "reference", "tile")
    if status.next_step == "autoexpose":
        return Guide("Set the exposure", "Place the probe on the skin first.", "autoexpose", "tissue")
    if status.instrument and status.instrument.blocks_light:
        return Guide("Take a dark", "The instrument blocks the lamp by itself. Keep room light out.", "dark")
    return Guide("Take a dark", "Cap the probe first.", "dark", "cap")

"""What the operator should do next. The terminal and the operator page both show this one decision."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..core.protocol import VisitStep
from ..core.reasons import Reason, first_signal_reason
from ..core.record import MeasurementRecord
from ..core.settings import Probe
from ..daemon.commands import AutoExpose, Measure
from ..daemon.messages import NextStep, Status
from .preparation import MissingCalibration
from .visit import Visit

_CAPTURES = ("dark", "reference", "background", "autoexpose", "measure", "check")
# Measuring mends the first two. It goes on after a failed check, since a visit cannot be repeated.
_NO_OBSTACLE = (Reason.SETTLING, Reason.TOO_NOISY, Reason.CHECK_FAILED)


@dataclass(frozen=True)
class NextAction:
    kind: NextStep | Literal["wait", "set_probe", "finish"]
    probe: Probe | None = None  # the setting that the action needs, if it needs one
    obstacle: Reason | None = None  # a fault of the signal, to mend before measuring
    step: VisitStep | None = None  # the visit's next step, even if something else must be done first
    step_commands: tuple[AutoExpose | Measure, ...] = ()  # sent in this order, they take that step


def next_action(
    status: Status,
    visit: Visit | None = None,
    records: Sequence[MeasurementRecord] = (),
    *,
    chosen: int | None = None,
    repeat: Collection[int] = (),
    passed: Collection[int] = (),
    missing: MissingCalibration | None = None,
) -> NextAction:
    """Decide from the station's status and, in a visit, from its protocol and the records.

    The operator may overrule the protocol by step number: `chosen` is taken next, those in `repeat` are taken again,
    and those in `passed` are no longer offered. The status tells only of the present setting's calibration. With
    `missing`, that of the whole visit comes first, so that the probe need not leave the subject later. One that
    is about to expire is renewed before a step.
    """
    if missing and missing.darks:
        return NextAction("dark")
    if missing and missing.references:
        return NextAction("reference", missing.references[0])
    action = NextAction("measure")
    if visit:
        steps = [step for step in visit.protocol.steps if step.number == chosen]
        steps += [step for step in visit.remaining(records, repeat) if step.number not in passed]
        action = _take_step(status, visit, records, steps[0]) if steps else NextAction("finish")
    if status.state != "streaming":
        return replace(action, kind="connect")
    if status.job and status.job.command in _CAPTURES:
        return replace(action, kind="wait")
    if action.kind != "measure":
        return action
    if action.step and status.calibration.expiring and status.next_step != "dark":
        return replace(action, kind=status.calibration.expiring[0])
    if status.next_step == "autoexpose" and AutoExpose() in action.step_commands:
        return action
    reason = first_signal_reason(status.withheld)
    obstacle = None if reason in _NO_OBSTACLE else reason
    return replace(action, kind=status.next_step, obstacle=obstacle)


def _take_step(status: Status, visit: Visit, records: Sequence[MeasurementRecord], step: VisitStep) -> NextAction:
    entry = visit.entry(step, visit.superseded(step, records))
    measure = Measure(entry=entry, goal=visit.protocol.goal, protocol=visit.protocol if visit.gets_verdict else None)
    can_expose = status.instrument and status.instrument.integration_range_ms
    commands = (AutoExpose(), measure) if can_expose else (measure,)
    return NextAction("measure" if step.probe == status.probe else "set_probe", step.probe, None, step, commands)

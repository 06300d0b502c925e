"""`optaxon visit`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...core.errors import UserError
from ..options import AsJson, Connect, Operator, StationFolder, print_json
from ..remote import connected, login_name

if TYPE_CHECKING:
    from ...daemon.client import Client
    from ...study.visit import Visit

UNFINISHED_EXIT = 3

Label = Annotated[str | None, typer.Option(help="The diagnosis or group, if it is known by now.")]
VisitName = Annotated[str, typer.Option("--visit", metavar="NAME", help="Another name starts the steps afresh.")]
Repeat = Annotated[
    list[int] | None, typer.Option(metavar="STEP", help="Take this step again, voiding the earlier. Repeatable.")
]
MoveScene = Annotated[bool, typer.Option(help="On the simulator, move the probe as the steps say.")]


def visit(
    subject: Annotated[str, typer.Option(metavar="ID", help="The subject's code. Never a name.")],
    protocol: Annotated[Path, typer.Option(metavar="FILE", help="The separations, fibers, sites and placements.")],
    label: Label = None,
    name: VisitName = "1",
    calibrate: Annotated[
        bool, typer.Option("--calibrate", help="First lead through any darks and references that are lacking.")
    ] = False,
    repeat: Repeat = None,
    operator: Operator = None,
    move_scene: MoveScene = True,
    station: StationFolder = None,
    connect: Connect = None,
    as_json: AsJson = False,
) -> None:
    """Lead the operator through a protocol's measurements of one subject.

    The same command resumes a visit that was left unfinished, which exits with status 3.

    Example: optaxon visit --subject S017 --protocol temple.toml
    """
    from ...study.protocol_file import read_protocol
    from ...study.visit import Visit

    planned = read_protocol(protocol)
    with connected(station, connect) as client:
        plan = Visit(
            protocol=planned, subject=subject, name=name, label=label or None, operator=operator or login_name()
        )
        progress = conduct(client, plan, calibrate, repeat or [], move_scene)
    if as_json:
        print_json(progress)
    else:
        print(progress["message"])
    if not progress["complete"]:
        raise typer.Exit(UNFINISHED_EXIT)


def conduct(client: "Client", plan: "Visit", calibrate: bool, repeat: list[int], move_scene: bool) -> dict[str, Any]:
    """Lead through what remains, and give the progress as it is then on record."""
    from ...daemon.client import Unreachable
    from ..visit_dialogue import Guide, Quit, say

    steps = plan.protocol.steps
    if not all(1 <= number <= len(steps) for number in repeat):
        raise UserError(f"The protocol {plan.protocol.name} has steps 1 to {len(steps)}. Give --repeat one of those.")
    guide = Guide(client, plan, move_scene)
    taken = plan.taken(guide.records)
    waiting = [step for step in steps if step not in taken or step.number in repeat]
    if taken:
        latest = max(record.time for record in taken.values()).isoformat()
        say(f"{plan.subject} already has {len(taken)} of {len(steps)} steps of this visit, the latest at {latest}.")
    if not waiting:
        say("Nothing was measured now. For a new visit, check the code, or give --visit another name.")
    try:
        with suppress(Quit):
            if waiting:
                guide.prepare(waiting, calibrate)
                guide.lead(waiting)
    except Unreachable as error:
        raise UserError(f"{error} The steps recorded so far are safe, and the same command resumes.") from None
    taken, remaining = plan.taken(guide.records), [step.number for step in plan.remaining(guide.records)]
    left = f"Still to take: step(s) {', '.join(map(str, remaining))}. The same command resumes."
    return plan.where | {
        "complete": not remaining,
        "steps": len(steps),
        "taken": [{"step": step.number, "id": record.id} for step, record in taken.items()],
        "remaining": remaining,
        "warnings": list(guide.warnings.values()),
        "message": f"Visit {plan.name} of {plan.subject}: {len(taken)} of {len(steps)} steps are recorded."
        + f" {left}" * bool(remaining),
    }

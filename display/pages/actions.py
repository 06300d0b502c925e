"""The commands that the operator page may pass to a daemon."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from ...core.errors import UserError
from ...daemon import commands
from ...daemon.client import Unreachable
from ...daemon.messages import Job
from ..feed import Feed
from .operator_words import for_the_operator
from .steps import StepTaker, TakeStep

_TIMEOUT_S = 2.0

# Unblinding and swapping the model are left to the command line.
_Allowed = (
    commands.GetJob
    | commands.Cancel
    | commands.TakeDark
    | commands.TakeReference
    | commands.TakeBackground
    | commands.AutoExpose
    | commands.Set
    | commands.MoveScene
    | commands.Measure
    | TakeStep
    | commands.Check
    | commands.Amend
    | commands.AcceptLoss
    | commands.StartRun
    | commands.StopRun
    | commands.AddMark
    | commands.TakeBaseline
)
_PARSER: TypeAdapter[_Allowed] = TypeAdapter(Annotated[_Allowed, Field(discriminator="command")])


def pass_on(feed: Feed, steps: StepTaker, body: bytes) -> Job:
    """Blocks. The boot id stays the page's own, so a daemon that the operator has not seen refuses the command."""
    request = _PARSER.validate_json(body)
    if isinstance(request, commands.Cancel):
        request = steps.aimed(request)
    try:
        with feed.client() as client:
            if isinstance(request, TakeStep):
                return _as_shown(steps.take(client, request))
            job = client.request(request, timeout_s=_TIMEOUT_S)[0].job
    except Unreachable as error:
        raise UserError(f"{error} Check whether the command took effect before repeating it.") from None
    assert job is not None
    return _as_shown(job)


def _as_shown(job: Job) -> Job:
    """The result is dropped: a verdict reaches a page only by way of a valid status."""
    state = "failed" if job.command == "check" and job.result.get("passed") is False else job.state
    return job.model_copy(update={"state": state, "message": for_the_operator(job.message), "result": {}})

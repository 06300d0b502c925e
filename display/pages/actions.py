"""The commands that the operator page may pass to a daemon."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from ...core.errors import UserError
from ...daemon import commands
from ...daemon.client import Unreachable
from ...daemon.messages import Job
from ..feed import Feed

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
    | commands.StartRun
    | commands.StopRun
    | commands.AddMark
    | commands.TakeBaseline
)
_PARSER: TypeAdapter[_Allowed] = TypeAdapter(Annotated[_Allowed, Field(discriminator="command")])


def pass_on(feed: Feed, body: bytes) -> Job:
    """Blocks. The boot id stays the page's own, so a daemon that the operator has not seen refuses the command."""
    request = _PARSER.validate_json(body)
    try:
        with feed.client() as client:
            job = client.request(request, timeout_s=_TIMEOUT_S)[0].job
    except Unreachable as error:
        raise UserError(f"{error} Check whether the command took effect before repeating it.") from None
    assert job is not None
    # The result is dropped: a verdict reaches a page only by way of a valid status.
    return job.model_copy(update={"result": {}})

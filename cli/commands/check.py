"""`optaxon ctl check`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import UserError
from ..options import AsJson, Operator, StationFolder, print_json
from ..remote import carry_out, caution, connected, login_name

if TYPE_CHECKING:
    from ...study.daily_check import CheckLimits

FAILED_EXIT = 3
_TREND_CHECKS = 10
_DAMAGED = "the recording is damaged ({!r}). Run `optaxon records verify`."
_SHARES = ("throughput", "lamp", "colour", "shape", "ripple")


def check(
    new_baseline: Annotated[
        str | None, typer.Option(metavar="REASON", help="Make today's the baseline, as after a new lamp or phantom.")
    ] = None,
    history: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Measure nothing, and show the last N checks.")
    ] = None,
    limit: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Another limit, as in throughput=0.15. Repeatable.")
    ] = None,
    operator: Operator = None,
    move_scene: Annotated[bool, typer.Option(help="On the simulator, put the probe on the phantom and back.")] = True,
    station: StationFolder = None,
    as_json: AsJson = False,
) -> None:
    """Measure the phantom, and pass or fail it against the baseline. Take the day's dark and reference first.

    The station's first check becomes its baseline. Exits 3 on a fail, and 1 if it could not measure.

    Example: optaxon ctl check
    """
    from ...daemon.folder import Folder
    from ...display.reports.check_summary import summarise_checks
    from ...formats.recording.reader import Recording
    from ...study.check_history import judge_checks
    from ...study.check_measurement import measure_phantom
    from ..printing import print_summary
    from ..recorded import recording_path

    limits, today_id = _limits(limit or []), None
    if new_baseline is not None and (history or not new_baseline.strip()):
        raise UserError("A new baseline is measured now, and goes on record. Give its reason, and no --history.")
    if history is None:
        with connected(station, None) as client:
            path, run = Folder.find(station).recording, partial(carry_out, client)
            today_id = measure_phantom(client, path, new_baseline, operator or login_name(), move_scene, run)
    with Recording(recording_path(station), lambda part: caution(_DAMAGED.format(part))) as recording:
        checks = judge_checks(recording, limits, history or _TREND_CHECKS, like=today_id)
    if not checks or today_id not in (None, checks[-1].id):
        raise UserError(f"{recording.path} holds no such check. Put the probe on the phantom, and run this again.")
    if as_json:
        dumped = [each.model_dump(mode="json") for each in checks]
        print_json(dumped[-1] | {"history": dumped})
    else:
        print_summary(summarise_checks(checks))
    if not checks[-1].passed:
        raise typer.Exit(FAILED_EXIT)


def _limits(clauses: list[str]) -> "CheckLimits":
    from ...study.daily_check import CheckLimits
    from ..study_options import checked

    given = {name: value for name, _, value in (clause.partition("=") for clause in clauses)}
    if given.keys() - CheckLimits.model_fields.keys():
        raise UserError(f"--limit takes NAME=VALUE, where the name is one of {', '.join(CheckLimits.model_fields)}.")
    limits = checked(CheckLimits, **given)
    for name in _SHARES:
        if (share := getattr(limits, name)) >= 1:  # a percentage by mistake, which would pass every check
            raise UserError(f"The limit of {name} is a fraction below 1. For {share:g}%, give {name}={share / 100:g}.")
    return limits

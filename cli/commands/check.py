"""`optaxon ctl check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import UserError
from ..options import AsJson, Operator, StationFolder, note, print_json
from ..remote import carry_out, connected, login_name

if TYPE_CHECKING:
    from ...daemon.client import Client
    from ...formats.recording.table import RecordWithHistory
    from ...study.daily_check import CheckLimits

FAILED_EXIT = 3
_FRAMES = 32
_TREND_CHECKS = 10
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
    from ...display.reports.check_summary import summarise_checks
    from ...formats.recording.reader import Recording
    from ...study.check_history import judge_checks
    from ..printing import print_summary
    from ..recorded import recording_path

    limits, today_id = _limits(limit or []), None
    if new_baseline is not None and (history or not new_baseline.strip()):
        raise UserError("A new baseline is measured now, and goes on record. Give its reason, and no --history.")
    if history is None:
        with connected(station, None) as client:
            today_id = _measure(client, station, new_baseline, operator or login_name(), move_scene)
    with Recording(recording_path(station), _say_damaged) as recording:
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


def _say_damaged(part: str) -> None:
    note(f"Caution: the recording is damaged ({part!r}). Run `optaxon records verify`.")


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


def _measure(client: "Client", station: Path | None, reason: str | None, operator: str | None, move: bool) -> str:
    """At the baseline's exposure, where hot pixels and linearity are the same. The station is left as it was found."""
    from ...core.measurement import Entry, Goal
    from ...daemon.commands import AutoExpose, Measure, MoveScene, Set
    from ...study.check_history import BASELINE
    from ..visit_dialogue import streaming_status

    status = streaming_status(client)
    if status.replayed or status.instrument is None:
        raise UserError("A replay has no lamp or fiber to check. Run this on an instrument or the simulator.")
    baseline = None if reason else _baseline(station, status.instrument.name, str(status.probe))
    entry = Entry(
        subject="phantom", purpose="check", operator=operator, note=reason, tags={} if baseline else {BASELINE: "yes"}
    )
    settable, scene = status.instrument.integration_range_ms is not None, status.scene if move else None
    try:
        if scene:
            client.run(MoveScene(target="phantom", place_again=True))
        if settable:
            client.run(Set(integration_ms=baseline.stored.opening.integration_ms) if baseline else AutoExpose())
        return str(carry_out(client, Measure(entry=entry, goal=Goal(frames=_FRAMES))).result["id"])
    finally:
        if client.status().state == "streaming":
            client.run(Set(integration_ms=status.settings.integration_ms if settable else None, clear=("subject",)))
            if scene:
                client.run(MoveScene(target=scene.target))


def _baseline(station: Path | None, instrument: str, probe: str) -> "RecordWithHistory | None":
    """None only on a station that never had one. A probe left at another setting must not pass by being new."""
    from ...daemon.folder import Folder
    from ...formats.recording.reader import Recording
    from ...formats.recording.table import read_records
    from ...study.check_history import is_baseline

    path = Folder.find(station).recording
    if not path.exists():
        return None
    with Recording(path, lambda _: None) as recording:  # damage is told with the result
        records = read_records(recording, "check")
        baselines = {
            (record.instrument, str(record.probe)): record for record in records if is_baseline(recording, record)
        }
    if (instrument, probe) not in baselines and any(record.stored.ending == "completed" for record in records):
        others = "; ".join(f"{name} at {setting}" for name, setting in baselines) or "none"
        raise UserError(
            f"There is no baseline for {instrument} at {probe} (there is for: {others}). "
            "Go back to that setting, or start one with --new-baseline REASON."
        )
    return baselines.get((instrument, probe))

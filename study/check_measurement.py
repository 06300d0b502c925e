"""Measuring the phantom for the daily check."""

from collections.abc import Callable
from pathlib import Path

from ..core.errors import UserError
from ..core.measurement import Entry, Goal
from ..core.settings import Probe
from ..daemon.client import Client
from ..daemon.commands import AutoExpose, Measure, MoveScene, Set
from ..daemon.messages import Job
from ..formats.recording.reader import Recording
from ..formats.recording.table import RecordWithHistory, read_records
from .check_history import BASELINE, is_baseline
from .preparation import streaming_status

_FRAMES = 32


def measure_phantom(
    client: Client, path: Path, reason: str | None, operator: str | None, move: bool, run: Callable[[Measure], Job]
) -> str:
    """Measure at the baseline's exposure, where hot pixels and linearity are the same, and return the id.

    `path` is the station's recording. A `reason` starts a new baseline. With `move`, a simulated probe is put on the
    phantom. `run` carries out the measurement itself. The station is left as it was found.
    """
    status = streaming_status(client)
    if status.replayed or status.instrument is None:
        raise UserError("A replay has no lamp or fiber to check. Run this on an instrument or the simulator.")
    baseline = None if reason or not path.exists() else _baseline(path, status.instrument.name, status.probe)
    tags = {} if baseline else {BASELINE: "yes"}
    entry = Entry(subject="phantom", purpose="check", operator=operator, note=reason, tags=tags)
    settable = status.instrument.integration_range_ms is not None
    scene = status.scene if move else None
    try:
        if scene:
            client.run(MoveScene(target="phantom", place_again=True))
        if settable:
            client.run(Set(integration_ms=baseline.stored.opening.integration_ms) if baseline else AutoExpose())
        return str(run(Measure(entry=entry, goal=Goal(frames=_FRAMES))).result["id"])
    finally:
        if client.status().state == "streaming":
            client.run(Set(integration_ms=status.settings.integration_ms if settable else None, clear=("subject",)))
            if scene:
                client.run(MoveScene(target=scene.target))


def _baseline(path: Path, instrument: str, probe: Probe) -> RecordWithHistory | None:
    """None only on a station that never had one. A probe left at another setting must not pass by being new."""
    with Recording(path, lambda _: None) as recording:  # damage is reported later, with the result
        checks = read_records(recording, "check")
        baselines = {(each.instrument, str(each.probe)): each for each in checks if is_baseline(recording, each)}
    baseline = baselines.get((instrument, str(probe)))
    if baseline is None and any(each.stored.ending == "completed" for each in checks):
        others = "; ".join(f"{name} at {setting}" for name, setting in baselines) or "none"
        raise UserError(
            f"There is no baseline for {instrument} at {probe} (there is for: {others}). "
            "Go back to that setting, or start one with --new-baseline REASON."
        )
    return baseline

"""Writing runs out of a recording, as a table of each frame's values, as SNIRF or as raw frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.errors import UserError
from ..core.trace import TracedFrame
from ..engine.tracing import trace_passages, with_marks
from ..formats.recording.frames_archive import write_frames
from ..formats.recording.reader import Recording
from ..formats.recording.runs import run_marks, run_passages
from ..formats.recording.table import RecordWithHistory
from ..formats.snirf.heading import Heading
from ..formats.snirf.writer import snirf_file
from ..formats.trace_table import trace_table


def export_runs(
    recording: Recording, records: Sequence[RecordWithHistory], path: Path, voided: bool, overwrite: bool
) -> int:
    """The path's ending says in what form. Returns how many were written. An interrupted run counts too."""
    chosen = [record for record in records if voided or record.state != "voided"]
    if not chosen:
        hint = "See --voided." if records else "Check --station, or record one with `optaxon monitor`."
        raise UserError(f"{recording.path} has no run to export. {hint}")
    if path.suffix.lower() == ".npz":
        return len(write_frames(recording, chosen, path, overwrite))
    if path.suffix.lower() != ".snirf":
        output = trace_table(path, overwrite)
    elif len(chosen) == 1:
        output = snirf_file(path, overwrite, lambda: Heading(run_passages(recording, chosen[0]), chosen))
    else:
        raise UserError(f"A SNIRF file holds one run, and there are {len(chosen)}. Choose one with --id.")
    with output as add_frame:
        for record in chosen:
            with recording.tolerating(f"{record.stored.name}, which is written only as far as the damage"):
                for frame in trace_run(recording, record):
                    add_frame(frame)
    return len(chosen)


def trace_run(recording: Recording, record: RecordWithHistory) -> Iterator[TracedFrame]:
    """Each frame's values as the station gave them at the time, with the marks."""
    frames = trace_passages(lambda: run_passages(recording, record))
    return with_marks(frames, {record.id: run_marks(recording, record)})

"""What `optaxon inspect` says of a recording."""

from pathlib import Path

from ...formats.recording.reader import Recording
from ...formats.recording.table import read_records, records_to_study, time_text, window_on
from ...formats.recording.tally import tally
from .spectra import Description, describe_study

_SHOWN = {"Spectra", "Axis", "Values", "subject", "label", "site", "instrument", "separation_mm", "fiber_um"}
_SHOWN |= {"quantity", "origin", "model_id"}


def describe_recording(path: Path) -> Description:
    """The spectra are those of the study, on the axis of its latest measurement."""
    damage: list[str] = []
    with Recording(path, damage.append) as recording:
        records, name = read_records(recording, None), f"optaxon recording, version {recording.format_version}"
        of_study = [record for record in records if record.stored.purpose == "study"]
        kept = [record for record in of_study if record.in_study]
        fields: dict[str, object] = {"spectra": 0, "axis": [], "values": [], "integration_ms": None}
        lines: list[tuple[str, str]] = []
        if kept:
            on_axis = []
            for record in kept:
                with recording.tolerating(record.stored.name):
                    if window_on(recording.axis(record.stored), recording.axis(kept[-1].stored)):
                        on_axis.append(record)
            fields, lines = describe_study(records_to_study(recording, on_axis), "")
            lines = [line for line in lines if line[0] in _SHOWN]
            if len(on_axis) < len(kept):
                lines.append(("Other axes", f"{len(kept) - len(on_axis)} more measurement(s)"))
        stretches = [record.stored for record in records if record.stored.purpose == "continuous"]
        frames, latest_s = 0, max((record.stored.opening.started_unix_s for record in records), default=0.0)
        for stored in stretches:
            with recording.tolerating(stored.name):
                times_s = recording.checked_stamps(stored)["unix_s"]
                frames, latest_s = frames + len(times_s), float(times_s.max(initial=latest_s))
                fields["axis"] = fields["axis"] or recording.axis(stored).tolist()
    checks, runs = (sum(record.stored.purpose == purpose for record in records) for purpose in ("check", "run"))
    fields |= {"kind": "recording", "format": name, "attempts": tally(of_study).model_dump(), "checks": checks}
    fields |= {"continuous_stretches": len(stretches), "continuous_frames": frames, "runs": runs, "damaged": damage}
    overview = {
        "Format": name,
        "Taken": f"{records[0].time.isoformat()} to {time_text(latest_s)}" if records else "nothing yet",
        "Measurements": str(tally(of_study)) if of_study else "",
        "Daily checks": str(checks or ""),
        "Runs": str(runs or ""),
        "Continuous": f"{frames:,} frames in {len(stretches):,} stretch(es)" if stretches else "",
        "DAMAGED": "; ".join(damage[:5]),
    }
    return Description(fields, [*((heading, text) for heading, text in overview.items() if text), *lines])

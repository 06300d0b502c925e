"""What `optaxon inspect` says of a recording."""

from pathlib import Path

from ...formats.recording.reader import Recording
from ...formats.recording.table import read_rows, rows_to_study, time_text, window_on
from ...formats.recording.tally import tally
from .spectra import Description, describe_study

_SHOWN = {"Spectra", "Axis", "Values", "subject", "label", "site", "instrument", "separation_mm", "fiber_um"}
_SHOWN |= {"quantity", "origin", "model_id"}


def describe_recording(path: Path) -> Description:
    """The spectra are those of the study, on the axis of its latest measurement."""
    damage: list[str] = []
    with Recording(path, damage.append) as recording:
        rows, name = read_rows(recording, None), f"optaxon recording, version {recording.format_version}"
        of_study = [row for row in rows if row.record.purpose == "study"]
        kept = [row for row in of_study if row.in_study]
        fields: dict[str, object] = {"spectra": 0, "axis": [], "values": [], "integration_ms": None}
        lines: list[tuple[str, str]] = []
        if kept:
            on_axis = []
            for row in kept:
                with recording.tolerating(row.record.name):
                    if window_on(recording.axis(row.record), recording.axis(kept[-1].record)):
                        on_axis.append(row)
            fields, lines = describe_study(rows_to_study(recording, on_axis), "")
            lines = [line for line in lines if line[0] in _SHOWN]
            lines += [("Other axes", f"{len(kept) - len(on_axis)} more measurement(s)")] * (len(on_axis) < len(kept))
        stretches = [row.record for row in rows if row.record.purpose == "continuous"]
        frames, latest_s = 0, max((row.record.opening.started_unix_s for row in rows), default=0.0)
        for record in stretches:
            with recording.tolerating(record.name):
                times_s = recording.checked_stamps(record)["unix_s"]
                frames, latest_s = frames + len(times_s), float(times_s.max(initial=latest_s))
                fields["axis"] = fields["axis"] or recording.axis(record).tolist()
    checks = len(rows) - len(of_study) - len(stretches)
    fields |= {"kind": "recording", "format": name, "attempts": tally(of_study).model_dump(), "checks": checks}
    fields |= {"continuous_stretches": len(stretches), "continuous_frames": frames, "damaged": damage}
    overview = {
        "Format": name,
        "Taken": f"{rows[0].cells['time']} to {time_text(latest_s)}" if rows else "nothing yet",
        "Measurements": str(tally(of_study)) if of_study else "",
        "Daily checks": str(checks or ""),
        "Continuous": f"{frames:,} frames in {len(stretches):,} stretch(es)" if stretches else "",
        "DAMAGED": "; ".join(damage[:5]),
    }
    return Description(fields, [*((heading, text) for heading, text in overview.items() if text), *lines])

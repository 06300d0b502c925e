"""The tissue's values, and a run, in words."""

from ..core.run import Mark
from ..core.text import printable
from ..daemon.messages import RunReport, Tissue


def clock_text(seconds: float) -> str:
    minutes, whole_s = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole_s:02}"


def tissue_text(message: Tissue) -> str:
    """Where the changes are absent, it says what to do."""
    parts, changes = [], message.tissue
    if changes:
        oxcco = "" if changes.oxcco_um is None else f", oxCCO {changes.oxcco_um:+.2f}"
        parts.append(
            f"HbO2 {changes.hbo2_um:+.2f}, HHb {changes.hhb_um:+.2f}{oxcco} uM "
            f"(baseline {changes.baseline}, path length factor {changes.path_length_factor:g})."
        )
    else:
        causes = message.absent.get("hbo2_um", ())
        parts += [f"No changes ({', '.join(causes)}).", *(message.advice.get(cause, "") for cause in causes[:1])]
    if message.saturation:
        parts.append(f"Saturation about {message.saturation.sto2_percent:.0f}%.")
    if message.pulse:
        parts.append(f"Pulse {message.pulse.rate_per_min:.0f} a minute.")
    return " ".join(parts)


def mark_text(mark: Mark) -> str:
    return printable(f"Mark {mark.number} at {clock_text(mark.time_s)}" + (f": {mark.text}" if mark.text else ""))


def run_text(run: RunReport) -> str:
    planned = f" of {clock_text(run.planned_s)}" if run.planned_s and not run.cause else ""
    extent = f"{clock_text(run.time_s)}{planned}, {run.frames:,} frames, {run.marks} mark(s)"
    return printable(f"{run.id} of {run.subject}, {run.state}: {extent}. {run.cause or ''}".rstrip())

"""A measurement as a line of the operator page's list."""

from ...core.reasons import Reason
from ...core.record import MeasurementRecord, cell_text
from ...core.text import percent
from . import wording

_ENDINGS = {
    "timed_out": "Timed out",
    "probe_moved": "Probe moved",
    "cancelled": "Cancelled",
    "interrupted": "Interrupted",
    "voided": "Voided",
}
_SHOWN = ("time", "subject", "label", "site", "note", "separation_mm", "fiber_um", "frames", "snr_median", "origin")


def record_line(record: MeasurementRecord, blind: bool) -> dict[str, str]:
    kind, result = _result(record, blind)
    visit_kind, visit_result = _visit_result(record, blind)
    return {name: cell_text(getattr(record, name)) for name in _SHOWN} | {
        "kind": kind,
        "result": result,
        "visit_kind": visit_kind,
        "visit_result": visit_result,
    }


def _visit_result(record: MeasurementRecord, blind: bool) -> tuple[str, str]:
    if not record.has_visit_outcome or not record.in_study:
        return "", ""
    if record.visit_probability is not None and not blind and not record.visit_withheld:
        return "verdict", f"{record.visit_verdict} {percent(record.visit_probability)}"
    return _withheld((Reason.BLIND,) if blind else record.visit_withheld)


def _result(record: MeasurementRecord, blind: bool) -> tuple[str, str]:
    if record.state != "completed":
        return "withheld", _ENDINGS.get(record.state, "Not finished")
    if record.probability is not None and not blind and not record.withheld:
        return "verdict", f"{record.verdict} {percent(record.probability)}"
    flags = [Reason(code) for code in record.flags if code in wording.REASONS]
    return _withheld((*flags, Reason.BLIND) if blind else record.withheld)


def _withheld(reasons: tuple[Reason, ...]) -> tuple[str, str]:
    if not reasons:
        return "withheld", "No verdict"
    reason = reasons[0]
    needs_no_mending = reason in (Reason.BLIND, Reason.NO_MODEL, Reason.UNDECIDED)
    return "recorded" if needs_no_mending else "withheld", wording.headline(reason)

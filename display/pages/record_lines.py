"""The day's measurements as lines of the operator page's list, each with what may be done to it."""

from collections import defaultdict
from collections.abc import Sequence

from ...core.reasons import Reason
from ...core.record import MeasurementRecord, cell_text
from ...core.text import percent
from . import wording

Line = dict[str, object]

_ENDINGS = {
    "timed_out": "Timed out",
    "probe_moved": "Probe moved",
    "cancelled": "Cancelled",
    "interrupted": "Interrupted",
    "voided": "Voided",
}
_OF_PERSON, _OF_PLACE = ("subject", "label"), ("site", "separation_mm", "fiber_um")
_SHOWN = ("time", *_OF_PERSON, *_OF_PLACE, "note", "frames", "snr_median", "origin")
_RECORDED = ("recorded", "Recorded")


def day_lines(shown: Sequence[MeasurementRecord], recent: Sequence[MeasurementRecord], blind: bool) -> list[Line]:
    """`shown` is newest first. A visit's line comes before its steps, and stands for those in `recent` too."""
    visits, groups = defaultdict(list), defaultdict(list)
    for record in recent:
        visits[record.visit_key].append(record)
    for record in shown:
        groups[record.visit_key if _is_step(record) else record.id].append(record)
    lines = []
    for records in groups.values():
        if _is_step(records[0]):
            lines.append(_visit_line(visits[records[0].visit_key], blind))
        lines += [_line(record, blind) for record in records]
    return lines


def _is_step(record: MeasurementRecord) -> bool:
    return {"visit", "step"} <= record.tags.keys()


def _line(record: MeasurementRecord, blind: bool) -> Line:
    is_step = _is_step(record)
    kind, result = _result(record, blind)
    part = f"step {record.tags['step']}" if is_step else ""
    return {name: cell_text(getattr(record, name)) for name in _SHOWN} | {
        "key": record.id,
        "title": f"{record.subject}, visit {record.tags['visit']}, {part}" if is_step else record.subject,
        "part": part,
        "is_step": is_step,
        "of_visit": is_step,
        "kind": kind,
        "result": result,
        "correctable": (*_OF_PERSON, *_OF_PLACE),
        "ids": [record.id],
        "void_ids": [record.id] if record.in_study else [],
        "restore_ids": [record.id] if record.state == "voided" else [],
    }


def _visit_line(records: Sequence[MeasurementRecord], blind: bool) -> Line:
    """Oldest first. Restoring a visit brings back each step's last try, and not those that it replaced."""
    kept = [record for record in records if record.in_study]
    last, part = (kept or records)[-1], f"visit {records[0].tags['visit']}"
    last_voided = {record.tags.get("step"): record.id for record in records if record.state == "voided"}
    kind, result = _visit_result(kept, blind) if kept or not last_voided else ("withheld", _ENDINGS["voided"])
    return dict.fromkeys(_SHOWN, "") | {
        "key": f"visit {records[0].id}",
        "title": f"{last.subject}, {part}",
        "time": cell_text(last.time),
        "subject": last.subject,
        "label": " and ".join(dict.fromkeys(record.label for record in kept or records if record.label)),
        "origin": last.origin,
        "part": part,
        "is_step": False,
        "of_visit": True,
        "kind": kind,
        "result": result,
        "correctable": _OF_PERSON,
        "ids": [record.id for record in records],
        "void_ids": [record.id for record in kept],
        "restore_ids": [] if kept else list(last_voided.values()),
    }


def _visit_result(kept: Sequence[MeasurementRecord], blind: bool) -> tuple[str, str]:
    record = next((each for each in reversed(kept) if each.has_visit_outcome), None)
    if record is None:
        return "recorded", "No verdict yet"
    if record.visit_probability is not None and not blind and not record.visit_withheld:
        return "verdict", f"{record.visit_verdict} {percent(record.visit_probability)}"
    return _withheld((Reason.BLIND,) if blind else record.visit_withheld)


def _result(record: MeasurementRecord, blind: bool) -> tuple[str, str]:
    """A step shows only its faults. Its own verdict is not the person's, and would invite repeating it."""
    if record.state != "completed":
        return "withheld", _ENDINGS.get(record.state, "Not finished")
    if record.probability is not None and not blind and not record.withheld:
        return _RECORDED if _is_step(record) else ("verdict", f"{record.verdict} {percent(record.probability)}")
    flags = [Reason(code) for code in record.flags if code in wording.REASONS]
    kind, words = _withheld((*flags, Reason.BLIND) if blind else record.withheld)
    return _RECORDED if _is_step(record) and kind == "recorded" else (kind, words)


def _withheld(reasons: tuple[Reason, ...]) -> tuple[str, str]:
    if not reasons:
        return "withheld", "No verdict"
    reason = reasons[0]
    if reason == Reason.NO_MODEL:  # usual while a cohort is gathered
        return _RECORDED
    return "recorded" if reason in (Reason.BLIND, Reason.UNDECIDED) else "withheld", wording.headline(reason)

"""Correcting, voiding and restoring measurements. What was first entered stays on record."""

from collections.abc import Mapping, Sequence
from contextlib import closing

from ..core.measurement import Code, Note
from ..core.settings import Probe
from ..core.spelling import SPELLED_COLUMNS, Spellings
from ..core.value import Value
from ..formats.recording.reader import Recording
from ..formats.recording.table import VOID, RecordWithHistory, find_record, read_records
from ..formats.recording.writer import Amendment, RecordingWriter
from ..models.cohort.selection import Selection
from .lookup import select_among


class Signature(Value):
    """Who makes a change, and why."""

    operator: Code | None
    reason: Note


def amend(recording: Recording, amendments: Sequence[Amendment]) -> None:
    """Write all or none. It closes the recording first, since a reader locks a restored backup against a writer."""
    if amendments:
        recording.close()
        with closing(RecordingWriter(recording.path)) as writer:
            writer.amend(amendments)


def change_measurements(
    recording: Recording, ids: Sequence[str], selection: Selection, cells: Mapping[str, str], signature: Signature
) -> tuple[list[str], list[str]]:
    """Set these columns of the measurements with these ids or, with no ids, of those selected.

    Returns the ids of the measurements that changed, and cautions for the user.
    """
    records = [each for each in read_records(recording, None) if ids or each.stored.purpose in ("study", "run")]
    chosen = [find_record(records, each) for each in ids] or select_among(recording, records, selection)
    held = {record.id: record.to_cells() | {VOID: "yes" if record.state == "voided" else ""} for record in chosen}
    amendments = [
        Amendment(measurement_id=measurement_id, field=name, value=value, **signature.model_dump())
        for measurement_id, own in held.items()
        for name, value in cells.items()
        if own[name] != value
    ]
    if not amendments:
        return [], []
    _check_spelling(records, chosen, cells)
    amend(recording, amendments)
    cautions = []
    if already := sum(record.subject == cells.get("subject") for record in records):
        cautions.append(f"{cells['subject']} already had {already} measurement(s). These now count as the same person.")
    if _leaves_its_setting(chosen, cells):
        cautions.append("a measurement has no verdict at another setting than it was taken for. Repeat it if you can.")
    return list(dict.fromkeys(str(each.measurement_id) for each in amendments)), cautions


def _check_spelling(
    records: Sequence[RecordWithHistory], chosen: Sequence[RecordWithHistory], cells: Mapping[str, str]
) -> None:
    """Against the other measurements only, so that all of one code's can be given another spelling at once."""
    ids = {record.id for record in chosen}
    others = Spellings(each for each in records if each.id not in ids and each.stored.purpose == "study")
    for record in chosen:
        is_restored = cells.get(VOID) == "" and record.state == "voided"
        for column in SPELLED_COLUMNS:
            held = getattr(record, column)
            if record.stored.purpose == "study" and (is_restored or cells.get(column, held) != held):
                others.check(column, cells.get(column, held))


def _leaves_its_setting(records: Sequence[RecordWithHistory], cells: Mapping[str, str]) -> bool:
    names = cells.keys() & Probe.model_fields
    return any(record.entered[name] != cells[name] for record in records for name in names)

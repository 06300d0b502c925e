"""The amendments that correct, void or restore measurements. The command line and the daemon both plan them here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...core.correction import Signature
from ...core.settings import Probe
from ...core.spelling import SPELLED_COLUMNS, Column, Spellings
from ...core.text import folded
from .excerpts import may_clash, read_excerpt
from .reader import Recording
from .stored import Heading
from .table import VOID, RecordWithHistory, find_record, read_records
from .writer import Amendment


@dataclass(frozen=True)
class ChangePlan:
    amendments: Sequence[Amendment] = ()
    cautions: Sequence[str] = ()

    @property
    def changed_ids(self) -> list[str]:
        return list(dict.fromkeys(str(each.measurement_id) for each in self.amendments))


def plan_change(recording: Recording, ids: Sequence[str], cells: Mapping[str, str], signature: Signature) -> ChangePlan:
    """To set these columns of the measurements whose ids start so."""
    starts, code = tuple(ids), folded(cells.get("subject", ""))

    def concerned(headings: list[Heading]) -> list[Heading]:
        return [each for each in headings if each.id.startswith(starts) or (code and code in each.codes)]

    records = read_excerpt(recording, None, concerned)
    by_id = {record.id: record for record in records}
    chosen = [by_id.get(each) or find_record(records, each) for each in ids]
    held = {record.id: record.to_cells() | {VOID: "yes" if record.state == "voided" else ""} for record in chosen}
    amendments = [
        Amendment(measurement_id=measurement_id, field=name, value=value, **signature.model_dump())
        for measurement_id, own in held.items()
        for name, value in cells.items()
        if own[name] != value
    ]
    if not amendments:
        return ChangePlan()
    _check_spelling(recording, chosen, cells)
    cautions = []
    same_person = (each for each in records if each.stored.purpose in ("study", "run"))
    if already := sum(record.subject == cells.get("subject") for record in same_person):
        cautions.append(f"{cells['subject']} already had {already} measurement(s). These now count as the same person.")
    if _leaves_its_setting(chosen, cells):
        cautions.append("A measurement has no verdict at another setting than it was taken for. Repeat it if you can.")
    return ChangePlan(amendments, cautions)


def _check_spelling(recording: Recording, chosen: Sequence[RecordWithHistory], cells: Mapping[str, str]) -> None:
    """Against the other measurements only, so that all of one code's can be given another spelling at once."""
    entering: dict[tuple[Column, str], None] = {}
    for record in chosen:
        is_restored = cells.get(VOID) == "" and record.state == "voided"
        for column in SPELLED_COLUMNS:
            held = getattr(record, column)
            if record.stored.purpose == "study" and (is_restored or cells.get(column, held) != held):
                entering[column, cells.get(column, held)] = None
    ids = {record.id for record in chosen}
    records = read_records(recording) if any(may_clash(recording, *each) for each in entering) else []
    others = Spellings(each for each in records if each.id not in ids)
    for column, text in entering:
        others.check(column, text)


def _leaves_its_setting(records: Sequence[RecordWithHistory], cells: Mapping[str, str]) -> bool:
    names = cells.keys() & Probe.model_fields
    return any(record.entered[name] != cells[name] for record in records for name in names)

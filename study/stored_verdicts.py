"""The verdicts that a station gave at the time, gathered for `optaxon evaluate --station`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.carried import carried_by_rows
from ..core.errors import UserError
from ..core.reasons import Reason
from ..core.study import Study
from ..core.verdict import Verdict
from ..formats.recording.reader import Blinding, Recording
from ..formats.recording.table import VOID, RecordWithHistory, records_to_study
from ..formats.recording.tally import AttemptTally, tally
from ..models.cohort.selection import Selection
from ..models.frozen import FrozenModel
from ..models.model_file import parse_model
from .lookup import select_records, stored_model


@dataclass(frozen=True, eq=False)
class StoredVerdicts:
    model: FrozenModel
    study: Study
    by_id: dict[str, Verdict]
    split_ids: set[str]  # of the steps of visits that were partly judged by another model, or by none
    attempts: AttemptTally
    notes: list[str]


def read_stored_verdicts(path: Path, selection: Selection, model_id: str | None) -> StoredVerdicts:
    """Of one model. Damage is refused, since a test that quietly lost cases is no longer the test that was planned."""
    with Recording(path) as recording:
        records = select_records(recording, selection)
        model_id, model_file = stored_model(recording, records, model_id)
        of_other_models = {record.visit_key for record in records if record.in_study and record.model_id != model_id}
        records = [record for record in records if record.model_id == model_id]
        kept = [record for record in records if record.in_study]
        if hidden := sum(record.stored.hidden for record in kept):
            raise _still_blind(hidden, str(path))
        study, events = records_to_study(recording, kept), recording.blinding()
    verdicts = {record.id: record.scan_verdict for record in kept}
    split = {record.id for record in kept if record.visit_key in of_other_models and "visit" in record.tags}
    notes = [f"Verdicts as the model {model_id} gave them at the time. {tally(records)}"]
    if seen := sum(not record.blind for record in kept):
        notes.append(f"{seen} of {len(kept)} measurements were not taken blind. --where blind=yes leaves them out.")
    if late := sum(_changed_after_unblinding(record, events) for record in records):
        notes.append(f"{late} blind measurement(s) were labelled, corrected or voided after the unblinding.")
    return StoredVerdicts(parse_model(model_file, f"stored in {path}"), study, verdicts, split, tally(records), notes)


def refuse_blind(study: Study) -> None:
    """A test is scored once it has been unblinded on record, and not in part before."""
    if hidden := sum(Reason.BLIND in reasons for reasons in carried_by_rows(study)):
        raise _still_blind(hidden, study.name)


def _still_blind(count: int, name: str) -> UserError:
    return UserError(
        f"{count} measurement(s) in {name} are still blind. Once the labels are in, run "
        "`optaxon ctl unblind --reason TEXT`, and then export again or run `optaxon evaluate --station DIR`."
    )


def _changed_after_unblinding(record: RecordWithHistory, events: Sequence[Blinding]) -> bool:
    ends = [event.unix_s for event in events if not event.blind and event.after_measurement >= record.stored.number]
    changes = [each.unix_s for each in record.amendments if each.field in record.entered or each.field == VOID]
    return record.blind and bool(ends and changes) and max(changes) > ends[0]

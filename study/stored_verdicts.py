"""The verdicts that a station gave at the time, gathered for `optaxon evaluate --station`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import UserError
from ..core.reasons import Reason
from ..core.study import Study
from ..core.verdict import Verdict
from ..formats.recording.reader import Blinding, Recording
from ..formats.recording.table import VOID, Row, read_rows, rows_to_study
from ..formats.recording.tally import AttemptTally, tally
from ..models.cohort.selection import Selection
from ..models.frozen import FrozenModel
from ..models.model_file import parse_model
from .lookup import rows_where, stored_model


@dataclass(frozen=True, eq=False)
class StoredVerdicts:
    model: FrozenModel
    study: Study
    by_id: dict[str, Verdict]
    attempts: AttemptTally
    notes: list[str]


def read_stored_verdicts(path: Path, selection: Selection, model_id: str | None) -> StoredVerdicts:
    """Of one model. Damage is refused, since a test that quietly lost cases is no longer the test that was planned."""
    with Recording(path) as recording:
        rows = rows_where(read_rows(recording), selection, str(path))
        model_id, model_file = stored_model(recording, rows, model_id)
        rows = [row for row in rows if row.cells["model_id"] == model_id]
        kept = [row for row in rows if row.in_study]
        if hidden := sum(row.record.hidden for row in kept):
            raise _still_blind(hidden, str(path))
        study, events = rows_to_study(recording, kept), recording.blinding()
    verdicts = {row.cells["id"]: row.record.outcome.verdict for row in kept if row.record.outcome}
    notes = [f"Verdicts as the model {model_id} gave them at the time. {tally(rows)}"]
    if seen := sum(not row.record.opening.blind for row in kept):
        notes.append(f"{seen} of {len(kept)} measurements were not taken blind. --where blind=yes leaves them out.")
    if late := sum(_changed_after_unblinding(row, events) for row in rows):
        notes.append(f"{late} blind measurement(s) were labelled, corrected or voided after the unblinding.")
    return StoredVerdicts(parse_model(model_file, f"stored in {path}"), study, verdicts, tally(rows), notes)


def refuse_blind(study: Study) -> None:
    """Judging blind measurements afresh would unblind them with no record of it."""
    cells = study.columns["withheld"].tolist() if "withheld" in study.columns else []
    if hidden := sum(Reason.BLIND in cell.split() for cell in cells):
        raise _still_blind(hidden, study.name)


def _still_blind(count: int, name: str) -> UserError:
    return UserError(
        f"{count} measurement(s) in {name} are still blind. Once the labels are in, run "
        "`optaxon ctl unblind --reason TEXT`, and then `optaxon evaluate --station DIR`."
    )


def _changed_after_unblinding(row: Row, events: Sequence[Blinding]) -> bool:
    ends = [event.unix_s for event in events if not event.blind and event.after_measurement >= row.record.number]
    changes = [each.unix_s for each in row.amendments if each.field in row.entered or each.field == VOID]
    return row.record.opening.blind and bool(ends and changes) and max(changes) > ends[0]

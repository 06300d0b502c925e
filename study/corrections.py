"""Correcting, voiding and restoring measurements in a file. What was first entered stays on record."""

from collections.abc import Mapping, Sequence
from contextlib import closing

from ..core.correction import Signature
from ..formats.recording.corrections import plan_change
from ..formats.recording.reader import Recording
from ..formats.recording.table import read_records
from ..formats.recording.writer import Amendment, RecordingWriter
from ..models.cohort.selection import Selection
from .lookup import select_among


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
    if not ids:
        records = [each for each in read_records(recording, None) if each.stored.purpose in ("study", "run")]
        ids = [record.id for record in select_among(recording, records, selection)]
    plan = plan_change(recording, ids, cells, signature)
    amend(recording, plan.amendments)
    return plan.changed_ids, list(plan.cautions)

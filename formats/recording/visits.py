"""Whether a stored verdict on a visit still stands, and its cells in the visit's records."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...core.measurement import VisitOutcome
from ...core.reasons import Reason
from ...core.record import VISIT_SATURATION_COLUMNS, VISIT_VERDICT_COLUMNS, MeasurementRecord, cell_text
from ...core.tissue import Estimate, value_and_causes
from ...core.verdict import Verdict

REPEAT_BEGUN = "repeat_begun"  # the field of an amendment to the step that holds a visit's verdict, which withdraws it
_CORRECTABLE = ("subject", "label", "site", "note", "operator", "separation_mm", "fiber_um")
_ADDED_LATER = ("label", "note")  # giving one where there was none corrects nothing


def correctable_cells(record: MeasurementRecord) -> dict[str, str]:
    cells = {name: cell_text(getattr(record, name)) for name in _CORRECTABLE}
    return {name: cell for name, cell in cells.items() if cell or name not in _ADDED_LATER}


def visit_fields(
    records: Sequence[MeasurementRecord], outcomes: Mapping[str, VisitOutcome], repeated: set[str]
) -> dict[str, dict[str, object]]:
    """For each record that a visit's verdict rests on, by id, the fields that tell of the latest such verdict.

    `outcomes`, oldest first, and `repeated` go by the id of the step that holds the verdict. It stands while the visit
    has just the scans that it had, as they were. So undoing a voiding or a correction brings it back.
    """
    by_id, visits = {record.id: record for record in records}, defaultdict(list)
    for record in records:
        if record.in_study:
            visits[record.visit_key].append(record)
    fields: dict[str, dict[str, object]] = {}
    for holder_id, outcome in outcomes.items():
        stands = holder_id not in repeated and _rests_on(outcome, visits[by_id[holder_id].visit_key])
        verdict = outcome.verdict if stands else Verdict((Reason.WITHDRAWN,))
        values = (verdict.label or "", shown_probability(verdict), verdict.withheld)
        for scan_id, cells in outcome.scans.items():
            estimate = outcome.saturations.get(cells.get("site", ""), ()) if stands else (Reason.WITHDRAWN,)
            fields[scan_id] = dict(zip(VISIT_VERDICT_COLUMNS, values, strict=True)) | _saturation_fields(estimate)
    return fields


def _saturation_fields(estimate: Estimate) -> dict[str, object]:
    saturation, absent = value_and_causes(estimate)
    values = {column: getattr(saturation, field, None) for field, column in VISIT_SATURATION_COLUMNS.items()}
    return values | {"visit_sto2_absent": absent}


def _rests_on(outcome: VisitOutcome, scans: Sequence[MeasurementRecord]) -> bool:
    if outcome.scans.keys() != {scan.id for scan in scans}:
        return False
    return all(outcome.scans[scan.id].items() <= correctable_cells(scan).items() for scan in scans)


def shown_probability(verdict: Verdict) -> float | None:
    return round(verdict.probabilities[verdict.label], 6) if verdict.label and verdict.probabilities else None

"""Measurements as rows of text with every amendment applied, and as a study."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from ...core.arrays import FloatArray, TextArray
from ...core.errors import UserError
from ...core.record import REPLACES, probe_of
from ...core.settings import Probe
from ...core.study import Study
from ..tables.names import in_one_case
from .reader import Purpose, Record, Recording
from .writer import Amendment

VOID = "void"  # the field whose amendment voids a measurement ("yes") or restores it ("")
OTHER_REFERENCE = "reference_of_other_setting"  # flags a corrected setting: the spectrum is not worked out again
COLUMNS = (
    *("id", "subject", "label", "site", "note", "operator", "time", "instrument", "axis_id"),
    *("separation_mm", "fiber_um", "integration_ms", "frames", "duration_s", "quantity", "origin"),
    *("reference_geometry", "dark_id", "reference_id", "background_id"),
    *("snr_median", "count_rate_per_s", "rejected_frames", "state", "flags"),
    *("model_id", "blind", "verdict", "probability", "withheld"),
)


@dataclass(frozen=True)
class Row:
    record: Record
    cells: dict[str, str]
    entered: dict[str, str]  # the cells before any amendment
    amendments: tuple[Amendment, ...]  # those that took effect, oldest first

    @property
    def in_study(self) -> bool:
        """One that timed out is kept, and flagged. One that was cut short or voided is not."""
        return self.cells["state"] in ("completed", "timed_out")

    @property
    def probe(self) -> Probe:
        return probe_of(self.cells)

    @property
    def has_spectrum(self) -> bool:
        return self.record.has_spectrum


def read_rows(recording: Recording, purpose: Purpose | None = "study") -> list[Row]:
    """What is said of a subject follows the corrected code. The latest word stands. None is any purpose."""
    said: dict[tuple[str | None, str | None], list[tuple[int, Amendment, int]]] = defaultdict(list)
    for order, (amendment, after_measurement) in enumerate(recording.amendments()):
        said[amendment.measurement_id, amendment.subject].append((order, amendment, after_measurement))
    records = [record for record in recording.records(continuous=True) if purpose in (None, record.purpose)]
    replaced, rows = _replaced(records), []
    for record in records:
        entered, own = _entered_cells(record), said[record.opening.id, None]
        subject = next((each.value for _, each, _ in reversed(own) if each.field == "subject"), entered["subject"])
        amendments = tuple(
            each
            for _, each, after_measurement in sorted(own + said[None, subject])
            if record.number <= after_measurement or not entered.get(each.field)
        )
        rows.append(Row(record, _amended(entered, amendments, record.opening.id in replaced), entered, amendments))
    return rows


def _replaced(records: list[Record]) -> set[str | None]:
    """A repeat voids what it repeats only once it, or a repeat of it, is complete."""
    replaced: set[str | None] = set()
    for record in reversed(records):
        if record.opening.entry and (record.ending == "completed" or record.opening.id in replaced):
            replaced.add(record.opening.entry.tags.get(REPLACES))
    return replaced


def _amended(entered: dict[str, str], amendments: Sequence[Amendment], replaced: bool) -> dict[str, str]:
    cells = entered | {each.field: each.value for each in amendments}
    if cells.pop(VOID, replaced):
        cells["state"] = "voided"
    deciding = ("fiber_um",) if cells["reference_geometry"] == "sphere" else tuple(Probe.model_fields)
    if cells["reference_id"] and any(cells[name] != entered[name] for name in deciding):
        cells["flags"] = f"{cells['flags']} {OTHER_REFERENCE}".strip()
    return cells


def _entered_cells(record: Record) -> dict[str, str]:
    opening, outcome, entry = record.opening, record.outcome, record.opening.entry
    facts = vars(opening) | vars(opening.probe) | (vars(entry) if entry else {})
    facts |= {
        "time": time_text(opening.started_unix_s),
        "axis_id": record.axis_id[:8],
        "state": record.ending if entry else "continuous",
        "blind": "yes" if opening.blind else "no",
    }
    if outcome:
        label, probabilities = outcome.verdict.label, outcome.verdict.probabilities
        facts |= vars(outcome) | vars(outcome.quality)
        facts |= {
            "rejected_frames": sum(outcome.rejected.values()),
            "flags": " ".join(outcome.flags),
            "verdict": label,
            "probability": round(probabilities[label], 6) if label and probabilities else None,
            "withheld": " ".join(outcome.verdict.withheld),
        }
    tags = {name.lower(): value for name, value in (entry.tags if entry else {}).items()}
    own_tags = {name: value for name, value in tags.items() if name not in (*COLUMNS, VOID)}
    return {name: cell_text(facts.get(name)) for name in COLUMNS} | own_tags


def cell_text(value: object) -> str:
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def time_text(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s, UTC).isoformat(timespec="seconds")


def columns_of(rows: Sequence[Row]) -> dict[str, TextArray]:
    names = dict.fromkeys([*COLUMNS, *(name for row in rows for name in row.cells)])
    columns = {name: [row.cells.get(name, "") for row in rows] for name in names}
    spellings = in_one_case({label: label for label in columns["label"]}, columns["label"])
    columns["label"] = [spellings[label] for label in columns["label"]]
    return {name: np.array(cells, str) for name, cells in columns.items()}


def rows_to_study(recording: Recording, rows: Sequence[Row], as_counts: bool = False) -> Study:
    """Rows without a spectrum are blank. Damaged ones are left out, where the recording allows that.

    Where a unit's axis lost or gained pixels at its ends, the study has the pixels that all the rows share.
    """
    kept, axes, spectra = [], [], []
    for row in rows:
        with recording.tolerating(row.record.name):
            axis = recording.axis(row.record)
            stored = recording.spectra(row.record)[0 if as_counts else 1] if row.has_spectrum else None
            spectra.append(np.full(axis.size, np.nan, np.float32) if stored is None else stored)
            axes.append(axis)
            kept.append(row)
    if not kept:
        raise UserError(f"{recording.path} holds no such measurements yet. Take one with `optaxon measure`.")
    shortest = min(axes, key=len)
    windows = [window_on(axis, shortest) for axis in axes]
    if None in windows:
        instruments = {row.cells["axis_id"]: row.cells["instrument"] for row in kept}
        listed = ", ".join(f"{axis_id} of {instrument}" for axis_id, instrument in instruments.items())
        raise UserError(
            f"These measurements have different wavelength axes ({listed}). "
            f"Take one at a time, as with `optaxon export --where axis_id={kept[-1].cells['axis_id']}`."
        )
    columns = columns_of(kept)
    if as_counts:
        columns["quantity"] = np.where(columns["integration_ms"] != "", "counts", columns["quantity"])
    shared = np.stack([spectrum[window] for spectrum, window in zip(spectra, windows, strict=True)])
    return Study(shortest, shared, columns, str(recording.path))


def window_on(axis: FloatArray, part: FloatArray) -> slice | None:
    """The pixels of `axis` that are exactly `part`, as when a driver has since dropped a few at the ends."""
    start = int(np.searchsorted(axis, part[0]))
    window = slice(start, start + part.size)
    return window if np.array_equal(axis[window], part) else None


def read_recorded_study(path: Path) -> Study:
    """What a plain export would hold."""
    with Recording(path) as recording:
        study = rows_to_study(recording, [row for row in read_rows(recording) if row.in_study])
    return replace(study, spectra=study.spectra.astype(float))

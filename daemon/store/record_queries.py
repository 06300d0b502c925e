"""The station's measurements, a message at a time, for a client that cannot open its files."""

from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray
from pydantic_core import to_json

from ...core.limits import MAX_MESSAGE_BYTES
from ...formats.recording.reader import Recording
from ...formats.recording.table import Row, columns_of, read_rows, window_on
from ..commands import GetRecords
from ..folder import Folder

log = structlog.get_logger()


@dataclass
class Page:
    columns: dict[str, list[str]] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)
    earlier: GetRecords | None = None


def read_records(folder: Folder, request: GetRecords) -> Page:
    if not folder.recording.exists():
        return Page()
    damage: list[str] = []
    with Recording(folder.recording, damage.append) as recording:
        rows = [row for row in read_rows(recording, request.purpose) if _is_asked_for(row, request)]
        page = _page_on_one_axis(recording, rows, request) if rows and request.spectra else _page(rows, request)
    if damage:
        log.error("a damaged part of the recording was left out")
        page.cautions.append("Damaged parts of the recording are left out. Run `optaxon records verify`.")
    return page


def _is_asked_for(row: Row, request: GetRecords) -> bool:
    """With spectra, `axis_id` only chooses the axis: a longer one that holds its pixels will do too."""
    where = {name: text for name, text in request.where.items() if not (request.spectra and name == "axis_id")}
    return (
        row.record.opening.started_unix_s >= request.since_unix_s
        and all(row.cells.get(name) == text for name, text in where.items())
        and (not request.spectra or (row.in_study and row.has_spectrum))
    )


def _page(rows: list[Row], request: GetRecords) -> Page:
    chosen, earlier = _latest_that_fit(rows, request, 0)
    return Page(_columns(rows, chosen), earlier=earlier)


def _page_on_one_axis(recording: Recording, rows: list[Row], request: GetRecords) -> Page:
    """The latest row's axis, to which the request for earlier rows is then held."""
    axis_id = request.where.get("axis_id", rows[-1].cells["axis_id"])
    records = {row.cells["axis_id"]: row.record for row in rows}
    if axis_id not in records:
        return Page()
    axis, windows = recording.axis(records[axis_id]), {}
    for other_id, record in records.items():
        with recording.tolerating(record.name):
            windows[other_id] = window_on(recording.axis(record), axis)
    alike = [row for row in rows if windows.get(row.cells["axis_id"])]
    held = request.model_copy(update={"where": request.where | {"axis_id": axis_id}})
    chosen, earlier = _latest_that_fit(alike, held, 4 * axis.size)
    spectra = {}
    for index in chosen:
        with recording.tolerating(alike[index].record.name):
            spectra[index] = recording.spectra(alike[index].record)[1][windows[alike[index].cells["axis_id"]]]
    arrays = {"axis": axis, "spectra": np.stack(list(spectra.values()))} if spectra else {}
    others = 0 if "axis_id" in request.where else len(rows) - len(alike)
    cautions = [f"{others} measurement(s) on another wavelength axis than the latest are left out."] if others else []
    return Page(_columns(alike, list(spectra)), arrays, cautions, earlier)


def _latest_that_fit(rows: list[Row], request: GetRecords, spectrum_bytes: int) -> tuple[list[int], GetRecords | None]:
    """Their places in `rows`, and the request for those before them."""
    end = sum(request.before is None or row.record.number < request.before for row in rows)
    totals = list(accumulate(len(to_json(row.cells)) + spectrum_bytes for row in reversed(rows[:end])))
    start = max(end - max(bisect_right(totals, MAX_MESSAGE_BYTES), 1), 0)
    earlier = request.model_copy(update={"before": rows[start].record.number}) if start else None
    return list(range(start, end)), earlier


def _columns(rows: list[Row], chosen: list[int]) -> dict[str, list[str]]:
    """Made from all the rows, so that every page spells a label alike."""
    return {name: cells[chosen].tolist() for name, cells in columns_of(rows).items()} if chosen else {}

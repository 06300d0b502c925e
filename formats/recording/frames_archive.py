"""Raw frames as an NPZ file, written a block at a time, so that a station of any size fits through."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.setup import Setup
from ..output import whole_file
from .reader import Recording
from .runs import run_marks, run_restarts
from .table import RecordWithHistory, columns_of

FORMAT_VERSION = 1
_ARRAYS_IN_SETUP = {
    "instrument": {"raw_axis": True},
    "calibration": {
        "dark": {"counts": True, "hot_pixels": True},
        "reference": {"counts": True, "dead_pixels": True},
        "background": {"counts": True},
        "tile": True,
    },
}


def write_frames(
    recording: Recording, records: Sequence[RecordWithHistory], path: Path, overwrite: bool = False
) -> list[RecordWithHistory]:
    """Gives the rows that were written, which lack any that the recording left out as damaged."""
    written = []
    with whole_file(path, overwrite) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for record in records:
            with recording.tolerating(record.stored.name):
                _add_measurement(archive, recording, record)
                written.append(record)
        if not written:
            raise UserError(f"Every chosen measurement of {recording.path} is damaged. Go back to a backup.")
        columns = columns_of(written)
        _add(archive, "format_version", FORMAT_VERSION)
        _add(archive, "id", columns["id"])
        _add(archive, "column_names", list(columns))
        _add(archive, "cells", np.stack(list(columns.values()), axis=1))
    return written


def _add_measurement(archive: zipfile.ZipFile, recording: Recording, record: RecordWithHistory) -> None:
    # An archive cannot take a member back, so everything is checked before anything is written.
    stored = record.stored
    setup, stamps, name = recording.setup(stored), recording.checked_stamps(stored), stored.opening.id
    spectra = dict(zip(("counts", "spectrum"), recording.spectra(stored), strict=True)) if stored.has_spectrum else {}
    described = _run_arrays(recording, record, stamps["stamp_s"]) if stored.opening.run else _setup_arrays(setup)
    for part, values in ({"stamps": stamps} | spectra | described).items():
        _add(archive, f"{name}/{part}", values)
    shape = (len(stamps), setup.instrument.raw_axis.size)
    with _member(archive, f"{name}/frames") as member:
        npy.write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for _, counts in recording.blocks(stored):
            member.write(counts.data)


def _run_arrays(recording: Recording, record: RecordWithHistory, stamps_s: FloatArray) -> dict[str, ArrayLike]:
    """A run has a setup for each passage, since its exposure and dark can change."""
    restarts, marks = run_restarts(recording, record), run_marks(recording, record)
    passage = np.searchsorted([each.first_frame for each in restarts], np.arange(len(stamps_s)), "right") - 1
    arrays: dict[str, ArrayLike] = {
        "time_s": stamps_s - np.array([each.zero_s for each in restarts])[passage],
        "passage": passage,
        "new_baseline": np.array([each.new_baseline for each in restarts], bool),
        "mark_time_s": np.array([mark.time_s for mark in marks], float),
        "mark_text": np.array([mark.text for mark in marks], str),
    }
    for number, restart in enumerate(restarts):
        described = _setup_arrays(recording.stored_setup(restart.setup_id))
        arrays |= {f"passages/{number}/{part}": values for part, values in described.items()}
    return arrays


def _setup_arrays(setup: Setup) -> dict[str, ArrayLike]:
    calibration = setup.calibration
    arrays: dict[str, ArrayLike] = {
        "setup": setup.model_dump_json(exclude=_ARRAYS_IN_SETUP),  # type: ignore[arg-type]
        "axis": setup.instrument.raw_axis,
        "active_pixels": setup.instrument.active_pixels,
    }
    if calibration.dark:
        arrays |= {"dark": calibration.dark.counts, "hot_pixels": calibration.dark.hot_pixels}
    if calibration.reference:
        arrays |= {"reference": calibration.reference.counts, "dead_pixels": calibration.reference.dead_pixels}
    if calibration.background:
        arrays["background"] = calibration.background.counts
    return arrays


def _member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    return archive.open(f"{name}.npy", "w", force_zip64=True)


def _add(archive: zipfile.ZipFile, name: str, values: ArrayLike) -> None:
    with _member(archive, name) as member:
        npy.write_array(member, np.asarray(values), allow_pickle=False)

"""When each frame of a table was taken, and where frames are missing."""

from itertools import pairwise

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.frame import OVERDUE_S
from ...core.study import Study
from ...core.text import printable
from ..source import number_or_none, quoted
from .options import Spelling

_LARGEST_TIME = 1e15


def read_times_s(study: Study, spell: Spelling) -> FloatArray:
    """Strictly rising. An OceanView time series has no time_s, and is timed from its first frame."""
    column = "epoch_ms" if "epoch_ms" in study.columns and "time_s" not in study.columns else "time_s"
    if column not in study.columns:
        found = printable(", ".join(study.columns))[:200] or "none"
        raise UserError(
            f"{study.name} has no time_s column (its named columns: {found}). Raw frames need their times: "
            f"name that column with {spell('time_column')}, and add :ms or :min to its name if it is not in seconds."
        )
    cells = study.columns[column].tolist()
    times = np.array([number_or_none(cell.replace("\u2212", "-")) for cell in cells], float)  # None becomes NaN
    if not (usable := np.abs(times) < _LARGEST_TIME).all():
        row = int(usable.argmin())
        raise UserError(
            f"{study.name}, frame {row + 1}: its {column} is {quoted(cells[row]) if cells[row] else 'blank'}. "
            "Give the time as a plain number, or delete the frame."
        )
    if len(times) < 2:
        raise UserError(f"{study.name} has only one frame, which shows neither noise nor motion. Give a run of them.")
    if not (rising := np.diff(times) > 0).all():
        row = int(rising.argmin()) + 1
        if times[row] == times[row - 1]:
            fault = f"{quoted(cells[row])} comes twice. Delete the repeat, or export the times with more decimals"
        else:
            fault = (
                f"goes back from {quoted(cells[row - 1])} to {quoted(cells[row])}. "
                "Sort the frames, or make a file for each run"
            )
        raise UserError(f"{study.name}, frame {row + 1}: {column} {fault}.")
    return times if column == "time_s" else (times - times[0]) / 1000


def usual_spacing_s(times_s: FloatArray) -> float:
    """The lower median, so that a table of three frames can still show a gap."""
    return float(np.quantile(np.diff(times_s), 0.5, method="lower"))


def unbroken_runs(times_s: FloatArray, period_s: float) -> list[range]:
    """The rows between gaps. The probe may have moved during a gap, so the engine starts afresh after it."""
    starts = np.flatnonzero(np.diff(times_s) > period_s + OVERDUE_S) + 1
    return [range(start, stop) for start, stop in pairwise([0, *starts.tolist(), len(times_s)])]

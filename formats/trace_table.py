"""Writing what was found in each frame as a CSV table."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.quality import Quality
from ..core.trace import TracedFrame
from .output import whole_file
from .spreadsheet_text import protect


@contextmanager
def trace_table(path: Path, overwrite: bool) -> Iterator[Callable[[TracedFrame], None]]:
    """Yields a function that adds a row. The file appears only once every row is in it."""
    with whole_file(path, overwrite) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["time_s", "measurement", "withheld", "usable", "averaged_frames", *Quality.model_fields])

        def add(frame: TracedFrame) -> None:
            cells = (frame.time_s, frame.measurement, frame.withheld, frame.usable, frame.averaged_frames)
            writer.writerow(map(_cell, (*cells, *vars(frame.quality).values())))

        yield add


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return " ".join(value)
    return protect(value, is_code=True) if isinstance(value, str) else value

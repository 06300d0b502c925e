"""Telling a measurement that is being written from one that was cut short: a lock, which dies with its holder."""

import fcntl
from contextlib import suppress
from pathlib import Path
from typing import TextIO


def _mark_path(recording: Path) -> Path:
    return Path(f"{recording.resolve()}-measuring")


class RunningMark:
    """It is a file of its own, since closing any handle on the recording would drop SQLite's locks."""

    def __init__(self, recording: Path, measurement_id: str) -> None:
        self._path = _mark_path(recording)
        self._file: TextIO | None = None
        with suppress(OSError):  # it must never cost a measurement
            self._path.unlink(missing_ok=True)
            self._file = self._path.open("x")
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # no reader tries the lock of an empty file
            print(measurement_id, end="", file=self._file, flush=True)

    def close(self) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
            self._path.unlink()


def running_id(recording: Path) -> str | None:
    """Of the measurement that a living process is writing."""
    with suppress(OSError), _mark_path(recording).open(errors="replace") as file:
        if measurement_id := file.read(100):
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return measurement_id
    return None

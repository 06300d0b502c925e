"""A run on its way to the recording: its frames as for a measurement, and its events between them."""

import shutil
from concurrent.futures import Future
from pathlib import Path

from ...core.measurement import Opening
from ...core.run import RunEvent
from ...core.setup import Setup
from .disk_thread import DiskThread
from .measurement_writer import MeasurementWriter


class RunWriter(MeasurementWriter):
    def __init__(self, disk_thread: DiskThread, path: Path, opening: Opening, setup: Setup) -> None:
        super().__init__(disk_thread, path, opening, setup, None)
        self.events = 0
        self.free_bytes: int | None = None  # on its disk, at the last `store`

    @property
    def is_behind(self) -> bool:
        """While there is still room in the queue to end the run in good order."""
        return self._disk_thread.queued_bytes > 0.7 * self._disk_thread.most_bytes

    def add_event(self, event: RunEvent, setup: Setup | None = None) -> None:
        place, self.events = self.events, self.events + 1
        self._submit(lambda: self._write(lambda writer: writer.add_run_event(self._number, place, event, setup)))

    def store(self) -> Future[None]:
        """Done once all that was added is safe on disk; otherwise it raises."""
        self._flush()
        return self._disk_thread.submit(self._confirm)

    def _confirm(self) -> None:
        if self.failure:
            raise self.failure
        self.free_bytes = shutil.disk_usage(self._path.parent).free

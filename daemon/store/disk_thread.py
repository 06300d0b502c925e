"""The one thread that writes to disk, so that a slow disk never stalls acquisition."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Returned = TypeVar("Returned")


class DiskThread:
    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self.queued_bytes = 0  # its users keep this under `most_bytes`
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "disk")

    def submit(self, work: Callable[[], Returned], size_bytes: int = 0) -> Future[Returned]:
        """Work is done in the order given."""
        self._count(size_bytes)
        future = self._thread.submit(work)
        future.add_done_callback(lambda _: self._count(-size_bytes))
        return future

    def _count(self, size_bytes: int) -> None:
        with self._lock:
            self.queued_bytes += size_bytes

    def close(self) -> None:
        """Waits for all that was submitted."""
        self._thread.shutdown()

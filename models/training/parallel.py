"""Running tasks side by side, with the same results on any number of cores."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

T = TypeVar("T")

EVERY_CORE = -1
_WATCH_PERIOD_S = 0.25


def run_all(tasks: Sequence[Callable[[], T]], jobs: int) -> Iterator[T]:
    """The results in order, from this process alone or from up to `jobs` others."""
    workers = min(effective_n_jobs(jobs), len(tasks))
    pool = Parallel(workers, return_as="generator", max_nbytes=None, initializer=_end_with, initargs=(os.getpid(),))
    yield from pool(delayed(_on_one_thread)(task) for task in tasks)


def _on_one_thread(task: Callable[[], T]) -> T:
    """BLAS threads add up their parts in no fixed order, which would make the model depend on the machine."""
    with threadpool_limits(1):
        return task()


def _end_with(parent_id: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that itself."""

    def watch() -> None:
        while os.getppid() == parent_id:
            time.sleep(_WATCH_PERIOD_S)
        os._exit(1)

    if os.getpid() != parent_id:  # joblib may run the tasks in threads of the parent
        threading.Thread(target=watch, daemon=True).start()

"""Running tasks side by side, with the same results on any number of cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

T = TypeVar("T")

EVERY_CORE = -1


def run_all(tasks: Sequence[Callable[[], T]], jobs: int) -> Iterator[T]:
    """The results in order, from this process alone or from up to `jobs` others."""
    pool = Parallel(min(effective_n_jobs(jobs), len(tasks)), return_as="generator", max_nbytes=None)
    yield from pool(delayed(_on_one_thread)(task) for task in tasks)


def _on_one_thread(task: Callable[[], T]) -> T:
    """BLAS threads add up their parts in no fixed order, which would make the model depend on the machine."""
    with threadpool_limits(1):
        return task()

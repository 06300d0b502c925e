"""A visit's step is two jobs. The display sends the second, so that it follows even if the page has gone."""

from threading import Lock
from typing import Literal

from ...core.errors import UserError
from ...daemon.client import Client, JobFailed
from ...daemon.commands import Action, AutoExpose, Cancel, Measure
from ...daemon.messages import Job


class TakeStep(Action):
    """Find the exposure, and then begin this measurement."""

    command: Literal["step"] = "step"
    measure: Measure


class StepTaker:
    """Any thread may call it. Cancelling a step's auto-exposure cancels the step, however late that comes."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._cancelled_id: str | None = None
        self._followed_by: dict[str | None, str] = {}  # the latest step's measurement, by its auto-exposure's id

    def take(self, client: Client, step: TakeStep) -> Job:
        """Blocks until the measurement has begun, or the auto-exposure has failed."""
        try:
            exposing = client.run(AutoExpose(boot_id=step.boot_id))
        except JobFailed as failure:
            return failure.job
        with self._lock:
            if self._cancelled_id == exposing.id:
                raise UserError("It was cancelled.")
            measuring = client.start(step.measure.model_copy(update={"boot_id": step.boot_id}))
            self._followed_by = {exposing.id: measuring.id}
        return measuring

    def aimed(self, cancel: Cancel) -> Cancel:
        with self._lock:
            self._cancelled_id = cancel.id
            return cancel.model_copy(update={"id": self._followed_by.get(cancel.id, cancel.id)})

"""One run, from its first frame until it is safe on disk. It belongs to the daemon, so it outlives any client."""

import time
from collections import Counter
from concurrent.futures import Future

from ...core.errors import UserError
from ...core.limits import MAX_MARKS
from ...core.measurement import Opening, Outcome, RunOutcome
from ...core.quality import Quality
from ...core.reasons import Reason
from ...core.run import Mark, Restart, RunState
from ...core.setup import Setup
from ...core.trend import Trend
from ...core.verdict import Verdict
from ...engine.result import Step
from ..instrument.link import Delivery
from ..messages import RunReport
from ..store.run_writer import RunWriter

_STORE_PERIOD_S = 1.0
_TIME_IS_UP = "Its time was up."


class Run:
    """Anyone may read its fields. Only its methods change them."""

    def __init__(
        self, opening: Opening, setup: Setup, writer: RunWriter, planned_s: float | None, least_free_mb: float
    ) -> None:
        assert opening.entry is not None
        self.id, self.subject, self.setup = opening.id, opening.entry.subject, setup
        self._opening, self._writer, self._planned_s, self._least_free_mb = opening, writer, planned_s, least_free_mb
        self.state: RunState = "recording"
        self.cause: str | None = None  # of its end
        self.trend = Trend()
        self.marks: list[Mark] = []  # those that are safe on disk
        self.storing: Future[None] | None = None  # its end
        self._ending: RunState = "completed"
        self._marks_made = 0
        self._rejected: Counter[Reason] = Counter()
        self._quality = Quality()
        self._zero_s = self._time_s = self._store_due_s = 0.0
        self._acquired_s: float | None = None  # of the frame that `_time_s` is the time of

    @property
    def has_frames(self) -> bool:
        return self._acquired_s is not None

    def time_s(self, at_s: float) -> float:
        """Into the run, at a moment of the steady clock. A replay's time moves only with its frames."""
        if self._acquired_s is None or self._opening.replayed or self.state != "recording":
            return self._time_s
        return self._time_s + (at_s - self._acquired_s)

    def restart(self, setup: Setup, stamp_s: float, new_baseline: bool) -> None:
        """Before the first frame of each engine."""
        if not self.has_frames:
            self._zero_s = stamp_s
        elif stamp_s - self._zero_s <= self._time_s:  # a replay has gone back to its start
            self._zero_s = stamp_s - self._time_s - setup.frame_period_s
        first_frame = self._writer.frames
        event = Restart(first_frame=first_frame, stamp_s=stamp_s, zero_s=self._zero_s, new_baseline=new_baseline)
        self._writer.add_event(event, setup)

    def add(self, delivery: Delivery, step: Step) -> None:
        self._time_s, self._acquired_s = delivery.frame.stamp_s - self._zero_s, delivery.acquired_s
        self._writer.add(delivery.frame, not step.faults)
        if step.faults:
            self._rejected[step.faults[0]] += 1
        else:
            self._quality = step.quality

    def add_mark(self, text: str, now_s: float) -> tuple[Mark, Future[None]]:
        """Pass the mark to `confirm_mark` once the future is done."""
        if self._marks_made >= MAX_MARKS:
            raise UserError(f"This run has {MAX_MARKS:,} marks, which is the most. End it, and begin another.")
        self._marks_made += 1
        mark = Mark(number=self._marks_made, time_s=self.time_s(now_s), unix_s=time.time(), text=text)
        self._writer.add_event(mark)
        return mark, self._writer.store()

    def confirm_mark(self, mark: Mark) -> None:
        self.marks.append(mark)

    def correct_code(self, code: str) -> None:
        self.subject = code

    def store(self) -> Future[None]:
        return self._writer.store()

    def tick(self, now_s: float) -> None:
        if self.state == "recording":
            self._end_if_due(now_s)
        if self.state == "recording" and now_s >= self._store_due_s:  # also when frames have stopped coming
            self._store_due_s = now_s + _STORE_PERIOD_S
            self._writer.store()
        if self.state == "saving" and self.storing and self.storing.done():
            error = self.storing.exception()
            self.state = "failed" if error else self._ending
            if error:
                self.cause = f"It could not be stored past its first {self._writer.stored_frames:,} frames. {error}"

    def _end_if_due(self, now_s: float) -> None:
        writer = self._writer
        if writer.failure:
            self.end(str(writer.failure), now_s, interrupted=True)
        elif writer.is_behind:
            cause = "The disk could not keep up with the frames. Use a faster disk, or a longer exposure."
            self.end(cause, now_s, interrupted=True)
        elif writer.free_bytes is not None and writer.free_bytes < self._least_free_mb * 1e6:
            self.end("The disk was nearly full. Back up and make room.", now_s, interrupted=True)
        elif self._planned_s is not None and self.time_s(now_s) >= self._planned_s:
            self.end(_TIME_IS_UP, now_s)

    def end(self, cause: str, now_s: float, interrupted: bool = False) -> None:
        """The first end holds."""
        if self.state != "recording":
            return
        self._time_s = self.time_s(now_s)
        outcome = Outcome(
            ending="interrupted" if interrupted else "completed",
            frames=self._writer.frames - self._rejected.total(),
            rejected=dict(self._rejected),
            duration_s=round(self._time_s, 3),
            quantity=None,
            quality=self._quality,
            flags=(),
            verdict=Verdict(()),
            run=RunOutcome(cause=cause, events=self._writer.events),
        )
        self.state, self.cause = "saving", cause
        self._ending = "interrupted" if interrupted else "completed"
        self.storing = self._writer.finish(outcome)

    def report(self, now_s: float) -> RunReport:
        return RunReport(
            id=self.id,
            subject=self.subject,
            state=self.state,
            cause=self.cause,
            started_unix_s=self._opening.started_unix_s,
            time_s=round(self.time_s(now_s), 3),
            planned_s=self._planned_s,
            frames=self._writer.stored_frames,
            marks=len(self.marks),
            path_length_factor=self.setup.rules.path_length_factor,
        )

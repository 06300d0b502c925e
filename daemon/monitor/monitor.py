"""The tissue's values for every frame, and the run that is recording them, if there is one."""

from typing import get_args

import structlog

from ...core.clock import steady_s
from ...core.reasons import Reason
from ...core.tissue import BLIND_READING, TissueReading, ValueName
from ...engine.result import Engine, Step
from ...engine.tissue.baseline import is_same_optics
from ...engine.tissue.tracker import TissueTracker
from ..channel import Channel
from ..messages import RunReport, Tissue
from ..store.saved_state import SavedState
from .run import Run

_CALIBRATING, _SETTLING = (
    TissueReading(None, None, None, dict.fromkeys(get_args(ValueName), (reason,)))
    for reason in (Reason.CALIBRATING, Reason.SETTLING)
)

log = structlog.get_logger()


class Monitor:
    """Anyone may read its fields. Only its methods change them.

    It follows an engine from its first frame or not at all, and changes the baseline only between two engines. A run
    stores just those frames and changes, so reading it back gives the same values.
    """

    def __init__(self, channel: Channel, saved_state: SavedState) -> None:
        self._channel, self._saved_state = channel, saved_state
        self.run: Run | None = None  # until its end is stored
        self.subjects_run: Run | None = None  # the same, but kept until the subject changes
        self.last_report: RunReport | None = None  # of the run that ended last
        self.latest: Tissue | None = None  # as published, while it may still be shown
        self.stretch = 0  # counts the breaks in the changes
        self._tracker = TissueTracker()
        self._followed: Engine | None = None
        self._passed_over: Engine | None = None
        self._baseline_is_due = False
        self._baseline: int | None = None  # of the latest changes, or None if they were absent

    @property
    def recording(self) -> Run | None:
        """The run, while it still takes frames and marks."""
        return self.run if self.run and self.run.state == "recording" else None

    def follow(self, step: Step, calibrating: bool) -> TissueReading:
        """For the channel's latest frame."""
        channel, engine = self._channel, self._channel.engine
        assert engine is not None
        # A measurement takes darks too. `is` is quicker.
        if calibrating or (channel.applied is not channel.settings and channel.applied != channel.settings):
            self._passed_over, reading = engine, _CALIBRATING
        elif engine is self._passed_over:
            reading = _SETTLING
        else:
            if engine is not self._followed:
                self._take_up(engine)
            reading = self._tracker.follow(engine.setup, channel.delivery.frame, step)
            if run := self.recording:
                run.add(channel.delivery, step)
        reading = BLIND_READING if channel.blind else reading
        baseline = reading.changes.baseline if reading.changes else None
        if baseline != self._baseline:
            self._baseline, self.stretch = baseline, self.stretch + 1
        return reading

    def _take_up(self, engine: Engine) -> None:
        self._followed, self._passed_over, self.stretch = engine, None, self.stretch + 1
        if self._baseline_is_due:
            self._tracker.take_baseline()
        if self.run and not is_same_optics(self.run.setup, engine.setup):  # only a replay can do this
            self.run.end("The frames went on with another probe or instrument.", steady_s(), interrupted=True)
        if run := self.recording:
            run.restart(engine.setup, self._channel.delivery.frame.stamp_s, self._baseline_is_due)
        self._baseline_is_due = False

    def take_baseline(self) -> None:
        """From the next engine on. The caller sees to it that there is one."""
        self._baseline_is_due, self._passed_over, self.latest = True, self._channel.engine, None

    def change_subject(self) -> None:
        assert self.run is None
        self.take_baseline()
        self._tracker, self._baseline_is_due, self.subjects_run = TissueTracker(), False, None

    def begin(self, run: Run) -> None:
        """Straight after `change_subject`."""
        self.run = self.subjects_run = run

    def correct_code(self, code: str) -> None:
        """Of the subject's run."""
        assert self.subjects_run is not None
        self.subjects_run.correct_code(code)
        self.latest = None
        if self.last_report and self.last_report.id == self.subjects_run.id:
            self.last_report = self.last_report.model_copy(update={"subject": code})

    def forget_run(self) -> None:
        """Once it has ended."""
        self.subjects_run = self.latest = None

    def set_latest(self, message: Tissue | None) -> None:
        self.latest = message

    def tick(self, now_s: float) -> None:
        if (run := self.run) is None:
            return
        if self._channel.supervisor.state == "ended":
            run.end(self._channel.supervisor.detail, now_s)
        run.tick(now_s)
        if run.state in ("recording", "saving"):
            return
        self.run, self.last_report = None, run.report(now_s)
        self._channel.set_site("")
        log.info("run ended", state=run.state, detail=run.cause)
        if run.state != "completed":  # nobody may have been watching
            self._saved_state.report_problem("recording", f"A run was cut short. {run.cause}")

"""Turns the tissue's values, and a run's marks and trend, into messages."""

import time

from ...core.clock import steady_s
from ...core.errors import UserError
from ...core.run import Mark
from ...core.tissue import TissueReading, advice_for
from ..messages import MarkNotice, RunTrend, Tissue
from ..monitor.run import Run
from ..station import Station
from .publisher import LATENESS_S, Pace, Publisher

_MARK_VALID_S = 60.0


class TissuePublisher:
    def __init__(self, station: Station, publisher: Publisher) -> None:
        self._channel, self._monitor, self._publisher = station.channel, station.monitor, publisher
        self._pace = Pace()

    def reading(self, reading: TissueReading) -> None:
        """Of the station's latest frame. Where frames come faster than a display can use, most are left out."""
        channel, monitor, delivery = self._channel, self._monitor, self._channel.delivery
        if not self._pace.is_due(delivery.acquired_s):
            return
        run = monitor.recording if monitor.recording and monitor.recording.has_frames else None
        time_s = run.time_s(delivery.acquired_s) if run else None
        message = Tissue(
            **self._publisher.header("tissue", delivery.acquired_s, delivery.frame.unix_s),
            valid_for_s=LATENESS_S + channel.supervisor.period_s + Pace.PERIOD_S,
            frame=channel.frames - 1,
            subject=run.subject if run else None,
            run=run.id if run else None,
            time_s=time_s,
            stretch=monitor.stretch,
            tissue=reading.changes,
            saturation=reading.saturation,
            pulse=reading.pulse,
            absent=dict(reading.absent),
            advice={cause: advice_for(cause) for causes in reading.absent.values() for cause in causes},
        )
        self._publisher.send(message)
        monitor.set_latest(message)
        if run and time_s is not None:
            run.trend.add(time_s, monitor.stretch, reading)

    def mark(self, run: Run, mark: Mark) -> None:
        acquired_s = steady_s() - max(time.time() - mark.unix_s, 0.0)
        header = self._publisher.header("mark", acquired_s, mark.unix_s)
        self._publisher.send(
            MarkNotice(**header, valid_for_s=_MARK_VALID_S, subject=run.subject, run=run.id, mark=mark)
        )

    def trend(self) -> RunTrend:
        run = self._monitor.subjects_run
        if run is None:
            raise UserError("This subject has no run. Begin one first.")
        points = [] if self._channel.blind else run.trend.points()
        return RunTrend(run=run.report(steady_s()), span_s=run.trend.span_s, points=points, marks=run.marks)

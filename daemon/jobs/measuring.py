"""The `measure` command: it ends well only once the measurement is safe on disk."""

from collections.abc import Callable
from typing import Any

from ...core.clock import steady_s
from ...core.errors import UserError
from ...core.frame import Frame
from ...core.measurement import Ending, Outcome
from ...core.quality import Quality
from ...core.reasons import ADVICE, Reason
from ...engine.captures.measurement import Measurement, time_allowed_s
from ...engine.captures.script import Want
from ..commands import Measure
from ..messages import MeasurementReport, WireVerdict
from ..station import Station, new_id
from ..store.measurement_writer import MeasurementWriter
from .adjusting import change_subject
from .calibrating import look_for_room_light, takes_own_darks, usable_dark
from .runner import Cancelled, Done, Part, Work, not_streaming

_REPORT_PERIOD_S = 0.1
_PROGRESS_VALID_S = 2.0

Announce = Callable[..., MeasurementReport]  # takes an acquisition time and the fields, and publishes them


class Measuring:
    def __init__(self, station: Station, request: Measure, announce: Announce) -> None:
        self._station, self._request, self._announce = station, request, announce
        self._id = new_id()
        self._measurement: Measurement | None = None
        self._reported_s = self._last_frame_s = 0.0

    def run(self) -> Work:
        station, entry = self._station, self._request.entry
        if not station.supervisor.connected:
            raise not_streaming(station)
        change_subject(station, entry.subject)
        self._report("measuring")
        try:
            outcome, blind = yield from self._gather_and_store()
        except UserError as error:
            self._report("cancelled" if isinstance(error, Cancelled) else "failed", error=str(error))
            raise
        finally:
            station.measuring = None
            station.measurements_ended += 1
        verdict = outcome.verdict.blinded() if blind else outcome.verdict
        shown = WireVerdict(
            label=verdict.label, probabilities=verdict.probabilities, withheld=verdict.withheld, advice=verdict.advice
        )
        report = self._report(outcome.ending, verdict=shown)
        details = outcome.model_dump(mode="json", include={"duration_s", "flags", "quantity"})
        return Done("Recorded.", report.model_dump(mode="json") | details | entry.model_dump(mode="json"))

    def _gather_and_store(self) -> Part[tuple[Outcome, bool]]:
        station, request = self._station, self._request
        if takes_own_darks(station) and not request.uncalibrated:
            yield from usable_dark(station, station.settings)
            station.apply(station.settings)  # those frames are not the measurement's
        waited_s = yield from self._check_the_room()
        frame: Frame = yield Want(station.settings, "Measuring")
        assert station.engine is not None
        assert station.step is not None
        if (lacking := station.step.calibration_reasons) and not request.uncalibrated:
            raise UserError(" ".join(ADVICE[reason] for reason in lacking))
        self._measurement = measurement = Measurement(station.engine, request.goal, waited_s)
        opening, model = station.opening(request.entry, request.goal, self._id), station.keeper.model
        take = MeasurementWriter(
            station.storage,
            station.folder.recording,
            opening,
            station.engine.setup,
            model.file_bytes if model else None,
        )
        station.measuring = request.entry.subject
        cut_short: UserError | None = None
        try:
            ending = yield from self._gather(measurement, take, frame)
        except UserError as error:
            cut_short, ending = error, "cancelled" if isinstance(error, Cancelled) else "interrupted"
        except Exception:
            take.finish(None)  # a fault of ours must not cost the frames too
            raise
        station.measuring = None
        self._report("saving")
        outcome, light = measurement.outcome(ending), measurement.light
        try:
            yield take.finish(outcome, None if light is None else (light, measurement.engine.corrected(light)))
        except UserError as error:
            station.keeper.report("recording", f"A measurement could not be stored. {error}")
            raise UserError(f"The measurement was NOT stored. {error}") from None
        station.keeper.problems.pop("recording", None)
        if cut_short:
            raise type(cut_short)(f"The measurement is {ending}, and stays out of the study. {cut_short}")
        return outcome, opening.blind

    def _check_the_room(self) -> Part[float]:
        """With the shutter, once the probe is in place. Gives the time that was spent waiting for that."""
        station = self._station
        setup = station.setup(station.settings)
        if not (setup.instrument.has_shutter and setup.calibration.dark) or station.replaying:
            return 0.0
        station.shuttered = None
        first = frame = yield Want(station.settings, "Measuring")
        allowed_s = time_allowed_s(self._request.goal, setup)
        while station.step and (faults := [each for each in station.step.faults if each != Reason.SETTLING]):
            if frame.stamp_s - first.stamp_s > allowed_s:
                break
            self._report_now_and_then()
            frame = yield Want(station.settings, ADVICE[faults[0]])
        else:
            self._report("measuring")
            yield from look_for_room_light(station)
        station.apply(station.settings)
        return float(frame.stamp_s - first.stamp_s)

    def _report_now_and_then(self) -> None:
        if steady_s() - self._reported_s >= _REPORT_PERIOD_S:
            self._report("measuring")

    def _gather(self, measurement: Measurement, take: MeasurementWriter, frame: Frame) -> Part[Ending]:
        station = self._station
        while True:
            if station.engine is not measurement.engine or station.step is None:
                raise UserError("Its frames broke off, or their settings changed. Measure again.")
            self._last_frame_s = station.delivery.acquired_s
            take.add(frame, measurement.add(frame, station.step))
            if take.failure:
                raise take.failure
            if ending := measurement.ending:
                return ending
            self._report_now_and_then()
            faults = station.step.faults
            frame = yield Want(station.applied, ADVICE[faults[0]] if faults else "Measuring", measurement.progress)

    def _report(self, state: str, **fields: Any) -> MeasurementReport:
        station, measurement, entry = self._station, self._measurement, self._request.entry
        self._reported_s = steady_s()
        frames_due_s = station.supervisor.period_s * (1 if measurement else 6)
        going = state in ("measuring", "saving")
        station.measurement = self._announce(
            self._last_frame_s if "verdict" in fields else self._reported_s,  # however long the disk took
            valid_for_s=_PROGRESS_VALID_S + frames_due_s if going else station.configuration.verdict_valid_s,
            id=self._id,
            subject=entry.subject,
            purpose=entry.purpose,
            state=state,
            progress=round(min(measurement.progress, 1.0), 4) if measurement else 0.0,
            frames=measurement.frames if measurement else 0,
            rejected=dict(measurement.rejected) if measurement else {},
            probe=measurement.engine.setup.probe if measurement else station.probe,
            quality=measurement.quality if measurement else Quality(),
            **({"verdict": None} | fields),
        )
        return station.measurement

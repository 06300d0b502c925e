"""What a measurement does besides, when it is a step of a visit."""

from functools import partial

import structlog

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.measurement import Entry, Outcome, VisitOutcome
from ...core.protocol import VisitProtocol
from ...core.record import REPLACES
from ...models.frozen import FrozenModel
from ..messages import StepOfVisit, WireVerdict
from ..serve.publisher import Publisher
from ..station import Station
from ..store.visit_verdicts import conclude_visit, withdraw_for_repeat
from .runner import Part

log = structlog.get_logger()


class Visiting:
    """Trouble with the records here must not cost the step. If it lasts, storing the step reports it."""

    def __init__(
        self, station: Station, publisher: Publisher, protocol: VisitProtocol, entry: Entry, step_id: str
    ) -> None:
        self._station, self._publisher = station, publisher
        self._protocol, self._entry, self._step_id = protocol, entry, step_id
        self.step = StepOfVisit(number=int(entry.tags["step"]), steps=len(protocol.steps))

    def withdraw_earlier_verdict(self) -> Part[None]:
        station, entry, standing = self._station, self._entry, self._publisher.standing_visit
        repeated_id = entry.tags.get(REPLACES)
        if repeated_id is None:
            return
        if standing and repeated_id in standing.measurements:
            self._publisher.withdraw_visit(f"Step {self.step.number} is being repeated.")
        try:
            yield station.disk_thread.submit(partial(withdraw_for_repeat, station.folder.recording, repeated_id, entry))
        except (UserError, OSError):
            log.error("the withdrawal of a visit's verdict could not be stored")

    def with_verdict(self, outcome: Outcome, spectrum: FloatArray, model: FrozenModel | None) -> Part[Outcome]:
        """The verdict goes to disk inside the last step's outcome, so that no crash can leave one without the other."""
        station = self._station
        step = (self._protocol, self._entry, self._step_id)
        concluding = partial(conclude_visit, station.folder.recording, *step, outcome, spectrum, model)
        try:
            visit = yield station.disk_thread.submit(concluding)
        except Exception as error:  # even a fault of ours. Its words may hold a subject's code, or a blind verdict
            log.error("a visit's verdict could not be worked out", fault=type(error).__name__)
            return outcome
        return outcome.model_copy(update={"visit": visit})

    def publish(self, visit: VisitOutcome, acquired_s: float) -> None:
        """Once it is stored, and blinded if need be."""
        self._publisher.visit(
            acquired_s,
            valid_for_s=self._station.configuration.verdict_valid_s,
            id=self._step_id,
            subject=self._entry.subject,
            protocol_name=self._protocol.name,
            visit=self._entry.tags["visit"],
            measurements=tuple(visit.scans),
            verdict=WireVerdict.model_validate(visit.verdict, from_attributes=True),
        )

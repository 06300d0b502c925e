"""All that the operator page shows of one station at this moment."""

from pydantic import ValidationError

from ...core.clock import steady_s
from ...core.errors import UserError
from ...core.value import Value
from ...daemon.messages import Status
from ...study.ledger import MOST_ROWS, Ledger, RecordsSnapshot
from ...study.visit import Visit, VisitProtocol
from ..feed import Feed
from . import wording
from .guide import Route, next_step, plan_route
from .spectrum import Trace, make_picture
from .tile import make_tile


class PageRequest(Value):
    """What the page has on its screen. A subject asks for that subject's visit."""

    trace: Trace = "counts"
    subject: str | None = None
    label: str | None = None
    visit: str = "1"
    step: int | None = None


class Console:
    def __init__(self, feed: Feed, protocol: VisitProtocol | None, running_result: bool) -> None:
        self.feed, self._ledger = feed, Ledger(feed)
        self._protocol, self._running_result = protocol, running_result

    def view(self, asked: PageRequest) -> dict[str, object]:
        feed = self.feed
        latest, running = feed.latest("status"), feed.latest("result") if self._running_result else None
        view: dict[str, object] = {
            "tile": make_tile(feed.name, latest, running, steady_s()),
            "may_control": feed.may_control,
            "protocol": self._protocol and self._protocol.name,
        }
        if latest is None or not isinstance(status := latest.message, Status) or not feed.may_control:
            return view | {"trouble": feed.trouble}
        book = self._ledger.book_for(status)
        route = self._route(status, book, asked)
        spectrum = feed.latest("spectrum") if status.state == "streaming" else None
        return view | {
            "status": status.model_dump(exclude={"measurement": True, "qc": {"features"}}),
            "valid_for_s": latest.expires_s - steady_s(),
            "guide": next_step(status, route),
            "route": route,
            "picture": spectrum and make_picture(spectrum, asked.trace, steady_s()),
            "edition": book and book.edition,
            "trouble": f"{self._ledger.trouble} {book.caution_for(status.subject) if book else ''}".strip(),
        }

    def records(self) -> dict[str, object]:
        latest = self.feed.latest("status")
        status = latest and latest.message
        if not (isinstance(status, Status) and self.feed.may_control and (book := self._ledger.book_for(status))):
            raise UserError("The records are not to be had just now.")
        return {
            "edition": book.edition,
            "today": book.today[:MOST_ROWS],
            "count": len(book.today),
            "settings": self._ledger.settings,
        }

    def _route(self, status: Status, book: RecordsSnapshot | None, asked: PageRequest) -> Route | None:
        """None until the records include the last measurement, or its step would be offered twice."""
        if not (self._protocol and asked.subject and book and book.measurements_ended == status.measurements_ended):
            return None
        try:
            visit = Visit(protocol=self._protocol, subject=asked.subject, name=asked.visit, label=asked.label)
            return plan_route(visit, book.by_subject.get(visit.subject, []), asked.step)
        except (ValidationError, UserError) as error:
            return Route([], None, wording.refusal(error))

"""All that the operator page shows of one station at this moment."""

from dataclasses import replace

from pydantic import ValidationError

from ...core.clock import steady_s
from ...core.errors import UserError
from ...core.value import Value
from ...daemon.commands import GetRecords
from ...daemon.messages import Status
from ...study.ledger import Ledger, RecordsSnapshot
from ...study.visit import Visit, VisitProtocol
from ..feed import Feed
from . import wording
from .guide import Route, next_step, plan_route
from .record_lines import record_line
from .settings_view import SettingsView, view_settings
from .spectrum import Trace, make_picture
from .tile import make_tile

MOST_ROWS = 200


class PageRequest(Value):
    """What the page has on its screen. A subject asks for that subject's visit."""

    trace: Trace = "counts"
    subject: str | None = None
    label: str | None = None
    visit: str = "1"
    step: int | None = None


class Console:
    def __init__(self, feed: Feed, protocol: VisitProtocol | None, running_result: bool) -> None:
        self._settings = SettingsView("", "reading the measurements")
        self.feed, self._ledger = feed, Ledger(feed.client, self._compare)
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
        caution = wording.for_page(book.caution_for(status.subject)) if book else ""
        spectrum = feed.latest("spectrum") if status.state == "streaming" else None
        return view | {
            "status": status.model_dump(exclude={"measurement": True, "qc": {"features"}}),
            "valid_for_s": latest.expires_s - steady_s(),
            "guide": next_step(status, route),
            "route": route,
            "picture": spectrum and make_picture(spectrum, asked.trace, steady_s()),
            "edition": book and book.edition,
            "trouble": f"{self._ledger.trouble} {caution}".strip(),
        }

    def records(self) -> dict[str, object]:
        latest = self.feed.latest("status")
        status = latest and latest.message
        if not (isinstance(status, Status) and self.feed.may_control and (book := self._ledger.book_for(status))):
            raise UserError("The records are not to be had just now.")
        error = self._ledger.comparing_error
        return {
            "edition": book.edition,
            "today": [record_line(record, status.blind) for record in book.today[:MOST_ROWS]],
            "count": len(book.today),
            "settings": SettingsView(f"The settings could not be compared. {error}") if error else self._settings,
        }

    def _compare(self) -> None:
        cautions: list[str] = []
        with self.feed.client() as client:
            view = view_settings(client.study(GetRecords(), cautions.append))
        self._settings = replace(view, notes=[*cautions, *view.notes])

    def _route(self, status: Status, book: RecordsSnapshot | None, asked: PageRequest) -> Route | None:
        """None until the records include the last measurement, or its step would be offered twice."""
        if not (self._protocol and asked.subject and book and book.measurements_ended == status.measurements_ended):
            return None
        try:
            visit = Visit(protocol=self._protocol, subject=asked.subject, name=asked.visit, label=asked.label)
            return plan_route(visit, book.by_subject.get(visit.subject, []), asked.step)
        except (ValidationError, UserError) as error:
            return Route([], None, wording.refusal(error))

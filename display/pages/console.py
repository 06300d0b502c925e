"""All that the operator page shows of one station at this moment."""

from typing import Any

from pydantic import ValidationError

from ...core.clock import steady_s
from ...core.errors import UserError
from ...core.protocol import VisitProtocol
from ...core.value import Value
from ...daemon.messages import Status
from ...study.ledger import Ledger, RecordsSnapshot
from ...study.next_action import next_action
from ...study.visit import Visit
from ..feed import Feed
from ..next_action_text import PagePrompt, page_prompt
from ..status_text import validation_text
from ..tissue_history import Span
from . import wording
from .record_lines import record_line
from .settings_view import SettingsPanel
from .spectrum import Trace, make_picture
from .tile import make_tile
from .tissue_view import tissue_view

MOST_ROWS = 200
# These have an age or a subject of their own, so they reach the page only through the views that allow for it.
_LEFT_OUT: dict[str, Any] = dict.fromkeys(("measurement", "visit", "tissue", "last_run"), True) | {"qc": {"features"}}


class PageRequest(Value):
    """What the page has on its screen. A subject asks for that subject's visit."""

    trace: Trace = "counts"
    subject: str | None = None
    label: str | None = None
    visit: str = "1"
    step: int | None = None


class Console:
    def __init__(self, feed: Feed, protocol: VisitProtocol | None, running_result: bool) -> None:
        self.feed, self._settings = feed, SettingsPanel(feed)
        self._ledger = Ledger(feed.client, self._settings.follow)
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
        snapshot = self._ledger.snapshot_for(status)
        warning = snapshot.warnings.get(status.subject, "") if snapshot else ""
        spectrum = feed.latest("spectrum") if status.state == "streaming" else None
        return view | {
            "status": status.model_dump(exclude=_LEFT_OUT),
            "tissue": tissue_view(feed.tissue, status, latest.expires_s, steady_s()),
            "validation": validation_text(status.model),
            "valid_for_s": latest.expires_s - steady_s(),
            **self._guidance(status, snapshot, asked),
            "picture": spectrum and make_picture(spectrum, asked.trace, steady_s()),
            "edition": snapshot and self._edition(snapshot),
            "trouble": f"{self._ledger.trouble} {warning}".strip(),
        }

    def records(self) -> dict[str, object]:
        latest = self.feed.latest("status")
        status = latest and latest.message
        snapshot = self._ledger.snapshot_for(status) if isinstance(status, Status) and self.feed.may_control else None
        if snapshot is None:
            raise UserError("The records are not to be had just now.")
        return {
            "edition": self._edition(snapshot),
            "today": [record_line(record, snapshot.status.blind) for record in snapshot.today[:MOST_ROWS]],
            "count": len(snapshot.today),
            "settings": self._settings.view,
        }

    def trend(self, span: Span) -> dict[str, object]:
        latest, history = self.feed.latest("status"), self.feed.tissue
        if latest is None or not isinstance(status := latest.message, Status):
            raise UserError("The trend is not to be had just now.")
        return {"edition": history.edition, "chart": history.chart(status, span)}

    def _edition(self, snapshot: RecordsSnapshot) -> str:
        """Changes whenever the page should fetch the records again."""
        return f"{snapshot.edition}-{self._settings.edition}"

    def _guidance(self, status: Status, snapshot: RecordsSnapshot | None, asked: PageRequest) -> dict[str, object]:
        """The prompt, and the visit's steps once the records include the last measurement.

        Before that, the step just measured would be offered again.
        """
        action = next_action(status)
        guide = page_prompt(action, status)
        if not (self._protocol and asked.subject and snapshot and snapshot.is_up_to(status)):
            return {"guide": guide, "route": None}
        try:
            visit = Visit(protocol=self._protocol, subject=asked.subject, name=asked.visit, label=asked.label)
            records = snapshot.by_subject.get(visit.subject, [])
            visit = visit.resumed(records)
        except (ValidationError, UserError) as error:
            if action.kind not in ("connect", "wait"):
                guide = PagePrompt("Check the entry", wording.refusal(error))
            return {"guide": guide, "route": {"steps": [], "next": None}}
        action, taken = next_action(status, visit, records, chosen=asked.step), visit.taken(records)
        steps = {step: step in taken for step in visit.protocol.steps}
        last_taken = max(taken, key=lambda step: (taken[step].time, step.number), default=None)
        planned = action.step and {
            "number": action.step.number,
            "probe": action.probe,
            "commands": action.step_commands,
        }
        return {
            "guide": page_prompt(action, status, steps, last_taken),
            "route": {"steps": [(str(step), is_taken) for step, is_taken in steps.items()], "next": planned},
        }

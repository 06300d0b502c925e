"""A station's records, read again in the background whenever its status shows that they have changed."""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from threading import Event, Thread

from ..core.clock import steady_s
from ..core.record import MeasurementRecord
from ..daemon.client import Client
from ..daemon.commands import GetRecords
from ..daemon.messages import Status
from .count_rate import count_rate_warning

_REREAD_S = 30.0  # the day changes, and a recording may be restored, unannounced
_RETRY_S = 1.0


@dataclass(frozen=True)
class RecordsSnapshot:
    """One reading of the records."""

    status: Status  # as the reading began
    read_s: float
    by_subject: dict[str, list[MeasurementRecord]]
    today: list[MeasurementRecord]  # newest first
    warnings: dict[str | None, str]  # the latest measurement's count-rate warning, under its subject
    edition: str  # changes with `today`, and with blinding

    def may_be_shown_with(self, status: Status) -> bool:
        then = self.status
        return (then.boot_id, then.blind, then.amendments) == (status.boot_id, status.blind, status.amendments)

    def is_up_to(self, status: Status) -> bool:
        return self.may_be_shown_with(status) and self.status.measurements_ended == status.measurements_ended


class Ledger:
    """`on_read` is given all the records after each reading, in the ledger's thread."""

    def __init__(self, open_client: Callable[[], Client], on_read: Callable[[list[MeasurementRecord]], None]) -> None:
        self._open_client, self._on_read = open_client, on_read
        self._snapshot: RecordsSnapshot | None = None
        self._status: Status | None = None
        self.trouble = ""
        self._due = start_worker(self._read_if_due)

    def snapshot_for(self, status: Status) -> RecordsSnapshot | None:
        """The latest reading that may be shown beside this status. A newer one is begun if it is due."""
        self._status, snapshot = status, self._snapshot
        if self._is_due(status):
            self._due.set()
        return snapshot if snapshot and snapshot.may_be_shown_with(status) else None

    def _is_due(self, status: Status) -> bool:
        snapshot = self._snapshot
        return snapshot is None or not snapshot.is_up_to(status) or steady_s() - snapshot.read_s > _REREAD_S

    def _read_if_due(self) -> None:
        try:
            if self._status and self._is_due(self._status):
                self._read(self._status)
        except Exception as error:  # the thread must outlive any one failure, which `trouble` reports
            self.trouble = f"The records could not be read. {error}"
            time.sleep(_RETRY_S)

    def _read(self, status: Status) -> None:
        cautions: list[str] = []
        with self._open_client() as client:
            records = [each for each in client.records(GetRecords(), cautions.append) if each.state != "measuring"]
        by_subject = defaultdict(list)
        for record in records:
            by_subject[record.subject].append(record)
        before, day = self._snapshot, date.today()
        today = [record for record in reversed(records) if record.time.astimezone().date() == day]
        warning = count_rate_warning(records[-1], records) if today else None
        unchanged = before and before.today == today and before.may_be_shown_with(status)
        edition = before.edition if before and unchanged else secrets.token_hex(8)
        self._snapshot = RecordsSnapshot(
            status, steady_s(), by_subject, today, {records[-1].subject: warning} if warning else {}, edition
        )
        self.trouble = " ".join(cautions)
        self._on_read(records)


def start_worker(work: Callable[[], None]) -> Event:
    """A thread that does the work whenever the returned event is set."""
    due = Event()

    def run() -> None:
        while due.wait():
            due.clear()
            work()

    Thread(target=run, name="ledger", daemon=True).start()
    return due

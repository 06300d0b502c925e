"""A station's measurements and their comparison, kept up to date off the serving loop while a page looks at them."""

import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from threading import Event, Thread

from ..core.clock import steady_s
from ..core.record import MeasurementRecord
from ..daemon.client import Client
from ..daemon.commands import GetRecords
from ..daemon.messages import Status
from .count_rate import count_rate_warning

_REREAD_S = 30.0  # a correction to the records is not announced
_RETRY_S = 1.0


@dataclass(frozen=True)
class RecordsSnapshot:
    """One reading of the records."""

    boot_id: str
    blind: bool
    measurements_ended: int
    records: list[MeasurementRecord]
    by_subject: dict[str, list[MeasurementRecord]]
    today: list[MeasurementRecord]  # newest first
    caution: str  # about the latest measurement
    edition: str  # changes whenever a page should fetch again

    def caution_for(self, subject: str | None) -> str:
        return self.caution if self.records and self.records[-1].subject == subject else ""


class Ledger:
    """Reading and comparing have a thread each, so that a visit's next step never waits for a comparison."""

    def __init__(self, open_client: Callable[[], Client], compare: Callable[[], None]) -> None:
        self._open_client, self._compare_settings = open_client, compare
        self._book: RecordsSnapshot | None = None
        self._status: Status | None = None
        self._read_s = 0.0
        self._compared: list[MeasurementRecord] | None = None
        self._comparisons = 0
        self.trouble = ""
        self.comparing_error: Exception | None = None
        self._to_read, self._to_compare = Event(), Event()
        _start(self._to_read, self._read, self._reading_failed)
        _start(self._to_compare, self._compare, self._comparing_failed)

    def book_for(self, status: Status) -> RecordsSnapshot | None:
        """The latest reading that may be shown beside this status. A newer one is begun if it is due."""
        self._status = status
        if self._is_due(status):
            self._to_read.set()
        book = self._book
        if book is None or (book.boot_id, book.blind) != (status.boot_id, status.blind):
            return None
        return replace(book, edition=f"{book.edition}-{self._comparisons}")

    def _is_due(self, status: Status) -> bool:
        book = self._book
        if book is None or steady_s() - self._read_s > _REREAD_S:
            return True
        known = (book.boot_id, book.blind, book.measurements_ended)
        return known != (status.boot_id, status.blind, status.measurements_ended)

    def _read(self) -> None:
        status, before, day = self._status, self._book, date.today()
        if status is None or not self._is_due(status):
            return
        cautions: list[str] = []
        with self._open_client() as client:
            records = client.records(GetRecords(), cautions.append)
        if (report := status.measurement) and report.state in ("measuring", "saving"):
            records = [record for record in records if record.id != report.id]  # it has a record, and no ending yet
        by_subject = defaultdict(list)
        for record in records:
            by_subject[record.subject].append(record)
        today = [record for record in reversed(records) if record.time.astimezone().date() == day]
        self._book = RecordsSnapshot(
            boot_id=status.boot_id,
            blind=status.blind,
            measurements_ended=status.measurements_ended,
            records=records,
            by_subject=by_subject,
            today=today,
            caution=(count_rate_warning(records[-1], records) or "") if today else "",
            edition=before.edition if before and before.today == today else secrets.token_hex(8),
        )
        self._read_s, self.trouble = steady_s(), " ".join(cautions)
        if records != self._compared:
            self._compared = records
            self._to_compare.set()

    def _reading_failed(self, error: Exception) -> None:
        self.trouble = f"The records could not be read. {error}"
        time.sleep(_RETRY_S)

    def _compare(self) -> None:
        self.comparing_error = None
        self._compare_settings()
        self._comparisons += 1

    def _comparing_failed(self, error: Exception) -> None:
        self.comparing_error, self._compared = error, None
        self._comparisons += 1


def _start(due: Event, work: Callable[[], None], failed: Callable[[Exception], None]) -> None:
    def run() -> None:
        while due.wait():
            due.clear()
            try:
                work()
            except Exception as error:  # the thread must outlive any one reading, and the page tells of it
                failed(error)

    Thread(target=run, name="ledger", daemon=True).start()

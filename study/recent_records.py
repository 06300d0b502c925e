"""The records that a visit needs, which stay few however large the study grows."""

from collections.abc import Callable

from ..core.record import MeasurementRecord
from ..daemon.client import Client
from ..daemon.commands import GetRecords

RECENT_MEASUREMENTS = 500  # what a count rate is compared with

OnCaution = Callable[[str], None]


def read_recent(client: Client, on_caution: OnCaution) -> list[MeasurementRecord]:
    return client.records(GetRecords(latest=RECENT_MEASUREMENTS), on_caution)


def read_subject(client: Client, subject: str, on_caution: OnCaution) -> list[MeasurementRecord]:
    return client.records(GetRecords(where={"subject": subject}), on_caution)


def joined(own: list[MeasurementRecord], recent: list[MeasurementRecord]) -> list[MeasurementRecord]:
    """A subject's older records, and then the recent ones."""
    ids = {record.id for record in recent}
    return [*(record for record in own if record.id not in ids), *recent]

"""A recording's daily checks and baselines."""

from pathlib import Path
from typing import Any

from ...core.daily_check import CheckLimits, CheckResult, DailyCheck
from ...core.errors import UserError
from ...core.reasons import Reason
from ...core.settings import Probe
from ...engine.daily_check import Baseline, PhantomReading, as_baseline, judge_check, signal_faults
from ...formats.recording.excerpts import read_excerpt
from ...formats.recording.reader import Recording
from ...formats.recording.table import RecordWithHistory

BASELINE = "baseline"  # the tag of a check that was meant to become one

Setting = tuple[str, Probe]  # an instrument's name, and its probe


def read_baselines(recording: Recording) -> dict[Setting, Baseline]:
    """The one in force at each setting."""
    checks = _check_records(recording)
    latest = {(each.instrument, each.probe): each for each in checks if _is_baseline(recording, each)}
    baselines = {}
    for setting, record in latest.items():
        with recording.tolerating(record.stored.name):
            baselines[setting] = _baseline(recording, record)
    return baselines


def has_had_a_baseline(recording: Recording) -> bool:
    """Or has completed a check that was meant to be one, even if it has been voided since."""
    return any(each.stored.ending == "completed" for each in _check_records(recording))


def report_checks(path: Path, most: int, like: str | None = None) -> dict[str, Any]:
    """The last check's fields, with the `history` that ends in it, as the wire and `--json` give them."""
    damage: list[str] = []
    with Recording(path, damage.append) as recording:
        checks = [each.model_dump(mode="json") for each in _read_checks(recording, most, like)]
    if not checks or like not in (None, checks[-1]["id"]):
        raise UserError(f"{path} holds no such check. Put the probe on the phantom, and run the check.")
    return checks[-1] | {"history": checks, "recording_damaged": bool(damage)}


def _check_records(recording: Recording) -> list[RecordWithHistory]:
    """Without parsing the study's measurements, which takes many seconds in a large one."""
    return read_excerpt(recording, "check", lambda headings: [each for each in headings if each.purpose == "check"])


def _read_checks(recording: Recording, most: int, like: str | None) -> list[DailyCheck]:
    """The latest, oldest first. With `like`, only those up to the check with that id, on its instrument and probe."""
    baselines: dict[Setting, RecordWithHistory] = {}
    found: list[tuple[Setting, RecordWithHistory, RecordWithHistory | None]] = []
    for record in _check_records(recording):
        setting = record.instrument, record.probe
        if _is_baseline(recording, record):
            baselines[setting] = record
        if record.in_study:
            found.append((setting, record, baselines.get(setting)))
        if record.id == like:
            found = [each for each in found if each[0] == setting]
            break
    checks = []
    for _, record, baseline in found[-most:]:
        with recording.tolerating(record.stored.name):
            stored = record.stored.check_result
            result = stored or _judge_now(recording, record, baseline)
            facts = record.model_dump(include={"id", "instrument", "origin", "note"})
            time = record.time.isoformat()
            checks.append(
                DailyCheck(**dict(result), **facts, time=time, probe=record.probe, result_stored=bool(stored))
            )
    return checks


def _is_baseline(recording: Recording, record: RecordWithHistory) -> bool:
    if record.state != "completed" or not record.tags.get(BASELINE):
        return False
    if result := record.stored.check_result:
        return result.is_baseline
    with recording.tolerating(record.stored.name):
        return not _faults(recording, record)
    return False


def _judge_now(recording: Recording, record: RecordWithHistory, baseline: RecordWithHistory | None) -> CheckResult:
    """For a check with no stored result. The limits of its day are unknown, so it gets the defaults."""
    if baseline is record:
        return as_baseline(record.id, record.time.isoformat())
    today = _reading(recording, record) if record.stored.has_spectrum else None
    then = _baseline(recording, baseline) if baseline else None
    return judge_check(_faults(recording, record), today, then, CheckLimits())


def _faults(recording: Recording, record: RecordWithHistory) -> list[Reason]:
    stored = record.stored
    spectra = recording.spectra(stored) if stored.has_spectrum else None
    return signal_faults(stored.outcome.flags if stored.outcome else (), record.reference_geometry, spectra)


def _reading(recording: Recording, record: RecordWithHistory) -> PhantomReading:
    return PhantomReading.of(recording.setup(record.stored), recording.spectra(record.stored)[0])


def _baseline(recording: Recording, record: RecordWithHistory) -> Baseline:
    integration_ms = recording.setup(record.stored).settings.integration_ms
    return Baseline(record.id, record.time.isoformat(), integration_ms, _reading(recording, record))

"""A recording's daily checks, each judged against the baseline that held when it was taken."""

import numpy as np

from ..core.reasons import ADVICE as SIGNAL_ADVICE
from ..core.reasons import Reason
from ..core.settings import Probe
from ..formats.recording.reader import Recording
from ..formats.recording.table import RecordWithHistory, read_records
from .daily_check import ADVICE, CheckLimits, DailyCheck, PhantomReading, compare_with_baseline

BASELINE = "baseline"  # the tag of a check that was meant to become one
_AS_ITS_REFERENCE = (0.5, 2.0)  # the phantom's reflectance, where the reference was taken on it
_WRONG_TARGET = "The probe was not on the phantom. Put it there, and check again."


def is_baseline(recording: Recording, record: RecordWithHistory) -> bool:
    return bool(record.tags.get(BASELINE)) and record.state == "completed" and not _flags(recording, record)


def _flags(recording: Recording, record: RecordWithHistory) -> list[Reason]:
    """Where the reference is the phantom's, a check is meant to look just like it, and anything else is wrong."""
    flags = record.stored.outcome.flags if record.stored.outcome else ()
    if record.reference_geometry != "phantom" or not record.stored.has_spectrum:
        return list(flags)
    others: list[Reason] = [flag for flag in flags if flag != Reason.NOT_TISSUE]
    with recording.tolerating(record.stored.name):
        counts, reflectance = recording.spectra(record.stored)
        if _AS_ITS_REFERENCE[0] < np.median(reflectance[counts >= counts.max() / 2]) < _AS_ITS_REFERENCE[1]:
            return others
    return [*others, Reason.NOT_TISSUE]


def judge_checks(recording: Recording, limits: CheckLimits, most: int, like: str | None = None) -> list[DailyCheck]:
    """The latest, oldest first. With `like`, only those up to the check with that id, on its instrument and probe."""
    baselines: dict[tuple[str, Probe], RecordWithHistory] = {}
    found: list[tuple[tuple[str, Probe], RecordWithHistory, RecordWithHistory | None]] = []
    for record in read_records(recording, "check"):
        key = record.instrument, record.probe
        if is_baseline(recording, record):
            baselines[key] = record
        if record.in_study:
            found.append((key, record, baselines.get(key)))
        if record.id == like:
            found = [each for each in found if each[0] == key]
            break
    checks = []
    for _, record, baseline in found[-most:]:
        with recording.tolerating(record.stored.name):
            checks.append(_judge(recording, record, baseline, limits))
    return checks


def _judge(
    recording: Recording, record: RecordWithHistory, baseline: RecordWithHistory | None, limits: CheckLimits
) -> DailyCheck:
    def reading(of: RecordWithHistory) -> PhantomReading:
        return PhantomReading.of(recording.setup(of.stored), recording.spectra(of.stored)[0])

    flags, advice = _flags(recording, record), SIGNAL_ADVICE | {Reason.NOT_TISSUE: _WRONG_TARGET}
    # Any other flag is the cause of an incomplete measurement, and says more.
    problems = {str(flag): advice[flag] for flag in flags if flag != Reason.INCOMPLETE or len(flags) == 1}
    figures = []
    if baseline is None:
        problems["no_baseline"] = "There was no baseline to compare with. Mend the signal, and check again."
    elif baseline is not record and record.stored.has_spectrum:
        figures = compare_with_baseline(reading(record), reading(baseline), limits)
    problems |= {figure.name: ADVICE[figure.name] for figure in figures if figure.failed}
    return DailyCheck(
        id=record.id,
        time=record.time.isoformat(),
        instrument=record.instrument,
        note=record.note,
        probe=record.probe,
        origin=record.origin,
        is_baseline=baseline is record,
        baseline_time=baseline.time.isoformat() if baseline else None,
        passed=not problems,
        failed=tuple(problems),
        advice=tuple(problems.values()),
        figures=tuple(figures),
    )

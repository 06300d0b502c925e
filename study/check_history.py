"""A recording's daily checks, each judged against the baseline that held when it was taken."""

import numpy as np

from ..core.reasons import ADVICE as SIGNAL_ADVICE
from ..core.reasons import Reason
from ..core.settings import Probe
from ..formats.recording.reader import Recording
from ..formats.recording.table import Row, read_rows
from .daily_check import ADVICE, CheckLimits, DailyCheck, PhantomReading, compare_with_baseline

BASELINE = "baseline"  # the tag of a check that was meant to become one
_AS_ITS_REFERENCE = (0.5, 2.0)  # the phantom's reflectance, where the reference was taken on it
_WRONG_TARGET = "The probe was not on the phantom. Put it there, and check again."


def is_baseline(recording: Recording, row: Row) -> bool:
    return bool(row.cells.get(BASELINE)) and row.cells["state"] == "completed" and not _flags(recording, row)


def _flags(recording: Recording, row: Row) -> list[Reason]:
    """Where the reference is the phantom's, a check is meant to look just like it, and anything else is wrong."""
    flags = row.record.outcome.flags if row.record.outcome else ()
    if row.record.opening.reference_geometry != "phantom" or not row.has_spectrum:
        return list(flags)
    others: list[Reason] = [flag for flag in flags if flag != Reason.NOT_TISSUE]
    with recording.tolerating(row.record.name):
        counts, reflectance = recording.spectra(row.record)
        if _AS_ITS_REFERENCE[0] < np.median(reflectance[counts >= counts.max() / 2]) < _AS_ITS_REFERENCE[1]:
            return others
    return [*others, Reason.NOT_TISSUE]


def judge_checks(recording: Recording, limits: CheckLimits, most: int, like: str | None = None) -> list[DailyCheck]:
    """The latest, oldest first. With `like`, only those up to the check with that id, on its instrument and probe."""
    baselines: dict[tuple[str, Probe], Row] = {}
    found: list[tuple[tuple[str, Probe], Row, Row | None]] = []
    for row in read_rows(recording, "check"):
        key = row.cells["instrument"], row.probe
        if is_baseline(recording, row):
            baselines[key] = row
        if row.in_study:
            found.append((key, row, baselines.get(key)))
        if row.cells["id"] == like:
            found = [each for each in found if each[0] == key]
            break
    checks = []
    for _, row, baseline in found[-most:]:
        with recording.tolerating(row.record.name):
            checks.append(_judge(recording, row, baseline, limits))
    return checks


def _judge(recording: Recording, row: Row, baseline: Row | None, limits: CheckLimits) -> DailyCheck:
    def reading(of: Row) -> PhantomReading:
        return PhantomReading.of(recording.setup(of.record), recording.spectra(of.record)[0])

    flags, advice = _flags(recording, row), SIGNAL_ADVICE | {Reason.NOT_TISSUE: _WRONG_TARGET}
    problems = {str(flag): advice[flag] for flag in flags if flag != Reason.INCOMPLETE or len(flags) == 1}
    figures = []
    if baseline is None:
        problems["no_baseline"] = "There was no baseline to compare with. Mend the signal, and check again."
    elif baseline is not row and row.has_spectrum:
        figures = compare_with_baseline(reading(row), reading(baseline), limits)
    problems |= {figure.name: ADVICE[figure.name] for figure in figures if figure.failed}
    return DailyCheck(
        **{name: row.cells[name] for name in ("id", "time", "instrument", "note")},
        probe=row.probe,
        origin=row.record.opening.origin,
        is_baseline=baseline is row,
        baseline_time=baseline.cells["time"] if baseline else None,
        passed=not problems,
        failed=tuple(problems),
        advice=tuple(problems.values()),
        figures=tuple(figures),
    )

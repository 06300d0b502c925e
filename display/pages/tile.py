"""What a bedside screen says of one station. Every decision is made here: the browser only draws and blanks."""

from dataclasses import dataclass, replace
from typing import Literal

from ...core.clock import steady_s
from ...core.reasons import ADVICE, CALIBRATION_REASONS, REFERENCE_REASONS, Reason, first_signal_reason
from ...core.text import percent
from ...daemon.client import Received
from ...daemon.messages import MeasurementReport, Result, Status, VisitReport, WireVerdict
from ..feed import Feed
from ..status_text import shares_text
from ..tissue_text import clock_text
from . import wording
from .tissue_view import LAST_MOMENT_S, TissueView, tissue_view, with_outline

Kind = Literal[
    "offline", "fault", "ready", "attention", "busy", "measuring", "verdict", "undecided", "withheld", "recorded", "run"
]

_PASSING = (Reason.CALIBRATING, Reason.LAMP_WARMING, Reason.SETTLING)


@dataclass(frozen=True)
class TileNotice:
    kind: Kind
    headline: str
    detail: str = ""
    advice: str = ""
    progress: float | None = None
    probability: float | None = None
    probability_text: str = ""
    positive: bool = False
    eyebrow: str = ""
    validation: str = ""  # how such verdicts of this model went


@dataclass(frozen=True)
class Signal:
    level: Literal["good", "waiting", "poor", "none"]
    text: str


@dataclass(frozen=True)
class Tile:
    station: str
    notice: TileNotice
    valid_for_s: float = 0.0
    subject: str | None = None
    signal: Signal = Signal("none", "No signal")
    provisional: str | None = None
    simulated: bool = False
    replayed: bool = False
    blind: bool = False
    tissue: TissueView | None = None  # during a run, unless the study is blind


def tile_of(feed: Feed, running_result: bool) -> Tile:
    latest, now_s = feed.latest("status"), steady_s()
    tile = make_tile(feed.name, latest, feed.latest("result") if running_result else None, now_s)
    if latest is None or not isinstance(status := latest.message, Status) or tile.notice.kind != "run" or status.blind:
        return tile
    tissue = with_outline(tissue_view(feed.tissue, status, latest.expires_s, now_s), feed.tissue, status)
    return replace(tile, tissue=tissue, valid_for_s=min(tile.valid_for_s, tissue.valid_for_s))


def make_tile(name: str, latest: Received | None, running: Received | None, now_s: float) -> Tile:
    """From a station's valid status, and its valid result if the running result is to be shown."""
    if latest is None or not isinstance(status := latest.message, Status):
        return Tile(name, TileNotice("offline", "No connection", "The station is not answering.", "Trying again."))
    subject: str | None
    expires_s, report = latest.expires_s, (status.visit or status.measurement) if status.state == "streaming" else None
    measured_s = latest.acquired_s + (report.acquired_steady_s - status.acquired_steady_s if report else 0)
    if report and now_s + LAST_MOMENT_S < measured_s + report.valid_for_s:
        expires_s = min(expires_s, measured_s + report.valid_for_s)
        notice, subject = _of_report(report, status, wording.age(now_s - measured_s)), report.subject
    else:
        report, notice, subject = None, _of_station(status), status.subject
    provisional = None
    in_visit = status.measurement is not None and status.measurement.step is not None
    if running and notice.kind in ("ready", "measuring") and not in_visit and now_s + LAST_MOMENT_S < running.expires_s:
        provisional, expires_s = _provisional(running, status, subject), min(expires_s, running.expires_s)
    return Tile(
        station=status.station,
        notice=notice,
        valid_for_s=expires_s - now_s,
        subject=subject,
        signal=_signal(status),
        provisional=provisional,
        simulated=status.simulated or bool(report and report.simulated),
        replayed=status.replayed,
        blind=status.blind,
    )


def _obstacle(status: Status) -> Reason | None:
    """What is wrong with the signal now. A run needs no reference, and taking one would call the probe away."""
    return first_signal_reason(each for each in status.withheld if not (status.run and each in REFERENCE_REASONS))


def _signal(status: Status) -> Signal:
    if status.state != "streaming" or status.quality is None:
        return Signal("none", "No signal")
    if Reason.CALIBRATING in status.withheld:
        return Signal("waiting", wording.REASONS[Reason.CALIBRATING])
    if reason := _obstacle(status):
        return Signal("waiting" if reason in _PASSING else "poor", wording.headline(reason))
    return Signal("none", "Signal not assessed") if status.quality.snr_median is None else Signal("good", "Good signal")


def _of_station(status: Status) -> TileNotice:
    if status.state != "streaming":
        return TileNotice("busy" if status.state == "starting" else "fault", *wording.state(status.state))
    if status.job and status.job.command in wording.CALIBRATIONS:
        return TileNotice("busy", "Calibrating", wording.CALIBRATIONS[status.job.command], progress=status.job.progress)
    if status.job and status.job.command == "measure":  # a slow disk has outlasted its last report
        return TileNotice("busy", "Measuring", advice="Wait for it to end.")
    reason = _obstacle(status)
    if status.run:
        advice = wording.advice(reason, status) if reason and reason not in _PASSING else ""
        return TileNotice("run", "Monitoring", f"Recording for {clock_text(status.run.time_s)}", advice)
    if reason and reason is not Reason.SETTLING:
        kind: Kind = "busy" if reason in _PASSING else "attention"
        return TileNotice(kind, wording.headline(reason), advice=wording.advice(reason, status))
    return TileNotice("ready", "Ready", "Waiting for a measurement.")


def _of_report(report: MeasurementReport | VisitReport, status: Status, when: str) -> TileNotice:
    if isinstance(report, MeasurementReport):
        return _of_measurement(report, status, when)
    if report.shown_verdict is None:
        return TileNotice("withheld", "No verdict", wording.REASONS[Reason.WITHDRAWN], report.error or "")
    return _of_verdict(report.shown_verdict, report, status, when)


def _of_measurement(report: MeasurementReport, status: Status, when: str) -> TileNotice:
    check, verdict = report.purpose != "study", report.shown_verdict
    step = f"Step {report.step.number} of {report.step.steps}" if report.step else ""
    if report.state in ("measuring", "saving"):
        # A calibration that expires meanwhile does not cost the measurement, and lifting the probe would.
        reason = first_signal_reason(each for each in status.withheld if each not in CALIBRATION_REASONS)
        doing = wording.advice(reason, status) if reason else "Hold the probe still."
        if report.state == "saving":
            doing = "Saving."
        if check:
            return TileNotice("busy", "Instrument check", advice=doing, progress=report.progress)
        return TileNotice(
            "measuring", step or "Measuring", "Measuring" if step else "", doing, progress=report.progress
        )
    if verdict is None:
        cause = "cancelled" if report.state == "cancelled" else "not completed"
        return TileNotice("withheld", "No verdict", f"Measurement {cause}", "Measure again when ready.", eyebrow=step)
    if report.shortfall:
        failed = "Check failed" if check else "Measurement failed"
        return TileNotice("withheld", "No verdict", failed, report.shortfall, eyebrow=step)
    if check:
        return TileNotice("recorded", "Check recorded", advice="An instrument check has no verdict.")
    if step:
        return TileNotice("recorded", step, f"Recorded {when}", "One step alone gives no result.")
    return _of_verdict(verdict, report, status, when)


def _of_verdict(verdict: WireVerdict, report: MeasurementReport | VisitReport, status: Status, when: str) -> TileNotice:
    is_visit = isinstance(report, VisitReport)
    model = status.model if status.model_id == report.model_id else None  # another may have been loaded since
    validation = ""
    if model and model.verdicts:
        shares = model.verdicts.per_subject if is_visit else model.verdicts.per_scan
        validation = f"In validation{' on another instrument' if model.moved else ''}: {shares_text(shares)}"
    reasons = verdict.withheld or ((Reason.BLIND,) if status.blind else ())
    if reasons and reasons[0] in (Reason.BLIND, Reason.NO_MODEL):
        why = ADVICE[Reason.BLIND] if status.blind else "No model is loaded, so there is no verdict."
        return TileNotice("recorded", "Visit recorded" if is_visit else "Recorded", f"Measured {when}", why)
    if reasons == (Reason.UNDECIDED,):
        advice = wording.advice(Reason.UNDECIDED, verdict)
        return TileNotice("undecided", "Undecided", f"Measured {when}", advice, validation=validation)
    if reasons:
        return TileNotice("withheld", "No verdict", wording.headline(reasons[0]), wording.advice(reasons[0], verdict))
    assert verdict.label is not None
    assert verdict.probabilities is not None
    probability = verdict.probabilities[verdict.label]
    return TileNotice(
        "verdict",
        verdict.label,
        f"Measured {when}",
        probability=probability,
        probability_text=percent(probability),
        positive=status.model is not None and status.model.positive == verdict.label,
        eyebrow="Model\u2019s verdict on the visit" if is_visit else "Model\u2019s verdict",
        validation=validation,
    )


def _provisional(running: Received, status: Status, subject: str | None) -> str | None:
    """Between measurements a result names no subject, so it is never shown under a code."""
    result = running.message
    if not isinstance(result, Result) or status.blind or result.subject != subject:
        return None
    if result.withheld or result.label is None or result.probabilities is None:
        return "no verdict"
    return f"{result.label} {percent(result.probabilities[result.label])}"

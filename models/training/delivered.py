"""Held-out verdicts as the finished model would give them."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.arrays import IntArray
from ...core.reasons import Reason, in_order
from ...core.verdict import Verdict
from ..assessment.figures import figures_by_setting, verdict_shares
from ..assessment.predictions import Judged
from ..frozen import FrozenModel


def as_delivered(model: FrozenModel, judged: Judged, settings: IntArray) -> tuple[FrozenModel, Judged]:
    """Where the finished model gives no verdict at all, its figures must count none, whatever a fold's rule gave."""
    assert model.validation
    decision = model.decider.decision

    def delivered(verdict: Verdict, least_confidence: float) -> Verdict:
        reasons: Sequence[Reason] = [*model.shortcomings, *([Reason.UNDECIDED] if least_confidence >= 1 else [])]
        return replace(verdict, withheld=in_order({*verdict.withheld, *reasons})) if reasons else verdict

    scans = zip(judged.scan_verdicts, settings, strict=True)
    judged = replace(
        judged,
        scan_verdicts=[delivered(verdict, decision.least_confidence[setting]) for verdict, setting in scans],
        visit_verdicts=[delivered(verdict, decision.visit.least_confidence) for verdict in judged.visit_verdicts],
    )
    figures = {"verdicts": verdict_shares(judged), "by_setting": figures_by_setting(judged)}
    return model.model_copy(update={"validation": model.validation.model_copy(update=figures)}), judged

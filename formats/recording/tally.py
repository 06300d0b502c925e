"""What became of the measurements that were attempted. A study that reports only its successes flatters itself."""

from collections import Counter
from collections.abc import Sequence

from ...core.reasons import Reason
from ...core.value import Value
from .table import RecordWithHistory

_STATES = ("completed", "timed_out", "probe_moved", "cancelled", "interrupted", "voided", "measuring")


class AttemptTally(Value):
    attempted: int
    completed: int
    timed_out: int
    probe_moved: int
    cancelled: int
    interrupted: int
    voided: int
    measuring: int
    # The rest are of those in the study.
    withheld: int  # for any reason but blindness
    withheld_reasons: dict[str, int]
    blind: int  # not yet unblinded

    def __str__(self) -> str:
        counts = [f"{getattr(self, name)} {name.replace('_', ' ')}" for name in _STATES if getattr(self, name)]
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.withheld_reasons.items())
        withheld = f"{self.withheld} ({reasons})" if reasons else self.withheld
        text = f"{self.attempted} attempted: {', '.join(counts) or 'none completed'}. Verdicts withheld: {withheld}."
        return f"{text} Still blind: {self.blind}." if self.blind else text


def tally(records: Sequence[RecordWithHistory]) -> AttemptTally:
    states = Counter[str](record.state for record in records)
    kept = [record for record in records if record.in_study]
    reasons = [[each for each in record.withheld if each != Reason.BLIND] for record in kept]
    return AttemptTally(
        attempted=len(records),
        **{name: states[name] for name in _STATES},
        withheld=sum(map(bool, reasons)),
        withheld_reasons=dict(Counter(reason for own in reasons for reason in own).most_common()),
        blind=sum(record.stored.hidden for record in kept),
    )

"""What became of the measurements that were attempted. A study that reports only its successes flatters itself."""

from collections import Counter
from collections.abc import Sequence

from ...core.reasons import Reason
from ...core.value import Value
from .table import RecordWithHistory


class AttemptTally(Value):
    attempted: int
    completed: int
    timed_out: int
    cancelled: int
    interrupted: int  # one that is still being measured counts here
    voided: int
    # The rest are of the completed and the timed out.
    withheld: int  # for any reason but blindness
    withheld_reasons: dict[str, int]
    blind: int  # not yet unblinded

    def __str__(self) -> str:
        endings = ("completed", "timed_out", "cancelled", "interrupted", "voided")
        counts = [f"{count} {name.replace('_', ' ')}" for name in endings if (count := getattr(self, name))]
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.withheld_reasons.items())
        return (
            f"{self.attempted} attempted: {', '.join(counts) or 'none completed'}. "
            f"Verdicts withheld: {self.withheld}{f' ({reasons})' if reasons else ''}."
            f"{f' Still blind: {self.blind}.' if self.blind else ''}"
        )


def tally(records: Sequence[RecordWithHistory]) -> AttemptTally:
    states = Counter(record.state for record in records)
    kept = [record for record in records if record.in_study]
    reasons = [[each for each in record.withheld if each != Reason.BLIND] for record in kept]
    return AttemptTally(
        attempted=len(records),
        completed=states["completed"],
        timed_out=states["timed_out"],
        cancelled=states["cancelled"],
        interrupted=states["interrupted"],
        voided=states["voided"],
        withheld=sum(map(bool, reasons)),
        withheld_reasons=dict(Counter(reason for own in reasons for reason in own).most_common()),
        blind=sum(record.stored.hidden for record in kept),
    )

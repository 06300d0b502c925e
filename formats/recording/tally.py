"""What became of the measurements that were attempted. A study that reports only its successes flatters itself."""

from collections import Counter
from collections.abc import Sequence

from ...core.reasons import Reason
from ...core.value import Value
from .table import Row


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


def tally(rows: Sequence[Row]) -> AttemptTally:
    states = Counter(row.cells["state"] for row in rows)
    kept = [row for row in rows if row.in_study]
    reasons = [[each for each in row.cells["withheld"].split() if each != Reason.BLIND] for row in kept]
    return AttemptTally(
        attempted=len(rows),
        completed=states["completed"],
        timed_out=states["timed_out"],
        cancelled=states["cancelled"],
        interrupted=states["interrupted"],
        voided=states["voided"],
        withheld=sum(map(bool, reasons)),
        withheld_reasons=dict(Counter(reason for own in reasons for reason in own).most_common()),
        blind=sum(row.record.hidden for row in kept),
    )

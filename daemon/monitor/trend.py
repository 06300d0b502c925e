"""A run's values so far, in a bounded number of points however long it lasts."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from ...core.tissue import TissueReading
from ..messages import TrendPoint

MOST_POINTS = 1200
_FIRST_SPAN_S = 0.25
_NAMES = ("time_s", "hbo2_um", "hhb_um", "oxcco_um", "sto2_percent", "rate_per_min")


@dataclass(slots=True)
class _Bin:
    """Readings of one stretch, in one span of time."""

    first_s: float
    stretch: int
    baseline: int | None
    totals: FloatArray  # of each of _NAMES
    counts: FloatArray  # of the readings in which each was present

    def point(self) -> TrendPoint:
        sums = zip(_NAMES, self.totals.tolist(), self.counts.tolist(), strict=True)
        means = {name: round(total / count, 3) if count else None for name, total, count in sums}
        return TrendPoint.model_validate(means | {"stretch": self.stretch, "baseline": self.baseline})


class Trend:
    def __init__(self) -> None:
        self.span_s = _FIRST_SPAN_S  # it doubles whenever the points become too many
        self._bins: list[_Bin] = []

    def add(self, time_s: float, stretch: int, reading: TissueReading) -> None:
        changes, saturation, pulse = reading.changes, reading.saturation, reading.pulse
        concentrations = (changes.hbo2_um, changes.hhb_um, changes.oxcco_um) if changes else (None, None, None)
        given = [time_s, *concentrations, saturation and saturation.sto2_percent, pulse and pulse.rate_per_min]
        values = np.array(given, float)  # None becomes NaN
        present = np.isfinite(values)
        baseline = changes.baseline if changes else None
        self._append(_Bin(time_s, stretch, baseline, np.where(present, values, 0.0), present.astype(float)))
        while len(self._bins) > MOST_POINTS:
            finer, self._bins, self.span_s = self._bins, [], 2 * self.span_s
            for each in finer:
                self._append(each)

    def points(self) -> list[TrendPoint]:
        return [each.point() for each in self._bins]

    def _append(self, new: _Bin) -> None:
        """No mean reaches across a gap. Of two stretches that share a span, the one with more readings keeps it."""
        last = self._bins[-1] if self._bins else None
        if last is None or last.first_s // self.span_s != new.first_s // self.span_s:
            self._bins.append(new)
        elif last.stretch == new.stretch:
            last.totals, last.counts = last.totals + new.totals, last.counts + new.counts
        elif new.counts[1] > last.counts[1]:
            self._bins[-1] = new

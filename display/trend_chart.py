"""A trend laid out for drawing: a column for each value, with a null wherever no line may be drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..core.run import Mark
from ..core.trend import SERIES, SeriesName, TrendPoint

_SHORTEST_S = 30.0


class ChartMark(NamedTuple):
    number: int
    time_s: float
    name: str


@dataclass(frozen=True)
class TrendChart:
    range_s: tuple[float, float]
    times_s: list[float]
    series: dict[SeriesName, list[float | None]]
    new_baselines_s: list[float]  # the changes on either side of one cannot be compared
    marks: list[ChartMark]
    path_length_factor: float | None


def make_chart(
    points: Sequence[TrendPoint],
    marks: Sequence[Mark],
    path_length_factor: float | None,
    lasted_s: float = 0.0,
    now_s: float | None = None,
) -> TrendChart:
    """From the start of a run that has lasted `lasted_s`, or else back from `now_s`."""
    rows: list[tuple[float, TrendPoint | None]] = [(point.time_s, point) for point in points[:1]]
    for before, point in pairwise(points):
        if point.stretch != before.stretch:
            rows.append(((before.time_s + point.time_s) / 2, None))
        rows.append((point.time_s, point))
    zero_s = now_s or 0.0
    times_s = [round(time_s - zero_s, 3) for time_s, _ in rows]
    shown_marks = [ChartMark(mark.number, round(mark.time_s - zero_s, 3), mark.name) for mark in marks]
    ends_s = [*times_s[:1], *times_s[-1:], *(mark.time_s for mark in shown_marks), 0.0]
    ends_s += [lasted_s, _SHORTEST_S] if now_s is None else [-_SHORTEST_S]
    with_changes = pairwise(point for point in points if point.baseline is not None)
    return TrendChart(
        range_s=(min(ends_s), max(ends_s)),
        times_s=times_s,
        series={name: [getattr(point, name) if point else None for _, point in rows] for name in SERIES},
        new_baselines_s=[after.time_s - zero_s for before, after in with_changes if after.baseline != before.baseline],
        marks=sorted(shown_marks),
        path_length_factor=path_length_factor,
    )

"""The tissue's values in the terminal: each number beside its trend, above a line of the marks."""

import numpy as np
from rich.text import Text

from ..core.arrays import FloatArray
from ..core.text import printable
from ..daemon.messages import Status, Tissue
from .terminal_bars import bars
from .tissue_figures import TissueFigure, tissue_figures
from .tissue_history import TissueHistory
from .tissue_text import clock_text
from .trend_chart import TrendChart

_STYLES = ("red", "blue", "green", "magenta", "yellow")
_NAME_WIDTH, _NUMBER_WIDTH, _SCALE_WIDTH = 14, 10, 7
_NEW_BASELINE = "┊"


def trend_lines(history: TissueHistory, status: Status, width: int, rows: int) -> list[Text]:
    """Each value gets up to `rows` lines. The chart is of the present run, or else of the last minutes."""
    chart = history.chart(status, "run" if status.run else "recent")
    if status.blind or chart is None:
        return []
    latest = history.latest(status)
    figures = tissue_figures(latest.message if latest and isinstance(latest.message, Tissue) else None)
    columns = max(width - _NAME_WIDTH - _NUMBER_WIDTH - 2 * _SCALE_WIDTH, 1)
    lines = [Text.assemble(("Tissue  ", "bold"), _title(chart, status))]
    for figure, style in zip(figures, _STYLES, strict=True):
        lines += _strip(figure, chart, columns, rows, style)
    if chart.marks or chart.new_baselines_s:
        lines += _mark_lines(chart, columns)
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return lines


def _title(chart: TrendChart, status: Status) -> str:
    span = f"last {clock_text(-chart.range_s[0])}"
    if status.run:
        span = f"run of {printable(status.run.subject)}, {clock_text(status.run.time_s)}"
    return f"{span}, path length factor {chart.path_length_factor:g}" if chart.path_length_factor else span


def _column(chart: TrendChart, time_s: float, columns: int) -> int:
    from_s, to_s = chart.range_s
    return min(int((time_s - from_s) / (to_s - from_s) * columns), columns - 1)


def _by_column(chart: TrendChart, values: FloatArray, columns: int) -> FloatArray:
    """The mean of each column's points, or else the line between its neighbours. Any gap takes a whole column."""
    centres_s = np.linspace(*chart.range_s, 2 * columns + 1)[1::2]
    between = np.interp(centres_s, chart.times_s, values, np.nan, np.nan)
    places = [_column(chart, time_s, columns) for time_s in chart.times_s]
    counts = np.bincount(places, minlength=columns)
    return np.where(counts, np.bincount(places, values, columns) / np.maximum(counts, 1), between)


def _strip(figure: TissueFigure, chart: TrendChart, columns: int, rows: int, style: str) -> list[Text]:
    number = f"{figure.number} {figure.unit}" if figure.number else "-"
    label = Text.assemble((figure.name.ljust(_NAME_WIDTH), style), (number.ljust(_NUMBER_WIDTH), "bold"))
    values = np.array(chart.series[figure.key], float)
    if not np.isfinite(values).any():
        return [Text.assemble(label, (f" {printable(figure.cause)}", "yellow"))]
    low, high = np.nanmin(values), np.nanmax(values)
    spare = max(figure.least_range - (high - low), 0) / 2
    low, high, least = low - spare, high + spare, 1 / (8 * rows)  # the lowest value must not look like a gap
    shares = least + (1 - least) * (_by_column(chart, values, columns) - low) / (high - low)
    drawn = [Text(row, style) for row in bars(np.nan_to_num(shares), rows)]
    scale = [f"{high:.1f}", *[""] * (rows - 2), f"{low:.1f}"] if rows > 1 else [f"{low:.1f} to {high:.1f}"]
    if figure.cause:  # it takes the place of the oldest part of the trend
        cause = Text(f" {printable(figure.cause)} ", "yellow")
        drawn[0] = Text.assemble(cause, drawn[0][len(cause) :])
    labels = [label, *[Text(" " * len(label))] * (rows - 1)]
    return [Text.assemble(left, row, (f" {end}", "dim")) for left, row, end in zip(labels, drawn, scale, strict=True)]


def _mark_lines(chart: TrendChart, columns: int) -> list[Text]:
    """Each mark's number stands under its time. Their words follow, the latest first."""
    cells = [" "] * columns
    for time_s in chart.new_baselines_s:
        cells[_column(chart, time_s, columns)] = _NEW_BASELINE
    for mark in chart.marks:
        column, digits = _column(chart, mark.time_s, columns), str(mark.number)
        cells[column : column + len(digits)] = digits
    key = [f"{_NEW_BASELINE} new baseline"] if chart.new_baselines_s else []
    key += [f"{mark.number} {printable(mark.name)}" for mark in reversed(chart.marks[-columns:])]
    return [Text("Marks".ljust(_NAME_WIDTH + _NUMBER_WIDTH) + "".join(cells)), Text("   ".join(key), "dim")]

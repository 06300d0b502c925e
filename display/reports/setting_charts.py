"""Charts of a comparison of settings."""

from collections import defaultdict

import numpy as np

from ...models.cohort.columns import as_numbers
from ...models.signal.balanced_sample import describe_setting
from ...models.signal.findings import Comparison, SettingSignal
from .charts import AXIS_TITLE, INK, Chart, Json, bands, categories, colour, figure, level, numbers, plain


def setting_charts(comparison: Comparison) -> list[Chart]:
    return [_signal_by_setting(comparison), _t_heatmap(comparison)]


def _signal_by_setting(comparison: Comparison) -> Chart:
    across = "separation_mm" if "separation_mm" in comparison.by else comparison.by[0]
    values = list(dict.fromkeys(entry.setting[across] for entry in comparison.settings))
    positions = as_numbers(np.array(values))
    if positions is None or np.isnan(positions).any():
        positions = np.arange(len(values), dtype=float)
    ticks = {**categories(values), "tickvals": positions.tolist()}
    lines = defaultdict(list)
    for entry in comparison.settings:
        lines[describe_setting({name: value for name, value in entry.setting.items() if name != across})].append(entry)
    nudge = 0.008 * (float(np.ptp(positions)) or 1.0)  # so that one line's intervals do not hide another's
    traces = []
    for index, (name, entries) in enumerate(lines.items()):
        offset = nudge * (index - (len(lines) - 1) / 2)
        x = [positions[values.index(entry.setting[across])] + offset for entry in entries]
        traces.append(_line_with_intervals(x, entries, name, index, comparison))
    shapes = [] if comparison.statistic == "fp" else [level(0)]
    chart = figure(traces, across, "Optical taxonomic signal", xaxis=ticks, shapes=shapes, height=420)
    star = " The star is the best setting." if comparison.best else ""
    return Chart("Signal at each setting", f"With 95% intervals, from resampling the subjects.{star}", chart)


def _line_with_intervals(
    x: list[float], entries: list[SettingSignal], name: str, index: int, comparison: Comparison
) -> Json:
    signal, low, high = np.array([(entry.signal, entry.low, entry.high) for entry in entries], float).T
    best = [entry.setting == comparison.best for entry in entries]
    return {
        "x": numbers(x),
        "y": numbers(signal),
        "name": plain(name),
        "mode": "lines+markers",
        "text": [plain(describe_setting(entry.setting)) for entry in entries],
        "hovertemplate": "%{text}: %{y:.1f}<extra></extra>",
        "line": {"color": colour(index), "width": 2},
        "marker": {
            "symbol": ["star" if each else "circle" for each in best],
            "size": [18 if each else 8 for each in best],
            "opacity": 1,
            "line": {"color": INK, "width": [int(each) for each in best]},
        },
        "error_y": {"array": numbers(high - signal), "arrayminus": numbers(signal - low), "thickness": 1, "width": 3},
    }


def _t_heatmap(comparison: Comparison) -> Chart:
    reach = float(np.abs(comparison.t).max()) or 1.0
    cells = {
        "type": "heatmap",
        "x": numbers(comparison.axis),
        "z": np.round(comparison.t.astype(float), 2).tolist(),
        "zmin": -reach,
        "zmax": reach,
        "colorscale": [[0, colour(0)], [0.5, "#ffffff"], [1, colour(1)]],
        "colorbar": {"title": {"text": "t"}, "thickness": 12, "outlinewidth": 0},
        "hovertemplate": "%{x}: t = %{z}<extra></extra>",
    }
    names = [describe_setting(entry.setting) for entry in comparison.settings]
    outlines = bands([(span.start, span.end) for span in comparison.regions], outlined=True)
    layout = {"yaxis": {**categories(names), "autorange": "reversed"}, "height": 160 + 26 * len(names)}
    first, second = comparison.subjects
    caption = f"Student's t: orange where {second} is higher, and blue where {first} is. The region is outlined."
    return Chart("Where the classes differ", caption, figure([cells], AXIS_TITLE, "", shapes=outlines, **layout))

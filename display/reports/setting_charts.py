"""Charts of a comparison of settings."""

from collections import defaultdict

import numpy as np

from ...models.cohort.columns import as_numbers
from ...models.signal.balanced_sample import describe_setting
from ...models.signal.findings import Comparison, SettingSignal
from .charts import (
    INK,
    Chart,
    Json,
    axis_title,
    categories,
    figure,
    heat_map,
    level,
    line,
    numbers,
    outline,
    page_sized,
    plain,
)

_AXES = {"separation_mm": "Separation, mm", "fiber_um": "Fiber, um", "integration_ms": "Exposure, ms"}


def setting_charts(comparison: Comparison) -> list[Chart]:
    parts = page_sized("Where the classes differ", [describe_setting(entry.setting) for entry in comparison.settings])
    return [_signal_by_setting(comparison), *(_t_heat_map(comparison, title, shown) for title, shown in parts)]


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
    chart = figure(
        traces, _AXES.get(across, across), "Optical taxonomic signal", xaxis=ticks, shapes=shapes, height=420
    )
    caption = "With 95% intervals, from resampling the subjects."
    if comparison.best:
        caption += " The star is the best setting."
    if any(entry.reversed for entry in comparison.settings):
        caption += " At a cross, the classes differ the other way."
    if any(entry.signal is None for entry in comparison.settings):
        caption += " A setting with no signal has no point."
    return Chart("Signal at each setting", caption, chart)


def _line_with_intervals(
    x: list[float], entries: list[SettingSignal], name: str, index: int, comparison: Comparison
) -> Json:
    signal, low, high = np.array([(entry.signal, entry.low, entry.high) for entry in entries], float).T
    best = [entry.setting == comparison.best for entry in entries]
    symbols = ["x" if entry.reversed else "star" if entry.setting == comparison.best else "circle" for entry in entries]
    return {
        **line(np.array(x), signal, name, index),
        "mode": "lines+markers",
        "text": [plain(describe_setting(entry.setting)) for entry in entries],
        "hovertemplate": "%{text}: %{y:.1f}<extra></extra>",
        "marker": {
            "symbol": symbols,
            "size": [18 if each else 10 for each in best],
            "opacity": 1,
            "line": {"color": INK, "width": [int(each) for each in best]},
        },
        "error_y": {"array": numbers(high - signal), "arrayminus": numbers(signal - low), "thickness": 1, "width": 3},
    }


def _t_heat_map(comparison: Comparison, title: str, shown: slice) -> Chart:
    reach = float(np.abs(comparison.t).max()) or 1.0
    names = [describe_setting(entry.setting) for entry in comparison.settings[shown]]
    outlines = [outline(span.start, span.end, range(len(names))) for span in comparison.regions]
    x = axis_title(comparison.cohort.axis_unit)
    cells = heat_map(comparison.axis, comparison.t[shown], names, reach, x, "Student's t", outlines)
    (lower, higher), trait = comparison.subjects, comparison.regions[0].preprocessing.trait
    caption = f"Orange where the {trait} is higher in {higher}, and blue where it is higher in {lower}."
    return Chart(title, f"{caption} The region is outlined.", cells)

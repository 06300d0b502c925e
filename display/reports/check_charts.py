"""Each figure of the daily check over time, against its limit."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...core.daily_check import DailyCheck
from .charts import ALARM, Chart, Json, colour, figure, numbers, upright, wrapped
from .check_summary import FIGURES


def check_charts(checks: Sequence[DailyCheck]) -> list[Chart]:
    assessed = {each.name for check in checks for each in check.figures if each.value is not None}
    return [_drift(checks, name) for name in FIGURES if name in assessed]


def _drift(checks: Sequence[DailyCheck], name: str) -> Chart:
    heading, style, meaning = FIGURES[name]
    by_setting = defaultdict(list)
    for check in checks:
        by_setting[f"{check.instrument}, {check.probe}"].append(check)
    traces = [_values(own, name, setting, index) for index, (setting, own) in enumerate(by_setting.items())]
    # Each check keeps the limit that it was judged by.
    limits = {_utc(check): each.limit for check in checks for each in check.figures if each.name == name}
    for sign in (1, -1) if style.startswith("+") else (1,):
        traces.append(_limit(list(limits), [sign * limit for limit in limits.values()]))
    baselines = [upright(_utc(check)) for check in checks if check.is_baseline]
    caption = f"{meaning} Changes are from the baseline. The red line is the limit, and a red cross is past it."
    if baselines:
        caption += " A dashed line marks a new baseline."
    ticks = {"tickformat": ".2~%" if style.endswith("%") else "", "hoverformat": style, "rangemode": "tozero"}
    layout = {"yaxis": ticks, "shapes": baselines, "showlegend": len(by_setting) > 1, "height": 260}
    return Chart(heading, caption, figure(traces, "Date, UTC", "Change", **layout), wide=False)


def _values(checks: Sequence[DailyCheck], name: str, setting: str, index: int) -> Json:
    points: list[tuple[str, float | None, bool]] = []
    for check in checks:
        if check.is_baseline:  # the gap keeps the line from joining checks of different baselines
            points += [(_utc(check), None, False), (_utc(check), 0.0, False)]
        points += [(_utc(check), each.value, each.failed) for each in check.figures if each.name == name]
    marker = {
        "symbol": ["x" if failed else "circle" for *_, failed in points],
        "color": [ALARM if failed else colour(index) for *_, failed in points],
        "size": [11 if failed else 7 for *_, failed in points],
        "opacity": 1,
    }
    return {
        "x": [time for time, *_ in points],
        "y": numbers(np.array([value for _, value, _ in points], float)),
        "name": wrapped(setting, 36),
        "mode": "lines+markers",
        "line": {"color": colour(index), "width": 1.5},
        "marker": marker,
    }


def _limit(times: list[str], limits: list[float]) -> Json:
    return {
        "x": times,
        "y": limits,
        "name": "Limit",
        "showlegend": False,
        "mode": "lines+markers",
        "line": {"color": ALARM, "width": 1, "shape": "hvh"},
        "marker": {"symbol": "line-ew-open", "size": 14},  # a lone check has no line
    }


def _utc(check: DailyCheck) -> str:
    return check.time.removesuffix("+00:00")

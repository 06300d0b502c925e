"""Plotly figures as plain data, in one style."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import FloatArray

Json = dict[str, Any]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#b8a900")
AXIS_TITLE = "Spectral axis"
INK, FAINT, GRID = "#1c2733", "#8593a3", "#e8ecf1"


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: Json
    wide: bool = True


def figure(traces: Sequence[Json], x: str, y: str, **layout: Any) -> Json:
    """Plotly reads tags in any text, so every title and name must have been through `plain`."""
    axis = {"gridcolor": GRID, "zeroline": False, "linecolor": FAINT, "automargin": True}
    return {
        "data": list(traces),
        "layout": {
            "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
            "margin": {"l": 56, "r": 16, "t": 32, "b": 48},
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
            "height": 340,
            "xaxis": {**axis, "title": {"text": plain(x)}, **layout.pop("xaxis", {})},
            "yaxis": {**axis, "title": {"text": plain(y)}, "exponentformat": "power", **layout.pop("yaxis", {})},
            **layout,
        },
    }


def plain(text: str) -> str:
    return html.escape(text, quote=False)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def numbers(values: FloatArray | Sequence[float]) -> list[float | None]:
    """Six digits keep the page small. What is not finite becomes a gap."""
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in np.asarray(values, float).tolist()]


def line(x: FloatArray, y: FloatArray, name: str, index: int) -> Json:
    style = {"color": colour(index), "width": 2}
    return {"x": numbers(x), "y": numbers(y), "name": plain(name), "mode": "lines", "line": style}


def level(y: float) -> Json:
    style = {"color": FAINT, "width": 1, "dash": "dash"}
    return {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "line": style}


def bands(spans: Sequence[tuple[float, float]], outlined: bool = False) -> list[Json]:
    look: Json = {"fillcolor": "#f0c419", "opacity": 0.2, "layer": "below", "line": {"color": "#f0c419", "width": 1}}
    if outlined:
        look = {"line": {"color": INK, "width": 1.5}}
    return [{"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "x0": x0, "x1": x1, **look} for x0, x1 in spans]


def categories(names: Sequence[str]) -> Json:
    """Ticks for an axis on which the categories stand at 0, 1 and so on."""
    return {"tickvals": list(range(len(names))), "ticktext": [plain(name) for name in names], "showgrid": False}

"""A summary and its charts as one HTML file that needs no network."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from ...formats.output import whole_file
from .charts import Chart, Json, wrapped
from .provenance import ReportRequest
from .summary import Summary

_FIGURE = re.compile(r"[(≤<>+-]*\s?\d.{0,20}")


@dataclass(frozen=True)
class Page:
    title: str
    purpose: str  # for a reader who does not know the command
    summary: Summary
    charts: Sequence[Chart]
    provenance: Mapping[str, str]
    terms: Mapping[str, str] = field(default_factory=dict)


def write_page(page: Page, request: ReportRequest) -> None:
    environment = Environment(
        loader=FunctionLoader(lambda name: files(__package__).joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["pieces"] = _pieces
    date = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    text = environment.get_template("report.html").render(
        page=page,
        source=request.source,
        provenance={"Made": date, "Command": request.command, **page.provenance},
        drawings=[_drawing(page, request, number, date) for number in range(1, len(page.charts) + 1)],
        plotly=get_plotlyjs(),
        version=version("optaxon"),
    )
    with whole_file(request.path, request.overwrite) as scratch:
        scratch.write_text(text, "utf-8", errors="replace")


def _drawing(page: Page, request: ReportRequest, number: int, date: str) -> Json:
    """A chart's figure, with the title and the file's name that it gets when it is saved by itself."""
    chart = page.charts[number - 1]
    return {
        "figure": chart.figure,
        "title": wrapped(chart.title, 80),
        "subtitle": wrapped(f"{page.title}: {request.source}, {date}. {chart.caption}", 120),
        "filename": "-".join(re.findall(r"\w+", f"{request.path.stem[:60]} {number} {chart.title[:60]}".lower())),
    }


def _pieces(cell: str) -> list[tuple[str, bool]]:
    """A cell's parts, each with whether it is a figure or an interval, which must stay on one line."""
    return [(piece, bool(_FIGURE.fullmatch(piece))) for piece in re.split(r" (?=\()", cell)]

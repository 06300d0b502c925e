"""Showing an analysis in the terminal: its progress while it runs, and then its summary."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from ..core.text import printable
from ..display.reports import summary
from ..models import progress


@contextmanager
def progress_bar(doing: str) -> Iterator[progress.Progress]:
    console = Console(stderr=True)
    columns = TextColumn(doing), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_summary(result: summary.Summary, compact: bool = False) -> None:
    """`compact` saves two lines in each table, whose title then stands in its empty corner."""
    console = Console()
    if not console.is_terminal:
        console.width = 120
    for line in (result.headline, *result.lead):
        console.print(_text(line, "bold green" if result.good else "bold yellow"), soft_wrap=True)
    for fact in result.facts:
        console.print(_text(fact), soft_wrap=True)
    for caution in result.cautions:
        console.print(_text(f"Caution: {caution}", "yellow"), soft_wrap=True)
    for table in result.tables:
        console.print()
        if not compact:
            console.print(_text(table.title, "bold"))
        console.print(_table(table, compact))
        if table.caption:
            console.print(_text(table.caption, "dim"), soft_wrap=True)


def _table(table: summary.Table, compact: bool) -> Table:
    header = [table.title, *table.header[1:]] if compact else table.header
    columns = (Column(_text(name), overflow="fold") for name in header)
    rules = None if compact else box.SIMPLE_HEAD
    shown = Table(*columns, box=rules, show_header=bool(header), show_edge=False, pad_edge=False)
    for row in table.rows:
        shown.add_row(*map(_text, row))
    return shown


def _text(words: str, style: str = "") -> Text:
    """Labels come from the user's files, so neither markup nor control characters in them take effect."""
    if sys.stdout.encoding.lower() != "utf-8":
        words = words.replace("≤", "<=")
    return Text(printable(words), style)

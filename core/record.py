"""A stored measurement, as the study sees it."""

from collections.abc import Mapping, Sequence

from .settings import Probe

REPLACES = "replaces"  # the tag by which a repeat, once completed, voids the measurement with that id
TAGS = ("protocol", "visit", "step", "placement", REPLACES)

Cells = Mapping[str, str]  # one measurement, by the column names of an export


def rows_of(columns: Mapping[str, Sequence[str]]) -> list[Cells]:
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def probe_of(cells: Cells) -> Probe:
    return Probe.model_validate({name: cells[name] or None for name in Probe.model_fields})

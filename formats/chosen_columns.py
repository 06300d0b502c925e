"""Other people's names for the `label`, `subject` and `time_s` columns."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import TextArray
from ..core.study import Study
from .read_options import ReadOptions
from .source import number_or_none
from .tables.names import KNOWN_NAMES, column_name, in_one_case

_PER_SECOND = {"s": 1, "ms": 1000, "millis": 1000, "msec": 1000, "milliseconds": 1000, "us": 1e6, "micros": 1e6}
_PER_SECOND |= {"min": 1 / 60, "minutes": 1 / 60, "h": 1 / 3600, "hours": 1 / 3600}


def chosen_names(options: ReadOptions) -> dict[str, str]:
    asked = {"label": options.label_column, "subject": options.subject_column}
    return {role: column_name(name) for role, name in asked.items() if name and column_name(name) != role}


def with_chosen_columns(study: Study, options: ReadOptions) -> Study:
    chosen = chosen_names(options)
    for name in chosen.values():
        study.column(name)  # refuses one that is not there
    if options.time_column:
        study = _with_times(study, options.time_column)
    return replace(study, columns=renamed(study.columns, chosen))


def _with_times(study: Study, choice: str) -> Study:
    """The unit follows a colon, or else ends the title, as in `Time (ms)`. A cell that is no number stays as it is."""
    title, _, unit = choice.rpartition(":")
    if not title or unit not in _PER_SECOND:
        title, unit = choice, ["", *re.findall("[a-z]+", choice.lower().replace("µ", "u"))][-1]
    name = column_name(title)
    cells = study.column(name).tolist()
    if (per_second := _PER_SECOND.get(unit, 1)) != 1:
        cells = [cell if (time := number_or_none(cell)) is None else f"{time / per_second:.15g}" for cell in cells]
    others = {other: values for other, values in study.columns.items() if other != name}
    return replace(study, columns={**others, "time_s": np.array(cells, str)})


def renamed(given: Mapping[str, TextArray], chosen: Mapping[str, str]) -> dict[str, TextArray]:
    """A chosen column takes the place of the file's own, which is kept as `original_label` or `original_subject`."""
    # A copy left under its old name would be reported as a confounder of the label.
    moved = set(chosen.values()) - KNOWN_NAMES
    columns = {name: cells for name, cells in given.items() if name not in moved}
    for role, name in chosen.items():
        if role in given and role not in chosen.values():
            columns[f"original_{role}"] = given[role]
        columns[role] = given[name]
    if "label" in chosen:
        labels = columns["label"].tolist()
        spellings = in_one_case({label: label for label in labels}, labels)
        columns["label"] = np.array([spellings[label] for label in labels], str)
    return columns

"""Other people's names for the `label` and `subject` columns."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..core.arrays import TextArray
from ..core.study import Study
from .read_options import ReadOptions
from .tables.names import KNOWN_NAMES, column_name, in_one_case


def chosen_names(options: ReadOptions) -> dict[str, str]:
    asked = {"label": options.label_column, "subject": options.subject_column}
    return {role: column_name(name) for role, name in asked.items() if name and column_name(name) != role}


def with_chosen_columns(study: Study, options: ReadOptions) -> Study:
    chosen = chosen_names(options)
    for name in chosen.values():
        study.column(name)  # refuses one that is not there
    return replace(study, columns=renamed(study.columns, chosen))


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

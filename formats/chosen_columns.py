"""Other people's names for the `label` and `subject` columns."""

from dataclasses import replace

import numpy as np

from ..core.study import Study
from .read_options import ReadOptions
from .tables.names import KNOWN_NAMES, column_name, in_one_case


def with_chosen_columns(study: Study, options: ReadOptions) -> Study:
    """A chosen column takes the place of the file's own, which is kept as `original_label` or `original_subject`."""
    asked = {"label": options.label_column, "subject": options.subject_column}
    chosen = {role: column_name(name) for role, name in asked.items() if name and column_name(name) != role}
    # A copy left under its old name would be reported as a confounder of the label.
    moved = set(chosen.values()) - KNOWN_NAMES
    columns = {name: cells for name, cells in study.columns.items() if name not in moved}
    for role, name in chosen.items():
        if role in study.columns and role not in chosen.values():
            columns[f"original_{role}"] = study.columns[role]
        columns[role] = study.column(name)
    if "label" in chosen:
        labels = columns["label"].tolist()
        spellings = in_one_case({label: label for label in labels}, labels)
        columns["label"] = np.array([spellings[label] for label in labels], str)
    return replace(study, columns=columns)

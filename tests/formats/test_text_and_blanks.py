"""Text stays as it was typed, and what stands for no value is a blank."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from optaxon.core.errors import UserError
from optaxon.core.study import Study
from optaxon.formats.reader import as_study, read_named_columns, read_study
from optaxon.formats.toml_file import read_toml

BLANKS = ["#N/A", "n/a", "N/A", "NA", "NaN", "nan", "null", "NULL", "<NA>", "#REF!", "#DIV/0!", "#NAME?", "#VALUE!"]
BLANKS += ["#NUM!", "#NULL!", "#SPILL!", "#NV", "#BEZUG!", "#¡VALOR!", "Err:502"]
WORDS = ["none", "unknown", "-", "Na", "Nat", "#1", "#A7", "nana"]
CELLS, EXPECTED = BLANKS + WORDS, [""] * len(BLANKS) + WORDS
HEADER = ["subject", "label", "age", 700, 701, 702]


@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("label", ["Aβ+", "≥65", "é", "健康", "µ"])
def test_text_stays_as_typed(tmp_path, label, encoding, rows):
    path = tmp_path / "table"
    path.write_text("subject,label,700,701,702\n" + f"A,{label},1,2,3\n" * rows, encoding)
    assert read_study(path).distinct("label") == [label]
    path.write_text(f'name = "{label}"', encoding)
    assert read_toml(path) == {"name": label}


def test_utf_16_with_no_mark_is_refused_and_not_misread(tmp_path):
    (path := tmp_path / "table").write_text("700 12\n701 13\n702 14\n", "utf-16-le")
    with pytest.raises(UserError, match="not text"):
        read_study(path)


@pytest.mark.parametrize("form", ["rows", "columns", "workbook", "labels"])
def test_no_value_is_a_blank_in_every_column(tmp_path, form):
    rows, path = [HEADER, *([cell, cell, cell, 1, 2, 3] for cell in CELLS)], tmp_path / "table"
    if form == "workbook":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        lines = zip(*rows, strict=True) if form == "columns" else rows
        path.write_text("\n".join(",".join(map(str, line)) for line in lines), "utf-8")
    columns = read_named_columns(path, ["subject"]) if form == "labels" else read_study(path).columns
    assert [columns[name].tolist() for name in HEADER[:3]] == [EXPECTED] * 3


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_missing_values_from_pandas_are_blanks(dtype):
    labels = pd.Series(["None", None, np.nan, pd.NA, "#N/A"], dtype=dtype)
    columns = {"label": labels, "age": pd.Series([70, None, 71, 72, 73], dtype=float)}
    study = as_study(Study(np.arange(3.0), np.ones((5, 3)), columns))
    assert study.column("label").tolist() == ["None", "", "", "", ""]
    assert study.column("age")[1] == ""

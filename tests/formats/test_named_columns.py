import pytest

from optaxon.core.errors import UserError
from optaxon.formats.reader import read_named_columns
from support.spectrum_files import saved, workbook

ROWS = [["Subject", "Diagnosis", "BMI"], ["007", "ill, treated", 21.5], ["7", None, 30]]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ('Subject,Diagnosis,BMI\n007,"ill, treated",21.5\n7,,30\n', [2, 3]),
        ("Week 3, final\nBy;Ann\n\nSubject;Diagnosis;BMI;\r\n007;ill, treated;21,5;\r\n;;;\r\n7;;30;\r\n", [5, 7]),
        ("Diagnosis\tBMI\tSubject\nill, treated\t21,5\t007\n\t30\t7\n", [2, 3]),
        (workbook(notes=[["Read me", "first"], ["by", "Ann"]], labels=[["Week 3"], *ROWS]), [3, 4]),
    ],
    ids=["commas", "semicolons", "tabs", "workbook"],
)
def test_columns_come_with_their_lines(tmp_path, content, lines):
    table = read_named_columns(saved(tmp_path, content, "labels"), needs=["subject"])
    expected = {"subject": ["007", "7"], "diagnosis": ["ill, treated", ""], "bmi": ["21.5", "30"]}
    assert {name: cells.tolist() for name, cells in table.items()} == expected
    assert table.lines == lines
    assert table.place(1).endswith(f", line {lines[1]}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("code,label\na,b\n", r"has no 'subject' column .*code, label.*--subject-column"),
        ("subject,label\na,b\nc\n", "line 3: .*1 cell,"),
        ("subject,label\na,b,c\nd,e,f\n", "line 2: .*3 cells"),
        ("subject,age\na,1\nb,2\nTotal,3\n", "line 4: 'total' .*summary"),
        ("subject,Age,age\na,1,2\n", "line 1: .*two .*'age'"),
    ],
)
def test_faults(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read_named_columns(saved(tmp_path, content), needs=["subject"])

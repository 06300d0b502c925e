import datetime

import pytest

from support.spectrum_files import (
    AXIS,
    TABLE_COLUMNS,
    TABLE_SPECTRA,
    VALUES,
    assert_holds,
    columns_of,
    read,
    refused,
    table_rows,
    unzipped,
    workbook,
    zipped,
)

SHEET = "xl/worksheets/sheet1.xml"


@pytest.mark.parametrize("rows", [table_rows(), list(zip(*table_rows(), strict=True))], ids=["rows", "columns"])
def test_a_table_under_a_title_and_away_from_the_corner(tmp_path, rows):
    moved = [[None, "Forearm study"], [], *([None, *row] for row in rows)]
    assert_holds(read(tmp_path, workbook(study=moved)), TABLE_SPECTRA, TABLE_COLUMNS)


def test_cells_read_as_they_look(tmp_path):
    rows = [["subject", "day", "note", *AXIS], [7, datetime.date(2027, 1, 4), 'a\t"b"\nc', "12.5", *VALUES[1:]]]
    study = read(tmp_path, workbook(study=rows))
    assert_holds(study, [VALUES], {"subject": ["7"], "day": ["2027-01-04"], "note": ['a\t"b" c']})


def test_the_one_sheet_with_spectra_is_found(tmp_path):
    book = workbook(["old"], notes=[["Read me"], ["by", "Ann"]], empty=[], old=table_rows()[:2], study=table_rows())
    assert columns_of(read(tmp_path, book)) == TABLE_COLUMNS


def test_two_tables_are_not_chosen_between(tmp_path):
    message = refused(tmp_path, workbook(train=table_rows(), test=table_rows()))
    assert "sheet 'train' and data.txt, sheet 'test'" in message


def test_a_faulty_table_is_not_passed_over_for_a_smaller_one(tmp_path):
    rows = table_rows()
    rows[2][4] = "#REF!"
    message = refused(tmp_path, workbook(trial=rows[:2], study=[[], *rows]))
    assert "sheet 'study', line 4: '#REF!' in column 5" in message


def test_damaged_and_empty_workbooks(tmp_path):
    book = workbook(study=table_rows())
    assert "ZIP" in refused(tmp_path, book[:-200])
    assert "damaged workbook" in refused(tmp_path, zipped({"xl/workbook.xml": "<a"}))
    assert "is empty" in refused(tmp_path, workbook(study=[]))


def test_cells_far_apart_are_refused_before_they_are_loaded(tmp_path):
    members = unzipped(workbook(study=table_rows()))
    members[SHEET] = members[SHEET].replace(b'r="G4"', b'r="XFD1048576"')
    assert "too many cells" in refused(tmp_path, zipped(members))


def test_one_long_text_used_many_times_is_refused(tmp_path):
    members = unzipped(workbook(study=table_rows()))
    members["xl/sharedStrings.xml"] = b"<sst><si><t>" + b"a" * 1_000_000 + b"</t></si></sst>"
    members[SHEET] = members[SHEET].replace(b"</row>", b'<c t="s"><v>0</v></c>' * 500 + b"</row>")
    assert "too much text" in refused(tmp_path, zipped(members))


@pytest.mark.parametrize("member", ["xl/workbook.xml", "ps_0.xml"])
def test_an_archive_that_unpacks_too_far_is_refused(tmp_path, member):
    size = 17 << 20
    bomb = zipped({member: bytes(size)})
    assert "16 MB" in refused(tmp_path, bomb)
    understated = bomb.replace(size.to_bytes(4, "little"), (100).to_bytes(4, "little"))
    assert "ZIP" in refused(tmp_path, understated)

import pytest

from support.spectrum_files import (
    OCEANVIEW,
    OCEANVIEW_SERIES,
    PAIRS,
    VALUES,
    assert_holds,
    procspec_xml,
    read,
    refused,
    saved,
    workbook,
    zipped,
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scans").mkdir()
    saved(tmp_path, OCEANVIEW, "scans/a.txt")
    saved(tmp_path, OCEANVIEW_SERIES, "scans/series.txt")
    saved(tmp_path, PAIRS.replace("701.25", "701.253"), "plain.txt")
    return tmp_path


def test_each_file_takes_the_columns_of_its_row(folder):
    text = "Visits\nSubject;Label;File\n007;ill;scans\\A.TXT\n008;well;scans/series.txt\n009;ill;plain.txt\n"
    study = read(folder, text, "list.csv")
    assert_holds(study, [VALUES, VALUES, [1, 2, 3, 4], VALUES])
    assert study.column("subject").tolist() == ["007", "008", "008", "009"]
    assert study.column("integration_ms").tolist() == ["250", "250", "250", ""]
    assert study.name == "list.csv"


def test_the_list_outranks_the_file_where_it_is_filled_in(folder):
    rows = [["file", "integration_ms"], ["scans/a.txt", 40], [str(folder / "scans/a.txt"), None]]
    assert read(folder, workbook(list=rows), "list.xlsx").column("integration_ms").tolist() == ["40", "250"]


def test_a_list_may_have_one_column(folder):
    assert_holds(read(folder, "file\nscans/a.txt\nplain.txt\n"), [VALUES, VALUES])


def test_a_spectrum_that_names_its_own_file_is_no_list(folder):
    assert_holds(read(folder, "File\tscan.txt\n" + PAIRS), [VALUES])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PAIRS.replace("702", "702.5"), "line 3 (b.txt): its axis has 702.5 at point 3, but that of list.csv, line 2"),
        (PAIRS + "704\t1\n", "line 3 (b.txt): its axis has 5 points"),
        (PAIRS.replace("1034", "x"), "line 3: b.txt, line 3: 'x'"),
        ("file,label\nlist.csv,ill\n", "line 3: b.txt is itself a list"),
        (None, "b.txt does not exist"),
    ],
)
def test_a_fault_names_the_row_and_the_file(folder, content, message):
    if content:
        saved(folder, content, "b.txt")
    assert message in refused(folder, "file,label\nscans/a.txt,well\nb.txt,ill\n", "list.csv")


def test_a_blank_file_cell_is_refused(folder):
    assert "line 2: the 'file' cell" in refused(folder, "label,file\nill,\n")


def test_files_in_different_units_are_not_mixed(folder):
    for kind in ("Absorbance", "Reflection"):
        saved(folder, zipped({"ps_0.xml": procspec_xml(kind)}), kind)
    assert "in absorbance and in percent reflection" in refused(folder, "file\nAbsorbance\nReflection\n")


@pytest.mark.parametrize("header", ["File name,label\n", "path,label\n", ""])
def test_a_list_is_known_by_its_files_whatever_its_header(folder, header):
    study = read(folder, header + "scans/a.txt,ill\nplain.txt,well\n", "list.csv")
    assert_holds(study, [VALUES, VALUES])
    assert study.column("label" if header else "column_2").tolist() == ["ill", "well"]

import csv
import re

import numpy as np
import pytest

from optaxon.core.limits import MAX_PIXELS
from optaxon.formats.reader import read_study
from support.command import SHARED_DATA, needs_shared_data
from support.spectrum_files import (
    AXIS,
    PAIRS,
    TABLE,
    TABLE_COLUMNS,
    TABLE_SPECTRA,
    VALUES,
    as_text,
    assert_holds,
    columns_of,
    read,
    refused,
    transposed,
)


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


SPELLINGS = {
    "as it is": lambda text: text,
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": lambda text: text.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": lambda text: text.replace(",", " ").replace(".", ","),
    "quoted decimal commas": each_line(lambda line: '"' + line.replace(",", '","').replace(".", ",") + '"'),
    "space after the comma": lambda text: text.replace(",", ", "),
    "title": lambda text: "Forearm study, 2027; first week\n\nExported by,Ann\n" + text,
    "title padded by a spreadsheet": lambda text: "Forearm study,,,\n,,,\n" + text,
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "empty rows": lambda text: text.replace("\n", "\n\n  \n,,\n"),
    "empty columns at both ends": each_line(lambda line: f",,{line},,"),
    "mixed line ends": lambda text: text.replace("\n", "\r", 1).replace("\n", "\r\r\n", 1),
    "no last line end": str.rstrip,
    "capital names": lambda text: text.replace("subject", "SUBJECT").replace("label", "Label"),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "typographic minus": lambda text: text.replace("-3", "\u22123").encode("utf-8-sig"),
    "thousands commas": lambda text: text.replace("1034", '"1,034.0"'),
    "thousands points": lambda text: text.replace(",", ";").replace(".", ",").replace("1034", "1.034,0"),
    "thousands spaces": lambda text: text.replace("1034", "1\xa0034"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling_changes_nothing(tmp_path, spelling):
    respell = SPELLINGS[spelling]
    assert_holds(read(tmp_path, respell(TABLE)), TABLE_SPECTRA, TABLE_COLUMNS)
    assert_holds(read(tmp_path, respell(transposed(TABLE))), TABLE_SPECTRA, TABLE_COLUMNS)
    assert_holds(read(tmp_path, respell(PAIRS.replace("\t", ","))), [VALUES], {})


@pytest.mark.parametrize("order", [[0, 1, 2, 6, 5, 4, 3], [3, 4, 5, 6, 2, 1, 0], [5, 1, 3, 0, 6, 2, 4]])
def test_order_of_columns_changes_nothing(tmp_path, order):
    rows = [[line.split(",")[column] for column in order] for line in TABLE.splitlines()]
    assert_holds(read(tmp_path, as_text(rows)), TABLE_SPECTRA, TABLE_COLUMNS)


def test_descending_plain_text_comes_out_rising(tmp_path):
    assert_holds(read(tmp_path, "\n".join(reversed(PAIRS.splitlines()))), [VALUES])


@pytest.mark.parametrize("form", ["{} nm", "{}nm", "X{}", "wl_{}"])
def test_axis_values_may_carry_a_unit_or_prefix(tmp_path, form):
    rows = [["subject", "px2", *map(form.format, AXIS)], ["a", "b", *VALUES]]
    assert_holds(read(tmp_path, as_text(rows)), [VALUES], {"subject": ["a"], "px2": ["b"]})


@pytest.mark.parametrize("axis", [AXIS, [0, 1, 2, 3], [-1.5, -0.5, 0.5, 1.5]])
@pytest.mark.parametrize("spectra", [TABLE_SPECTRA, [VALUES]])
def test_named_columns_are_optional(tmp_path, axis, spectra):
    assert_holds(read(tmp_path, as_text([axis, *spectra])), spectra, {}, axis)


@pytest.mark.parametrize("axis", [range(30), range(700, 730)])
@pytest.mark.parametrize("codes", [range(1, 50), range(101, 111), [1001]])
def test_numeric_subject_codes_are_not_taken_for_the_axis(tmp_path, axis, codes):
    spectra = np.random.default_rng(0).uniform(0, 900, (len(codes), len(axis)))
    rows = [["subject", *axis], *([code, *values] for code, values in zip(codes, spectra, strict=True))]
    assert_holds(read(tmp_path, as_text(rows)), spectra, {"subject": list(map(str, codes))}, axis)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Wavelength (nm),a,b,c", {"name": ["a", "b", "c"]}),
        ("Wavelength,a,b,c\n[nm],[%],[%],[%]", {"name": ["a", "b", "c"]}),
        ("nm,101,102,103", {"name": ["101", "102", "103"]}),
        (",0,1,2", {"name": ["0", "1", "2"]}),
        ("subject,01,02,03", {"subject": ["01", "02", "03"]}),
        ("wavelength,1,2,3\nage,30,40,50", {"name": ["1", "2", "3"], "age": ["30", "40", "50"]}),
    ],
)
def test_spectra_in_columns(tmp_path, header, columns):
    body = as_text(zip(AXIS, *TABLE_SPECTRA, strict=True))
    assert_holds(read(tmp_path, f"{header}\n{body}"), TABLE_SPECTRA, columns)


@pytest.mark.parametrize("codes", ["123", "abc"])
def test_an_axis_with_fractions_is_not_taken_for_subject_codes(tmp_path, codes):
    axis = np.arange(8) / 4
    text = as_text([["subject", *codes], *([point, 5, 6, 7] for point in axis)])
    assert_holds(read(tmp_path, text), [[5] * 8, [6] * 8, [7] * 8], {"subject": list(codes)}, axis)


def test_an_unnamed_index_column_is_not_the_axis(tmp_path):
    rows = [["", *AXIS], *([index, *values] for index, values in enumerate(TABLE_SPECTRA))]
    assert_holds(read(tmp_path, as_text(rows)), TABLE_SPECTRA, {"column_1": ["0", "1", "2"]})


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Pixel,Wavelength,Intensity", [range(4), AXIS, VALUES]),
        ("Wave,Dark,Ref,Sample,Reflectance", [AXIS, [1] * 4, [9] * 4, [5] * 4, VALUES]),
        ("wavelength,sample,dark", [AXIS, VALUES, [1] * 4]),
        ("Intensity,Wavelength", [VALUES, AXIS]),
        ("wavelength,raw,processed", [AXIS, [5] * 4, VALUES]),
    ],
)
def test_the_steps_of_one_measurement_are_one_spectrum(tmp_path, header, columns):
    assert_holds(read(tmp_path, header + "\n" + as_text(zip(*columns, strict=True))), [VALUES])


def test_an_axis_repeated_beside_each_spectrum_must_agree(tmp_path):
    text = "nm,a,nm,b\n" + as_text(zip(AXIS, VALUES, AXIS, VALUES, strict=True))
    assert_holds(read(tmp_path, text), [VALUES, VALUES], {"name": ["a", "b"]})
    assert "line 4: columns 1 and 3" in refused(tmp_path, text.replace("702.0", "702.5", 1))


@pytest.mark.parametrize("cell", ["", " ", "NaN", "n/a", "NA", "#N/A", "-inf", "Infinity", "1e999", "\u221e"])
def test_a_missing_value_is_nan(tmp_path, cell):
    study = read(tmp_path, TABLE.replace("0.125", cell).replace("12.5", cell).encode("utf-8-sig"))
    np.testing.assert_array_equal(study.spectra, [[np.nan, -3.25, 1034, np.nan], *TABLE_SPECTRA[1:]])


def test_text_keeps_quotes_separators_and_line_breaks(tmp_path):
    text = 'subject,note,1,2\na,"left, ""cold""\n\nthen warm",1.5,2\nb,5" probe; new,3,4\nc,x,5,oops\n'
    assert "line 6: 'oops'" in refused(tmp_path, text)
    study = read(tmp_path, text.replace("oops", "6"))
    assert columns_of(study)["note"] == ['left, "cold"\n\nthen warm', '5" probe; new', "x"]


def test_labels_that_differ_in_case_or_unicode_form_are_one_class(tmp_path):
    text = "Subject,Label,Separation (mm),1,2\np1,Sévère,1,1,2\nP1,sévère,1,1,2\np2,se\u0301vère,1,1,2\n"
    expected = {"subject": ["p1", "P1", "p2"], "label": ["sévère"] * 3, "separation_mm": ["1"] * 3}
    assert columns_of(read(tmp_path, text)) == expected
    assert columns_of(read(tmp_path, text.replace("e\u0301", "é").encode("cp1252"))) == expected


def test_a_header_in_points_may_stand_over_decimal_commas(tmp_path):
    assert_holds(
        read(tmp_path, "subject;700.5;701.5\n1,5;1,250;2,5\n"), [[1.25, 2.5]], {"subject": ["1,5"]}, [700.5, 701.5]
    )


def test_three_decimals_are_settled_by_the_axis(tmp_path):
    assert_holds(read(tmp_path, "700,125\t1,250\n701,125\t2,500\n"), [[1.25, 2.5]], axis=[700.125, 701.125])


def test_tables_pasted_end_to_end_may_repeat_the_header(tmp_path):
    assert_holds(read(tmp_path, TABLE + TABLE), TABLE_SPECTRA * 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (TABLE.splitlines()[0], "line 1: .*no rows"),
        (TABLE.replace(",4.5", ""), "line 3: .*6 cells.*line 1 has 7"),
        (TABLE.replace("4.5", "4.5,9"), "line 3: .*8 cells"),
        (TABLE.replace(",703.75", ""), "line 2: .*7 cells"),
        (TABLE.replace("3.5", "about 3"), "line 3: 'about 3' in column 6 .*not a number"),
        (TABLE.replace("3.5", "#DIV/0!"), "line 3: '#DIV/0!'"),
        (TABLE.replace("3.5", "3_5"), "line 3: '3_5'"),
        (TABLE.replace("3.5", "\x1b[2J"), re.escape(r"'\x1b[2J'")),
        (TABLE.replace("3.5", '"3,500"'), "line 3: '3,500' in column 6 .*decimal point"),
        ("subject;700;701\na;1,5;2,5\nb;1.234;2,5\n", "line 3: '1.234' in column 2 .*decimal comma"),
        ("subject\t700\t701\na\t987\t1,234\n", "line 2: '1,234' .*1.234 or 1234"),
        ("subject;700;701\na;987;1.234\n", "line 2: '1.234' .*1.234 or 1234"),
        (TABLE.replace("702", "700.50"), "line 1: .*column 6.*700.5 .*twice"),
        (TABLE.replace("702", "7O2"), "line 1: '7O2' in column 6 .*axis"),
        (TABLE.replace("700.5", "700.5.1"), "line 1: '700.5.1' in column 4"),
        (TABLE.replace("700.5", "ca. 700.5"), "line 1: 'ca. 700.5' in column 4"),
        (TABLE.replace("700.5", ""), "line 1: '' in column 4"),
        (TABLE.replace("700.5", "#REF!"), "line 1: '#REF!' in column 4"),
        (PAIRS.replace("700.5", "NaN"), "line 1: .*usable"),
        (PAIRS.replace("700.5", ""), "line 1: .*usable"),
        (TABLE.replace("702", ""), "line 1: '' in column 6"),
        (TABLE.replace("separation_mm", "Label"), "line 1: .*two .*'label'"),
        (TABLE + TABLE.replace("702", "702.5"), "line 5: .*second header"),
        (TABLE + "Total,,15,1,2,3,4\n", "line 5: 'total' .*summary"),
        (TABLE.replace("ill", '"ill'), "line 3: .*quote"),
        (TABLE.replace("healthy", '"healthy'), "line 2: .*quote"),
        (TABLE.replace("ill", "i" * 3000), "line 3: .*'label'.*3,000"),
        ("a,sick,0.5,0.7,0.6\nb,well,0.4,0.3,0.9\n", "line 1: .*column 5.*turns back"),
        (",1,2,3\n1,5,6,7\n2,8,6,9\n3,1,1,1\n", "line 1: .*both"),
        ("subject,1,2\n0,5,6\n1,8,6\n2,1,1\n", "line 1: .*both"),
        (transposed(TABLE).replace(",ill", ""), "line 2: .*3 cells"),
        (transposed(TABLE).replace("702", "701.25"), "line 6: .*701.25 .*twice"),
        (transposed(TABLE).replace("702", "oops"), "line 6: 'oops' in column 1"),
        (PAIRS.replace("12.5", "oops"), "line 1: 'oops'"),
        (PAIRS.replace("700.5", "7OO.5"), "line 1: '7OO.5'"),
        (PAIRS.replace("\t1034", ""), "line 3: .*1 cell,"),
        (PAIRS.replace("702", "650"), "line 3: .*turns back"),
        ("700.5\t1\n", "needs 2 to"),
        (as_text([x, 5, y, 5] for x, y in zip(range(700, 740), range(40), strict=True)), "4 columns"),
        ("subject,age\n1,30\n2,41\n3,52\n", "no spectra"),
        ("subject,label,wavelength,value\n1,0,700,0.5\n2,1,701,0.6\n", "line 3: the subject changes"),
        ("12.5\n13.5\n14.5\n", "no spectra"),
        ("Dear all,\nthe files follow.\n", "no spectra"),
        ("1," * 2 * MAX_PIXELS, "line 1: more than 100,000 columns"),
        ("\n" * 3_000_000, "more than 2,000,000 lines"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named_with_their_line(tmp_path, content, message):
    assert re.search(message, refused(tmp_path, content))


def test_a_fault_deep_in_a_large_table_has_the_right_line(tmp_path):
    rows = [["subject", *range(500)], *([f"s{row}", *[1] * 500] for row in range(450))]
    rows[440][77] = "x"
    assert "line 441: 'x' in column 78" in refused(tmp_path, as_text(rows))


@needs_shared_data
@pytest.mark.parametrize("name", ["skin_nir_cancer.csv", "ucr_coffee.csv"])
def test_real_studies(name):
    path = SHARED_DATA / "studies" / name
    header, *rows = csv.reader(path.read_text().splitlines())
    columns = {"subject": [row[0] for row in rows], "label": [row[1] for row in rows]}
    assert_holds(read_study(path), [row[2:] for row in rows], columns, np.array(header[2:], float))

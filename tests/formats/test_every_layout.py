"""One study, saved in each layout and in each of the ways that people save files, reads back the same."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optaxon.core.errors import UserError
from optaxon.formats.reader import read_study
from support.spectrum_files import assert_holds, read, refused, saved, workbook

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
WORDS = ["υγιής", "ασθενής", "健康", "患者", "sévère", "Müller", "a, b", "007", "12"]


def in_rows(axis, scans):
    return [["subject", "label", *axis], *([subject, label, *values] for subject, label, values in scans)]


def in_columns(axis, scans):
    subjects, labels, spectra = zip(*scans, strict=True)
    return [["subject", *subjects], ["label", *labels], *zip(axis, *spectra, strict=True)]


def prefixed(axis, scans):
    return in_rows([f"Abs_{nm}" for nm in axis], scans)


def indexed(axis, scans):
    return [[row - 1 if row else "", *cells] for row, cells in enumerate(in_rows(axis, scans))]


def orange(axis, scans):
    header, *rows = in_rows(axis, scans)
    return [header, ["s", "d", *"c" * len(axis)], ["meta", "class", *[""] * len(axis)], *rows]


def two_axes(axis, scans):
    header, *rows = in_rows(axis, scans)
    return [header, ["1/cm", "", *(round(1e7 / nm, 2) for nm in axis)], *rows]


def long(axis, scans):
    rows = [[subject, label, *point] for subject, label, values in scans for point in zip(axis, values, strict=True)]
    return [["subject", "label", "wavelength", "value"], *rows]


def melted(axis, scans):
    header, *rows = long(axis, scans)
    return [header, *sorted(rows, key=lambda row: row[2])]


def as_file(rows, way):
    if way == "workbook":
        return workbook(study=rows)
    delimiter, mark, encoding = way
    text = io.StringIO()
    cells = ([str(cell).replace(".", mark) for cell in row] for row in rows)
    csv.writer(text, delimiter=delimiter).writerows(cells)
    return text.getvalue().encode(encoding)


@st.composite
def studies(draw):
    subjects = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6, unique=True))
    axis = (draw(st.sampled_from([400, 905.25])) + 2.5 * np.arange(draw(st.integers(8, 20)))).tolist()
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    spectra = rng.uniform(0, draw(st.sampled_from([1, 60_000])), (len(subjects), len(axis))).round(4).tolist()
    return axis, [
        (subject, draw(st.sampled_from(WORDS)), values) for subject, values in zip(subjects, spectra, strict=True)
    ]


LAYOUTS = st.sampled_from([in_rows, in_columns, prefixed, indexed, orange, two_axes, long, melted])
TEXT = st.tuples(st.sampled_from(",;\t"), st.sampled_from(".,"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))


@SEEDED
@given(studies(), LAYOUTS, st.just("workbook") | TEXT)
def test_a_study_reads_back_from_every_layout(tmp_path_factory, study, layout, way):
    axis, scans = study
    subjects, labels, spectra = map(list, zip(*scans, strict=True))
    found = read_study(saved(tmp_path_factory.getbasetemp(), as_file(layout(axis, scans), way)))
    assert_holds(found, spectra, axis=axis)
    assert (found.column("subject").tolist(), found.column("label").tolist()) == (subjects, labels)


@SEEDED
@given(studies(), LAYOUTS, st.floats(0, 1))
def test_a_table_cut_short_is_refused_or_gives_only_what_it_held(tmp_path_factory, study, layout, share):
    """Nothing shows a cut at the end of a row, or inside its last number."""
    axis, scans = study
    data = as_file(layout(axis, scans), (",", ".", "utf-8"))
    try:
        found = read_study(saved(tmp_path_factory.getbasetemp(), data[: int(share * len(data))]))
    except UserError:
        return
    rows, points = found.spectra.shape
    assert found.axis.tolist() == axis[:points]
    assert (
        found.spectra.ravel()[:-1].tolist() == [value for *_, values in scans[:rows] for value in values[:points]][:-1]
    )


@pytest.mark.parametrize(("label", "encoding"), [("υγιής", "cp1253"), ("健康", "gbk"), ("健康", "cp1252")])
def test_letters_that_were_lost_in_saving_are_refused(tmp_path, label, encoding):
    text = "subject,label,700,701\na,{},1,2\n"
    assert "CSV UTF-8" in refused(tmp_path, text.format(label).encode(encoding, "replace"))
    assert read(tmp_path, text.format("sévère").encode("cp1252")).distinct("label") == ["sévère"]

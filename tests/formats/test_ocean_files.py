import json

import numpy as np
import pytest

from optaxon.formats.reader import read_spectrum_file, read_study
from support.command import SHARED_DATA, needs_shared_data
from support.spectrum_files import (
    AXIS,
    OCEANVIEW,
    OCEANVIEW_HEADER,
    OCEANVIEW_SERIES,
    PAIRS,
    VALUES,
    as_text,
    assert_holds,
    columns_of,
    jaz_text,
    older_ocean_text,
    procspec_xml,
    read,
    refused,
    saved,
    zipped,
)

CALIBRATION = (
    ">>>>>Begin Calibration Data<<<<<\n[uJoule/count]\n" + "7.5e-04\n" * 4 + ">>>>>End Calibration Data<<<<<\n"
)
TEXTS = {
    "OceanView": OCEANVIEW,
    "SpectraSuite": older_ocean_text(),
    "OOIBase32": older_ocean_text("OOIBase32 Version 2.0.1.4 Data File", "Integration Time (msec): 250"),
    "Jaz": jaz_text(),
    "Jaz unprocessed": jaz_text("WDS"),
    "Jaz scope": jaz_text("WS"),
    "Jaz irradiance": jaz_text("WDSP") + CALIBRATION,
}
SPELLINGS = {
    "as saved": lambda text: text,
    "decimal commas": lambda text: text.replace(".", ","),
    "capitals": str.upper,
    "spaces": lambda text: text.replace("\t", "  "),
    "doubled carriage returns": lambda text: text.replace("\n", "\r\r\n"),
    "no end marker": lambda text: text.partition(">>>>>End")[0].rstrip(),
    "saved again by a spreadsheet": lambda text: text.replace("\t", ";").replace("\n", ";;\n"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("program", TEXTS)
def test_text_exports(tmp_path, program, spelling):
    found = read_spectrum_file(saved(tmp_path, SPELLINGS[spelling](TEXTS[program])))
    assert_holds(found.study, [VALUES], {"integration_ms": ["250"]})
    assert found.format == f"{program.split()[0]} text"
    assert found.study.name == "data.txt"


@pytest.mark.parametrize(
    ("exposure", "encoding"),
    [
        ("Tiempo de integración (usec): 250000 (USB2G1)", "cp1252"),
        ("Temps d'intégration (µs) : 250000 (USB2G1)", "cp1252"),
        ("Integrationszeit (Sek): 2,5E-1", "cp1252"),
        ("积分时间 (usec): 250000 (USB2G1)", "utf-8"),
    ],
)
def test_translated_headers_and_markers(tmp_path, exposure, encoding):
    text = older_ocean_text("Fichero", exposure).replace("Begin Processed Spectral Data<<<<<", " Comienza<<<<< Del")
    text = text.replace("End Processed Spectral Data<<<<<", " Data<<<<< Extremo")
    assert_holds(read(tmp_path, text.encode(encoding)), [VALUES], {"integration_ms": ["250"]})


def test_an_exposure_without_a_unit_is_not_guessed(tmp_path):
    assert columns_of(read(tmp_path, older_ocean_text(exposure="Integration Time: 250"))) == {}


@pytest.mark.parametrize("mark", ".,")
def test_time_series_in_rows(tmp_path, mark):
    text = OCEANVIEW_SERIES.replace(".", mark)
    study = read(tmp_path, text)
    assert_holds(study, [VALUES, [1, 2, 3, 4]])
    assert columns_of(study)["epoch_ms"] == ["1799049600100", "1799049601100"]
    assert_holds(read(tmp_path, text.partition("<<<<<\n")[2]), [VALUES, [1, 2, 3, 4]])  # saved with no header


@pytest.mark.parametrize("header", ["", OCEANVIEW_HEADER])
@pytest.mark.parametrize("times", [range(0, 2000, 250), range(1799049600100, 1799049600900, 100), ["09:00:01"] * 8])
def test_time_series_in_columns(tmp_path, header, times):
    text = header + as_text([["", *times], *zip(AXIS, *[VALUES] * 8, strict=True)], "\t")
    assert_holds(read(tmp_path, text), [VALUES] * 8)


@pytest.mark.parametrize("text", [OCEANVIEW, older_ocean_text()])
def test_saves_appended_to_one_file(tmp_path, text):
    longer = text.replace("2.500000E-1", "0.5").replace("250000", "500000").replace("1034", "7")
    assert_holds(read(tmp_path, text + longer), [VALUES, [12.5, -3.25, 7, 0.125]], {"integration_ms": ["250", "500"]})
    assert "702.5 at point 3" in refused(tmp_path, text + text.replace("702", "702.5"))


@pytest.mark.parametrize("cell", ["NaN", "\ufffd", "?", "-\u221e", "-1.#IND", "1.#INF00"])
def test_a_division_by_zero_is_a_missing_value(tmp_path, cell):
    assert_holds(read(tmp_path, OCEANVIEW.replace("12.5", cell).encode("utf-8-sig")), [[np.nan, *VALUES[1:]]])


def test_a_saved_subrange_is_whole_but_a_file_cut_short_is_not(tmp_path):
    assert_holds(read(tmp_path, OCEANVIEW.partition("703.75")[0]), [VALUES[:3]], axis=AXIS[:3])
    assert "line 12: the file ends" in refused(tmp_path, OCEANVIEW.partition("34\n")[0])
    assert "line 10: the file ends" in refused(tmp_path, older_ocean_text().partition("703.75")[0])
    assert "no spectrum" in refused(tmp_path, OCEANVIEW_HEADER)


def test_a_fault_has_its_line_in_the_whole_file(tmp_path):
    assert "line 10: 'sat'" in refused(tmp_path, older_ocean_text(data=PAIRS.replace("1034", "sat")))
    assert "line 8: " in refused(tmp_path, older_ocean_text(data=PAIRS.replace("700.5", "x700.5")))


@pytest.mark.parametrize(
    ("kind", "units", "quantity"),
    [("Reflection", "percent reflection", None), ("Counts", None, None), ("Absorbance", "absorbance", "absorbance")],
)
def test_procspec_gives_the_processed_spectrum_and_only_a_safe_quantity(tmp_path, kind, units, quantity):
    study = read(tmp_path, zipped({"OOIVersion.txt": "1", "ps_7.xml": procspec_xml(kind)}))
    assert_holds(study, [VALUES])
    assert study.distinct("integration_ms") == ["250"]
    assert study.distinct("units") == ([units] if units else [])
    assert study.quantity == quantity


@pytest.mark.parametrize(
    "xml",
    [
        procspec_xml()[:-30],
        procspec_xml().replace(b"<double>1034.0</double>", b""),
        procspec_xml().replace(b"a.Step[2]", b"a.Step[9]"),
        procspec_xml().replace(b"../../a.Step", b"../../../../../a.Step"),
        b'<!DOCTYPE a [<!ENTITY b "c">]>' + procspec_xml(),
    ],
    ids=range(5),
)
def test_a_damaged_procspec_is_refused(tmp_path, xml):
    assert "unfamiliar" in refused(tmp_path, zipped({"ps_0.xml": xml}))


@needs_shared_data
def test_real_files_are_read_right():
    for name, expected in json.loads((SHARED_DATA / "files" / "expected.json").read_text()).items():
        path = SHARED_DATA / "files" / name
        if path.parent.name in ("enlighten", "stellarnet", "jcamp", "spc"):  # these have a test of their own
            continue
        study = read_study(path)
        assert study.spectra.shape == (expected["n_spectra"], expected["n_points"]), name
        assert study.axis[[0, -1]].tolist() == sorted([expected["x_first"], expected["x_last"]]), name
        assert study.spectra[0].sum() == pytest.approx(expected["y_sum"]), name
        exposures = [float(cell) for cell in study.distinct("integration_ms")] or [None]
        assert exposures == [expected["integration_time_ms"]], name

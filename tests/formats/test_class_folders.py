import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.formats.reader import read_study
from support.command import ask, ask_lines, refusal
from support.spectrum_files import as_text, assert_holds, columns_of, saved

AXIS = np.arange(900, 940, 2.5)
SCANS = [(label, f"{label}{person}", repeat) for label in ("ill", "well") for person in range(8) for repeat in (1, 2)]
SPECTRA = np.random.default_rng(0).normal(0.5, 0.02, (len(SCANS), len(AXIS))).round(5)
SPECTRA[: len(SCANS) // 2, 4:8] += 0.25


def one_scan(absorbance):
    header = "Wavelength (nm),Absorbance (AU),Reference Signal (unitless),Sample Signal (unitless)\n"
    return header + as_text(zip(AXIS, absorbance, 9e4 + AXIS, 9e4 * 10**-absorbance, strict=True))


@pytest.fixture
def study(tmp_path):
    for (label, person, repeat), absorbance in zip(SCANS, SPECTRA, strict=True):
        (folder := tmp_path / "study" / label / "monday").mkdir(parents=True, exist_ok=True)
        saved(folder, one_scan(absorbance), f"{person}_{repeat}.csv")
    for name in ("notes.txt", "ill/.DS_Store", "ill/README.md", "ill/monday/ill0_1.dat"):
        saved(tmp_path / "study", b"\1\0\0\0", name)
    return tmp_path / "study"


def test_each_file_is_one_spectrum_and_no_subject_is_guessed(study):
    found = read_study(study)
    assert_holds(found, SPECTRA, axis=AXIS)
    assert {name: cells[0] for name, cells in columns_of(found).items()} == {
        "label": "ill",
        "file": "ill/monday/ill0_1.csv",
        "subfolder": "monday",
        "file_prefix": "ill0",
        "units": "absorbance",
        "quantity": "absorbance",
    }


def test_the_commands_ask_for_the_subjects_and_then_keep_repeats_together(study, tmp_path):
    train = ("train", study, "--out", tmp_path / "model.json", "--folds", 0)
    message = refusal(*train)
    assert "file_prefix" in message
    assert "--subject-column" in message
    ask(*train, "--subject-column", "file_prefix")
    verdicts = ask_lines("predict", tmp_path / "model.json", study, "--per-subject", "--subject-column", "file_prefix")
    assert [each["subject"] for each in verdicts] == [person for _, person, _ in SCANS[::2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Wavelength,Intensity\n" + as_text(zip(AXIS, AXIS, strict=True)), "in absorbance and in signal"),
        (one_scan(SPECTRA[0])[:-25], r"study/well/z\.csv, line 17"),
        (as_text([["label", *AXIS], ["ill", *SPECTRA[0]]]), r"well/z\.csv has the label 'ill'"),
    ],
    ids=range(3),
)
def test_a_file_that_does_not_belong_is_named(study, content, message):
    saved(study, content, "well/z.csv")
    with pytest.raises(UserError, match=message):
        read_study(study)


def test_a_station_with_no_recording_is_not_taken_for_one(study):
    (study / "calibrations").mkdir()
    with pytest.raises(UserError, match=r"no measurements\.sqlite"):
        read_study(study)

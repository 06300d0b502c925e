"""`export` and `records` on a station with no daemon."""

import csv
import json
import os
import shutil
import subprocess
from contextlib import closing

import numpy as np
import openpyxl
import pytest

from optaxon.core.errors import UserError
from optaxon.formats.reader import read_study
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.writer import Amendment, RecordingWriter
from support.command import OPTAXON, ask, attempt, refusal
from support.in_process import invoke, invoke_json
from support.recordings import Archive


@pytest.fixture
def archive(tmp_path, monkeypatch):
    (tmp_path / "station").mkdir()
    archive = Archive(tmp_path / "station")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPTAXON_STATION", str(archive.folder))
    archive.add("007", note="=1+1")
    archive.add("B", "timed_out", mm=25)
    archive.add("C", None)
    archive.write("amend", [Amendment(measurement_id=archive.add("D"), field="void", value="yes")])
    return archive


def test_export_counts_every_attempt_and_writes_only_the_study(archive):
    report = ask("export", "--out", "a.csv")
    counts = [report[name] for name in ("exported", "attempted", "completed", "timed_out", "interrupted", "voided")]
    assert (counts, report["withheld_reasons"]) == ([2, 4, 1, 1, 1, 1], {"no_model": 2})
    table = archive.folder.parent / "a.csv"
    first, second = csv.DictReader(table.read_text().splitlines())
    assert (first["subject"], first["note"], first["dark_id"], second["flags"]) == ("007", "'=1+1", "d1", "incomplete")
    assert read_study(table).column("note")[0] == "=1+1"
    assert "--force" in refusal("export", "--out", "a.csv")

    chosen = ("--interrupted", "--voided", "--where", "separation_mm=20.0", "--quantity", "absorbance")
    invoke("export", "--out", "a.csv", "--force", *chosen)
    study = read_study(table)
    assert (study.column("state").tolist(), study.quantity) == (["completed", "interrupted", "voided"], "absorbance")
    np.testing.assert_allclose(study.spectra[0], -np.log10(archive.counts_of(1) / 10_000), rtol=1e-6)
    assert np.isnan(study.spectra[1]).all()


def test_raw_frames_open_in_numpy_without_pickle(archive):
    invoke("export", "--out", "a.npz", "--interrupted")
    with np.load("a.npz", allow_pickle=False) as file:
        arrays = dict(file)
    assert arrays["id"].tolist() == [archive.id_of(number) for number in (1, 2, 3)]
    assert dict(zip(arrays["column_names"], arrays["cells"][0], strict=True))["subject"] == "007"
    name, counts = archive.id_of(3), archive.counts_of(3)
    np.testing.assert_array_equal(arrays[f"{name}/frames"], [counts + 1, counts * 2, counts - 1])
    assert arrays[f"{name}/stamps"]["accepted"].tolist() == [1, 0, 1]
    assert json.loads(arrays[f"{name}/setup"].item())["probe"]["separation_mm"] == 20


def test_a_continuous_recording_is_inspected_and_exported(tmp_path):
    archive = Archive(tmp_path)
    archive.add(None, None)
    assert invoke_json("inspect", archive.path)["continuous_frames"] == 3
    assert invoke_json("export", "--station", archive.path, "--purpose", "continuous", "--out", tmp_path / "a.npz")[
        "exported"
    ]


def test_one_damaged_measurement_is_named_and_the_rest_exported(archive):
    archive.execute("UPDATE spectra SET corrected = zeroblob(32) WHERE measurement = 1")
    done = attempt("export", "--out", "a.csv")
    assert done.returncode == 3
    assert f"DAMAGED: measurement {archive.id_of(1)} of 007" in done.stderr
    assert read_study(archive.folder.parent / "a.csv").distinct("subject") == ["B"]


def test_a_killed_stations_files_export_from_a_read_only_folder(archive, tmp_path):
    (copy := tmp_path / "copy").mkdir()
    with closing(RecordingWriter(archive.path)), Recording(archive.path):  # these keep the next one in the log
        archive.add("E")
        for name in ("measurements.sqlite", "measurements.sqlite-wal"):
            shutil.copy(archive.folder / name, copy)
            (copy / name).chmod(0o444)
    assert b'"E"' not in (copy / "measurements.sqlite").read_bytes()
    obeying_rights = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    for folder in (copy, archive.folder):
        folder.chmod(0o555)
        before = set(folder.iterdir())
        command = [*obeying_rights, OPTAXON, "export", "--station", folder, "--out", "a.csv", "--force"]
        subprocess.run(command, check=True)
        assert read_study(tmp_path / "a.csv").distinct("subject") == ["007", "B", "E"]
        assert set(folder.iterdir()) == before
        folder.chmod(0o755)


def test_a_backup_is_one_verified_file_and_never_replaces_the_recording(archive, tmp_path):
    assert invoke_json("records", "backup", "--out", "b.sqlite") | {"file": ""} == {
        "file": "",
        "sound": 4,
        "damaged": [],
        "accepted_losses": [],
    }
    assert [path.name for path in tmp_path.glob("*.sqlite*")] == ["b.sqlite"]
    assert "4 attempted" in invoke("records", "list", "--station", "b.sqlite").stdout
    assert "named twice" in refusal("records", "backup", "--out", archive.path, "--force")
    archive.execute("UPDATE spectra SET corrected = zeroblob(32) WHERE measurement = 1")
    with pytest.raises(UserError, match=r"b\.sqlite was kept"):
        invoke("records", "backup", "--out", "b.sqlite", "--force")
    invoke("records", "verify", "--station", "b.sqlite")
    shutil.copy("b.sqlite", archive.path)
    assert invoke_json("records", "restore", "--where", "state=voided", "--reason", "x")["changed"] == [
        archive.id_of(4)
    ]


def test_labels_come_from_a_workbook_and_change_only_when_asked(archive, tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["Subject", "Label", "Age"], ["007", "control", 71], ["X9", "disease", 64]):
        workbook.active.append(row)
    workbook.save("labels.xlsx")
    cautions = invoke("records", "import", "labels.xlsx").stderr
    assert "never measured here, and are left out: X9" in cautions
    assert "still have no label: B" in cautions
    assert archive.column("age") == ["71", "", "", ""]
    (tmp_path / "later.csv").write_text("subject,label\n007,disease\nB,control\n")
    assert "007 label: control to disease" in refusal("records", "import", "later.csv")
    assert archive.column("label") == ["control", "", "", ""]
    invoke("records", "import", "later.csv", "--overwrite")
    assert archive.column("label") == ["disease", "control", "", ""]


def test_corrections_and_voiding_keep_the_earlier_entry(archive):
    invoke(
        "records", "correct", "--where", "subject=007", "--subject", "070", "--separation-mm", 25, "--reason", "slip"
    )
    invoke("records", "void", archive.id_of(1)[:6], "--reason", "hair", "--operator", "kim")
    invoke("records", "restore", archive.id_of(4), "--reason", "it was fine")
    assert archive.column("state") == ["voided", "timed_out", "interrupted", "completed"]
    shown = invoke_json("records", "show", archive.id_of(1))
    assert (shown["subject"], shown["flags"]) == ("070", "reference_of_other_setting")
    assert [(each["field"], each["was"], each["value"], each["reason"]) for each in shown["history"]] == [
        ("subject", "007", "070", "slip"),
        ("separation_mm", "20", "25", "slip"),
        ("void", "", "yes", "hair"),
    ]
    assert "ids or with --where" in refusal("records", "void", "--reason", "everything")

"""Amendments, blinding, imports and damage in a recording."""

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.reasons import Reason
from optaxon.core.record import MeasurementRecord
from optaxon.core.verdict import Verdict
from optaxon.daemon.commands import GetRecords
from optaxon.daemon.folder import Folder
from optaxon.daemon.store.record_queries import read_page
from optaxon.formats.reader import read_named_columns, read_study
from optaxon.formats.recording.frames_archive import write_frames
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.table import read_records, records_to_study
from optaxon.formats.recording.writer import Amendment
from optaxon.study.subject_columns import plan_import
from support.in_process import invoke
from support.recordings import Archive


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path)


def test_an_import_fills_later_measurements_but_never_overrides_their_own_label(archive):
    archive.add("A")
    archive.write("amend", [Amendment(subject="A", field="label", value="before")])
    archive.add("A")
    archive.add("A", label="after")
    assert archive.column("label") == ["before", "before", "after"]


def test_a_label_follows_the_corrected_code(archive):
    mistyped = archive.add("B")
    archive.write("amend", [Amendment(subject=code, field="label", value=code.lower()) for code in "AB"])
    archive.write("amend", [Amendment(measurement_id=mistyped, field="subject", value="A")])
    assert (archive.column("subject"), archive.column("label")) == (["A"], ["a"])


def test_a_repeat_voids_the_earlier_tries_only_once_it_is_complete(archive):
    first = archive.add("A")
    second = archive.add("A", "timed_out", tags={"replaces": first})
    assert archive.column("state") == ["completed", "timed_out"]
    archive.add("A", tags={"replaces": second})
    assert archive.column("state") == ["voided", "voided", "completed"]
    archive.write("amend", [Amendment(measurement_id=first, field="void", value="")])
    assert archive.column("state") == ["completed", "voided", "completed"]


def test_a_tag_cannot_pose_as_one_of_the_stations_columns(archive):
    archive.add("A", tags={"Verdict": "disease", "void": "yes", "arm": "left"})
    assert [archive.column(name) for name in ("verdict", "state", "arm")] == [[""], ["completed"], ["left"]]


def test_unblinding_reveals_only_what_came_before_it(archive):
    verdict = Verdict((), "disease", {"control": 0.25, "disease": 0.75})
    archive.add("A", verdict=verdict, blind=True)
    archive.write("set_blind", False, "me", "interim")
    archive.add("B", verdict=verdict, blind=True)
    archive.add("C", verdict=Verdict((Reason.UNDECIDED,), "control", {"control": 0.5, "disease": 0.5}), blind=True)
    assert archive.column("probability") == ["0.75", "", ""]
    assert archive.column("withheld") == ["", "blind", "blind"]


def test_a_recording_reads_as_its_study_and_refuses_two_axes(archive):
    archive.add("A", label="Healthy")
    archive.add("B", "cancelled")
    archive.add("phantom", purpose="check")
    archive.add("C", "timed_out", label="healthy")
    study = read_study(archive.path)
    assert (study.distinct("subject"), study.distinct("label")) == (["A", "C"], ["Healthy"])
    np.testing.assert_array_equal(study.spectra[1], archive.counts_of(4) / 10_000)
    archive.add("D", first_nm=701)
    with pytest.raises(UserError, match=r"different wavelength axes.*--where axis_id="):
        read_study(archive.path)


def test_a_recording_stays_one_study_when_a_driver_drops_end_pixels(archive):
    archive.add("A")
    archive.pixels = 5
    archive.add("B", first_nm=702)
    study = read_study(archive.path)
    assert study.axis.tolist() == [702, 703, 704, 705, 706]
    np.testing.assert_allclose(study.spectra * 10_000, [np.arange(1002, 1007), np.arange(2000, 2005)], rtol=1e-6)
    page = read_page(Folder(archive.folder), GetRecords(spectra=True))
    np.testing.assert_allclose(page.arrays["spectra"], study.spectra)
    assert (page.columns["subject"], page.cautions) == (["A", "B"], [])
    assert "Other axes" not in invoke("inspect", archive.path).stdout


def test_splitting_a_station_writes_nothing_into_its_folder(archive, tmp_path_factory, monkeypatch):
    for subject in "ABCDEFGHIJKL":
        archive.add(subject, label="ill" if subject < "G" else "well")
    monkeypatch.chdir(desk := tmp_path_factory.mktemp("desk"))
    invoke("split", archive.folder)
    assert not list(archive.folder.glob("*.csv"))
    assert [len(read_study(desk / f"measurements-{name}.csv")) for name in ("discovery", "test")] == [8, 4]


def plan(archive, text, only=()):
    (path := archive.folder / "labels.csv").write_text(text)
    with Recording(archive.path) as recording:
        return plan_import(read_named_columns(path, ["subject"]), read_records(recording), only)


def test_an_import_matches_codes_exactly_and_reports_the_rest(archive):
    for subject, label in (("007", None), ("Rene\u0301", None), ("B", "control"), ("C", "Control")):
        archive.add(subject, label=label)
    found = plan(archive, "Subject;Label;Age\n7;disease;70\nRen\u00e9;disease;\nB;disease;61\nB;disease;\nC;control;\n")
    assert [(each.subject, each.column, each.value, each.overwrites) for each in found.changes] == [
        ("Rene\u0301", "label", "disease", ()),
        ("B", "label", "disease", ("control",)),
        ("B", "age", "61", ()),
    ]
    assert (found.unknown, found.repeated, found.unlabelled) == ({"7": "007"}, ["B"], ["007"])


def test_a_label_imported_for_a_visit_stays_with_that_visit(archive):
    def add(subject, visit, protocol="memory"):
        archive.add(subject, tags={"protocol": protocol, "visit": visit})

    for visit in ("A1", "A2", "B1", "B2"):
        add(*visit)
    found = plan(archive, "subject,visit,label,sex\nA,1,control,\nA,2,ill,\nA,,,F\nB,1,control,\nB,3,ill,\n")
    assert (found.unknown_visits, found.unlabelled, found.repeated) == (["B visit 3"], ["B"], [])
    invoke("records", "import", archive.folder / "labels.csv", "--station", archive.folder)
    for later in (("A", "2"), ("A", "3"), ("A", "1", "other")):
        add(*later)
    study = read_study(archive.path)
    assert study.column("label").tolist() == ["control", "ill", "control", "", "ill", "", ""]
    assert study.column("sex").tolist() == ["F", "F", "", "", "F", "F", "F"]
    with pytest.raises(UserError, match="several protocols"):
        plan(archive, "subject,visit,label\nA,1,ill\n")
    (clash,) = plan(archive, "subject,protocol,visit,label\nA,memory,1,ill\nA,other,1,ill\n").clashes
    assert (clash.protocol, clash.visit, clash.overwrites) == ("memory", "1", ("control",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subject,visit,label\nA,1,x\nA,,y\n", "line 3.*further up"),
        ("subject,label\nA,x\nA,y\n", "line 3.*further up"),
        ("subject,label\n,x\n", "line 2: the subject is blank"),
        ("subject,label,Verdict,origin,void\nA,x,y,instrument,\n", "fills itself: verdict, origin, void"),
        ("subject\nA\n", "0 columns beside subject"),
    ],
)
def test_a_doubtful_import_is_refused_whole(archive, text, cause):
    archive.add("A")
    with pytest.raises(UserError, match=cause):
        plan(archive, text)


DAMAGE = {
    "opening": "UPDATE measurements SET opening = replace(opening, '\"B\"', '\"Z\"') WHERE number = 2",
    "not text": "UPDATE measurements SET outcome = CAST(x'fffe' AS TEXT) WHERE number = 2",
    "no outcome": "UPDATE measurements SET outcome = NULL WHERE number = 2",
    "axis": "UPDATE measurements SET axis_id = 'f00', setup_id = 'f00' WHERE number = 2",
    "spectrum": "UPDATE spectra SET corrected = zeroblob(32) WHERE measurement = 2",
    "frame": "UPDATE frames SET counts = zeroblob(32) WHERE block = 4",
    "lost frames": "DELETE FROM frames WHERE block = 4",
}


@pytest.mark.parametrize("part", DAMAGE)
def test_damage_is_refused_or_costs_only_its_own_measurement(archive, part):
    for subject in "ABC":
        archive.add(subject)
    archive.execute(DAMAGE[part])
    with Recording(archive.path) as recording, pytest.raises(UserError, match="is damaged"):
        recording.verify()
    damage, out = [], archive.folder / "frames.npz"
    with Recording(archive.path, damage.append) as recording:
        rows = read_records(recording)
        assert [row.subject for row in write_frames(recording, rows, out)] == ["A", "C"]
        assert len(damage) == 1
        assert records_to_study(recording, rows).distinct("subject") == list("ABC" if "frame" in part else "AC")
    with np.load(out) as arrays:
        assert not any(name.startswith(archive.id_of(2)) for name in arrays)


def test_an_altered_label_is_never_believed(archive):
    archive.add("A")
    archive.write("amend", [Amendment(subject="A", field="label", value="control")])
    archive.execute("UPDATE amendments SET amendment = replace(amendment, 'control', 'disease')")
    with pytest.raises(UserError, match="amendment 1 fails its checksum"):
        read_study(archive.path)


def test_a_ruined_page_of_the_file_costs_only_the_measurements_on_it(archive):
    for number in range(60):
        archive.add(f"subject-{number}")
    data = bytearray(archive.path.read_bytes())
    page = data.rindex(b'"subject-30"') // 16384 * 16384
    data[page : page + 16384] = b"\xff" * 16384
    archive.path.write_bytes(data)
    damage = []
    with Recording(archive.path, damage.append) as recording:
        study = records_to_study(recording, read_records(recording))
    assert 0 < len(damage) == 60 - len(study) < 25


def test_a_record_is_typed_and_survives_its_trip_through_text(archive):
    archive.add("007", ending="timed_out", mm=22.5, tags={"Step": "2"})
    with Recording(archive.path) as recording:
        (record,) = read_records(recording)
    assert (record.subject, record.separation_mm, record.frames, record.blind) == ("007", 22.5, 2, False)
    assert (record.flags, record.snr_median, record.tags) == (("incomplete",), None, {"step": "2"})
    assert record.to_cells() == record.entered
    assert dict(MeasurementRecord.from_cells(record.to_cells())).items() <= dict(record).items()

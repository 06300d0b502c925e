"""A code or label that differs only in case from the station's is refused, wherever it is entered."""

from pathlib import Path

import pytest

from optaxon.core.errors import UserError
from optaxon.core.measurement import Entry, Goal
from optaxon.daemon.commands import Cancel, GetRecords, Measure, Set
from optaxon.daemon.jobs import entering
from optaxon.formats.reader import read_study
from optaxon.formats.recording.writer import Amendment
from support.in_process import invoke, invoke_json
from support.recordings import Archive
from support.station import Station

WHY = ("--reason", "typed wrongly")


@pytest.fixture
def archive(tmp_path_factory, monkeypatch):
    archive = Archive(tmp_path_factory.mktemp("codes"))
    monkeypatch.chdir(archive.folder)
    monkeypatch.setenv("OPTAXON_STATION", str(archive.folder))
    archive.add("P1", label="Ill")
    archive.add("P2")
    archive.add("q1")  # this station already holds both
    archive.add("Q1")
    return archive


def held(archive, name):
    return read_study(archive.folder).column(name).tolist()


def test_the_daemon_refuses_every_client_and_logs_no_code(archive):
    def measure(**entry):
        return Measure(entry=Entry(**entry), goal=Goal(frames=1, timeout_s=0.1), uncalibrated=True)

    with Station("sim:?pixels=288&speed=20", path=archive.folder) as station:
        client = station.client
        for action, words in [
            (measure(subject="p1"), "has the code 'P1'"),
            (Set(subject="\N{FULLWIDTH LATIN CAPITAL LETTER P}1"), "has the code 'P1'"),
            (measure(subject="P3", label="ill"), "has the label 'Ill'"),
            (measure(subject="n/a"), "stands for a blank"),
        ]:
            with pytest.raises(UserError, match=words):
                client.run(action)
        with pytest.raises(UserError, match="has the code 'P1'"):
            invoke("survey", "--subject", "p1", "--separations-mm", 20, "--fibers-um", 1000)
        assert (len(client.records(GetRecords())), station.status().subject) == (4, None)
        assert "'P1'" not in station.log.read_text()
        for code in ("q1", "Q1"):
            client.run(Set(subject=code))
        invoke("records", "correct", "--where", "subject=q1", "--subject", "Q1", *WHY)
        with pytest.raises(UserError, match="has the code 'Q1'"):
            client.run(Set(subject="q1"))
        job = client.start(Measure(entry=Entry(subject="P1"), goal=Goal(frames=10_000), uncalibrated=True))
        with pytest.raises(UserError, match="cancelled"):  # though the records may still be being read
            client.follow(client.start(Cancel(id=job.id)))


def test_a_correction_may_respell_a_code_but_not_split_it(archive):
    for change, words in [(("--subject", "p1"), "code 'P1'"), (("--label", "ILL"), "label 'Ill'")]:
        with pytest.raises(UserError, match=words):
            invoke("records", "correct", "--where", "subject=P2", *change, *WHY)
    invoke("records", "correct", "--where", "subject=P1", "--subject", "p1", "--label", "ill", *WHY)
    invoke("records", "correct", "--where", "subject=q1", "--subject", "q1", "--site", "arm", *WHY)
    assert (held(archive, "subject"), held(archive, "label")[0]) == (["p1", "P2", "q1", "Q1"], "ill")
    invoke("records", "void", archive.id_of(3), *WHY)
    with pytest.raises(UserError, match="code 'Q1'"):
        invoke("records", "restore", archive.id_of(3), *WHY)


@pytest.mark.parametrize(("row", "words"), [("p2,well", "line 3: .*code 'P2'"), ("P2,ill", "line 3: .*label 'Ill'")])
def test_an_import_is_refused_whole(archive, row, words):
    Path("labels.csv").write_text(f"subject,label\nQ1,well\n{row}\n")
    with pytest.raises(UserError, match=words):
        invoke("records", "import", "labels.csv")
    assert held(archive, "label") == ["Ill", "", "", ""]


def test_a_spreadsheets_error_is_no_label_even_if_it_was_imported_before(archive):
    archive.write("amend", [Amendment(subject="P2", field="label", value="#N/A")])
    Path("labels.csv").write_text("subject,label\nP1,#REF!\nq1,none\nQ1,n/a\n")
    assert invoke_json("records", "import", "labels.csv")["unlabelled"] == ["P2", "Q1"]
    assert held(archive, "label") == ["Ill", "", "none", ""]


def test_the_records_are_read_only_for_a_code_or_label_that_was_spelled_another_way(archive, monkeypatch):
    archive.write("amend", [Amendment(field="label", value="Well", subject="P2")])
    with pytest.raises(UserError, match="has the label 'Well'"):
        entering.check_spelling(archive.path, "P3", "well")
    readings = []
    monkeypatch.setattr(entering, "read_records", lambda recording: readings.append(recording) or [])
    entering.check_spelling(archive.path, "P1", "Well")
    entering.check_spelling(archive.path, "P3", None)
    assert not readings

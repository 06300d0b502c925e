"""Correcting records over the wire, and reading only part of them."""

import pytest

from optaxon.core.correction import Correction
from optaxon.core.errors import UserError
from optaxon.core.protocol import VisitProtocol
from optaxon.core.verdict import Verdict
from optaxon.daemon.commands import Amend, GetRecords
from optaxon.formats.recording.excerpts import of_subject, read_excerpt
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.table import is_of_visit, read_records
from optaxon.formats.recording.writer import Amendment
from optaxon.models.cohort.visits import visits_of
from optaxon.study.visit import Visit
from support.recordings import Archive
from support.station import Station

PROTOCOL = VisitProtocol(name="p", separations_mm=[20], fibers_um=[1000], placements=2)
VISIT_NAMES = {"V": ("1", "01"), "W": ("2", "2.0"), "X": ("1.1", "1.10"), "Y": ("1", "late")}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    archive = Archive(tmp_path_factory.mktemp("amend"))
    archive.add("A", tags={"protocol": "survey"})
    first_try = archive.add("B")
    archive.add("S200", label="contol")
    archive.add("S021", label="control", blind=True, verdict=Verdict((), "ill", {"ill": 0.9, "well": 0.1}))
    for subject, names in VISIT_NAMES.items():
        for step, name in zip(PROTOCOL.steps, names, strict=True):
            archive.add(subject, tags=Visit(protocol=PROTOCOL, subject=subject, name=name).entry(step).tags)
    archive.add("C", tags={"replaces": first_try})
    archive.write("amend", [Amendment(measurement_id=archive.add("typo"), field="subject", value="A")])
    return archive


@pytest.fixture(scope="module")
def client(archive):
    with Station("sim:?pixels=288", path=archive.folder) as station:
        yield station.client


def amend(client, number, change="correct", reason="A slip", **values):
    ids = [Archive.id_of(number)]
    return client.run(Amend(ids=ids, change=change, correction=Correction(**values), reason=reason, operator="Ann"))


def test_a_correction_goes_on_record_and_is_checked_as_on_the_command_line(archive, client):
    for refused, words in [
        ({"label": "Control"}, "already has the label 'control'"),
        ({"subject": "s021"}, "already has the code 'S021'"),
        ({"subject": "#N/A"}, "stands for a blank"),
        ({"change": "void", "reason": " "}, "with its reason"),
    ]:
        with pytest.raises(UserError, match=words):
            amend(client, 3, **refused)
    with pytest.raises(UserError, match="No measurement has the id"):
        amend(client, 999, "void")
    assert amend(client, 3, subject="S020", label="control").result["changed"] == [Archive.id_of(3)]
    assert amend(client, 3, subject="S020").message == "That changes nothing."
    with Recording(archive.path) as recording:
        record = read_records(recording)[2]
    assert (record.subject, record.label, record.entered["subject"]) == ("S020", "control", "S200")
    assert [(each.operator, each.reason) for each in record.amendments] == [("Ann", "A slip")] * 2


def test_voiding_and_restoring_leave_a_blind_verdict_hidden(client):
    for change, state in (("void", "voided"), ("restore", "completed")):
        job = amend(client, 4, change)
        (record,) = client.records(GetRecords(where={"subject": "S021"}))
        assert (record.state, record.verdict, record.probability) == (state, "", None)
        assert "ill" not in job.model_dump_json()


def test_part_of_the_records_reads_as_it_does_among_all(archive, client):
    whole = client.records(GetRecords())
    assert (whole[1].state, whole[-1].subject, whole[-1].tags) == ("voided", "A", {"surveyed": "yes"})
    for count in (1, 2, 5, 99):
        assert client.records(GetRecords(latest=count)) == whole[-count:]
    assert client.records(GetRecords(since_unix_s=whole[-3].time.timestamp())) == whole[-3:]
    for subject in ("A", "B", "typo", "V", "nobody"):
        own = [record for record in whole if record.subject == subject]
        assert client.records(GetRecords(where={"subject": subject})) == own
    with Recording(archive.path) as recording:
        assert [record.subject for record in read_excerpt(recording, "study", of_subject("B"))] == ["B", "C"]


@pytest.mark.parametrize(("subject", "is_one_visit"), [("V", True), ("W", True), ("X", False), ("Y", False)])
def test_the_station_an_import_and_a_table_agree_on_what_is_one_visit(client, subject, is_one_visit):
    request, name = GetRecords(where={"subject": subject}), VISIT_NAMES[subject][0]
    records = client.records(request)
    assert (not Visit(protocol=PROTOCOL, subject=subject, name=name).remaining(records)) == is_one_visit
    assert is_of_visit(records[1].tags, "", name) == is_one_visit
    study = client.study(GetRecords())
    visits = visits_of(study, study.column("subject"))[study.column("subject") == subject]
    assert (visits[0] == visits[1]) == is_one_visit

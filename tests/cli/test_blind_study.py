"""One study by the command line, from calibration to a scored blind test, on a daemon with the simulator.

The fixtures carry out the study once, and keep a copy of the recording at each stage that the tests look at.
"""

import json
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import zmq

from optaxon.core.errors import UserError
from optaxon.daemon.commands import LoadModel
from support.in_process import invoke, invoke_json
from support.station import Station

CLASSES = ("control", "disease")
COHORT, BLIND_COHORT = range(2, 16), range(30, 34)


@contextmanager
def overheard(station):
    """Every message's JSON, on every topic."""
    messages, stop = [], threading.Event()

    def listen():
        while not stop.is_set():
            if socket.poll(50):
                topic, body, *_ = socket.recv_multipart()
                messages.append((topic.decode(), json.loads(body)))

    with station.client.open_socket(zmq.SUB) as socket:
        socket.subscribe("")
        assert socket.poll(10_000)
        listener = threading.Thread(target=listen)
        listener.start()
        try:
            yield messages
        finally:
            stop.set()
            listener.join()


def assert_tells_nothing(text):
    assert not any(word in text for word in (*CLASSES, "undecided", "unlike_training")), text


def ask(station, *args):
    return invoke_json(*args, "--station", station.path)


def seat(station, person):
    station.scene(subject=person, tissue_class=CLASSES[person % 2])


def visit(station, desk, person):
    who = ("--subject", f"S{person}", "--station", station.path)
    return invoke("visit", "--protocol", desk / "temple.toml", *who, keys="\n\n")


def import_labels(station, desk, people):
    (desk / "labels.csv").write_text("subject,label\n" + "".join(f"S{n},{CLASSES[n % 2]}\n" for n in people))
    assert ask(station, "records", "import", desk / "labels.csv")["subjects"] == len(people)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    (folder / "temple.toml").write_text("separations_mm = [20]\nfibers_um = [1000]\ngoal.frames = 24")
    return folder


@pytest.fixture(scope="module")
def station():
    with Station("sim:?seed=1&speed=4&pixels=288&effect=4") as running:
        for target, capture in (("cap", "dark"), ("tile", "reference")):
            ask(running, "ctl", "scene", target)
            ask(running, "ctl", capture)
        yield running


@pytest.fixture(scope="module")
def training(station, desk):
    for person in COHORT:
        seat(station, person)
        visit(station, desk, person)
    import_labels(station, desk, COHORT)
    exported = ask(station, "export", "--out", desk / "study.csv")["exported"]
    invoke("split", desk / "study.csv", "--test-share", 0.15)
    # One subject is always counted as wrong. Of twelve, that would use up nearly all of the default limit.
    quickly = ("--method", "taxonomic", "--no-benchmarks", "--jobs", 1, "--max-error", 0.2)
    trained = invoke_json("train", desk / "study-discovery.csv", "--out", desk / "model.json", *quickly)
    model_id = ask(station, "ctl", "model", desk / "model.json")["model_id"]
    return SimpleNamespace(exported=exported, validation=trained["validation"], model_id=model_id)


@pytest.fixture(scope="module")
def blind(station, desk, training):
    """All that could be seen during the blind visits. Their labels are then imported."""
    ask(station, "ctl", "blind")
    logged_before, printed, heard = len(station.log.read_text()), "", []
    for person in BLIND_COHORT:
        seat(station, person)
        with overheard(station) as messages:
            done = visit(station, desk, person)
        printed += done.stdout + done.stderr
        heard.append(messages)
    log = station.log.read_text()[logged_before:].splitlines()
    export = ask(station, "export", "--out", desk / "blind.csv", "--where", "blind=yes")
    import_labels(station, desk, BLIND_COHORT)
    ask(station, "records", "backup", "--out", desk / "blind.sqlite")
    return SimpleNamespace(printed=printed, heard=heard, log=log, export=export, recording=desk / "blind.sqlite")


@pytest.fixture(scope="module")
def unblinded(station, desk, blind):
    """A copy of the recording, just after the unblinding."""
    ask(station, "ctl", "unblind", "--reason", "All diagnoses are in")
    ask(station, "records", "backup", "--out", desk / "unblinded.sqlite")
    return desk / "unblinded.sqlite"


def test_visits_with_imported_labels_train_a_model(training):
    assert training.exported == len(COHORT)
    assert training.validation["better_than_chance"]


def test_the_command_and_the_daemon_each_refuse_what_is_no_model(station, desk, training):
    with pytest.raises(UserError, match=r"study\.csv.*not a model"):
        ask(station, "ctl", "model", desk / "study.csv")
    with pytest.raises(UserError, match="damaged"):
        station.client.run(LoadModel(), (desk / "model.json").read_bytes()[:5000])


def test_no_message_gives_a_blind_verdict_away(blind):
    for messages in blind.heard:
        assert {topic for topic, _ in messages} >= {"result", "spectrum", "measurement", "visit", "status"}
        for _, message in messages:
            # The status lists the model's classes, and the simulator's scene, whatever the verdict.
            assert_tells_nothing(json.dumps(message | {"model": None, "scene": None, "job": None}))
            if message.get("job") and message["job"]["command"] != "scene":
                assert_tells_nothing(json.dumps(message["job"]))


def test_the_log_names_no_verdict_and_no_subject(blind):
    assert_tells_nothing("".join(line for line in blind.log if '"scene"' not in line))
    assert not any(f"S{person}" in line for line in blind.log for person in BLIND_COHORT)


def test_neither_the_visit_nor_an_export_shows_a_blind_verdict(blind, desk):
    assert blind.export["blind"] == len(BLIND_COHORT)
    assert_tells_nothing(blind.printed + (desk / "blind.csv").read_text())


def test_blind_measurements_cannot_be_evaluated(blind, desk):
    for peek in (("--station", blind.recording), (desk / "model.json", blind.recording, "--where", "blind=yes")):
        with pytest.raises(UserError, match="unblind"):
            invoke("evaluate", *peek)


def test_the_stored_verdicts_are_scored_after_unblinding(training, unblinded):
    scored = invoke_json("evaluate", "--station", unblinded)
    assert (scored["model_id"], scored["subjects"], scored["attempts"]["attempted"]) == (training.model_id, 4, 4)
    assert scored["best_guesses"]["per_subject"]["balanced_accuracy"]["value"] == 1, scored["details"]["predictions"]
    assert scored["withheld"] <= 1, scored["reasons"]


def test_blinding_and_unblinding_are_on_record(unblinded):
    events = invoke_json("records", "blinding", "--station", unblinded)["events"]
    assert [(each["event"], each["reason"]) for each in events] == [
        ("blind", None),
        ("unblind", "All diagnoses are in"),
    ]


def test_the_stored_model_and_frames_give_the_stored_verdicts(unblinded, desk):
    invoke("records", "model", "--out", desk / "stored.json", "--station", unblinded)
    assert (desk / "stored.json").read_bytes() == (desk / "model.json").read_bytes()
    replayed = invoke("predict", desk / "stored.json", unblinded, "--json").stdout.splitlines()
    stored = invoke_json("records", "list", "--where", "blind=yes", "--station", unblinded)["measurements"]
    for again, then in zip(map(json.loads, replayed[-4:]), stored, strict=True):
        assert (again["label"] or "", again["withheld"]) == (then["verdict"], then["withheld"].split())
        if again["label"]:
            assert again["probabilities"][again["label"]] == pytest.approx(float(then["probability"]), abs=1e-5)


def test_a_subject_that_the_model_was_trained_on_cannot_test_it(station, desk, unblinded, monkeypatch):
    trainee = (desk / "study-discovery.csv").read_text().splitlines()[1].split(",")[1]
    ask(station, "measure", "--subject", trainee, "--frames", 4)
    monkeypatch.chdir(desk)  # where the list of subjects is
    with pytest.raises(UserError, match="trained on 1 "):
        invoke("evaluate", "--station", station.path)

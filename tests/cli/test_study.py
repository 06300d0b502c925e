"""Whole studies by the command line, on a daemon with the simulator."""

import json
import subprocess
import threading
from contextlib import contextmanager

import pytest
import zmq

from optaxon.core.errors import UserError
from optaxon.daemon.commands import LoadModel
from support.command import OPTAXON, optaxon, refusal
from support.in_process import invoke, invoke_json
from support.station import Station

SIMULATOR = "sim:?seed=1&speed=4&pixels=288&effect=4"
CLASSES = ("control", "disease")
ENTER = "\n" * 40


@pytest.fixture
def station(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Station(SIMULATOR) as running:
        yield running


def lead(station, *args, keys=ENTER, status=0):
    """The JSON of a command that asks questions, and all that it said."""
    done = invoke(*args, "--json", "--station", station.path, keys=keys, status=status)
    return json.loads(done.stdout), done.stderr


def ask(station, *args):
    return lead(station, *args)[0]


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
        (listener := threading.Thread(target=listen)).start()
        try:
            yield messages
        finally:
            stop.set()
            listener.join()


def assert_tells_nothing(text):
    assert not any(word in text for word in (*CLASSES, "undecided", "unlike_training")), text


def test_from_calibration_to_a_scored_blind_test(station, tmp_path):
    (tmp_path / "temple.toml").write_text("separations_mm = [20]\nfibers_um = [1000]\ngoal.frames = 24")
    visit = ("visit", "--protocol", "temple.toml", "--subject")
    assert "needs: darks; the reference for 20 mm" in refusal(*visit, "S2", "--station", station.path, input=ENTER)
    for target, capture in (("cap", "dark"), ("tile", "reference")):
        ask(station, "ctl", "scene", target)
        ask(station, "ctl", capture)

    def take_part(person):
        station.scene(subject=person, tissue_class=CLASSES[person % 2])

    def import_labels(people):
        (tmp_path / "labels.csv").write_text("subject,label\n" + "".join(f"S{n},{CLASSES[n % 2]}\n" for n in people))
        assert ask(station, "records", "import", "labels.csv")["subjects"] == len(people)

    for person in range(2, 16):
        take_part(person)
        lead(station, *visit, f"S{person}")
    import_labels(range(2, 16))
    assert ask(station, "export", "--out", "study.csv")["exported"] == 14
    invoke("split", "study.csv", "--test-share", 0.15)
    quickly = ("--method", "taxonomic", "--no-benchmarks", "--jobs", 1)
    trained = invoke_json("train", "study-discovery.csv", "--out", "model.json", *quickly)
    assert trained["validation"]["better_than_chance"]
    with pytest.raises(UserError, match=r"study\.csv is damaged or is not a model"):
        ask(station, "ctl", "model", "study.csv")
    with pytest.raises(UserError, match="damaged"):  # the daemon does not rely on a client's check
        station.client.run(LoadModel(), (tmp_path / "model.json").read_bytes()[:5000])
    model_id = ask(station, "ctl", "model", "model.json")["model_id"]

    ask(station, "ctl", "blind")
    logged_before, people = len(station.log.read_text()), range(30, 34)
    shown = []
    for person in people:
        take_part(person)
        with overheard(station) as messages:
            shown.append(invoke(*visit, f"S{person}", "--station", station.path, keys=ENTER))
        assert {topic for topic, _ in messages} == {"result", "spectrum", "measurement", "status"}
        for _, message in messages:
            # The status lists the model's classes, and the simulator's scene, whatever the verdict.
            assert_tells_nothing(json.dumps(message | {"model": None, "scene": None, "job": None}))
            assert_tells_nothing(json.dumps(job) if (job := message.get("job")) and job["command"] != "scene" else "")
    log = station.log.read_text()[logged_before:].splitlines()
    assert_tells_nothing("".join(line for line in log if '"scene"' not in line))
    assert not any(f"S{person}" in line for line in log for person in people)
    assert ask(station, "export", "--out", "blind.csv", "--where", "blind=yes")["blind"] == 4
    assert_tells_nothing("".join(done.stdout + done.stderr for done in shown) + (tmp_path / "blind.csv").read_text())

    import_labels(people)
    for peek in (("--station", station.path), ("model.json", station.path, "--where", "blind=yes")):
        with pytest.raises(UserError, match="still blind"):
            invoke("evaluate", *peek)
    ask(station, "ctl", "unblind", "--reason", "All diagnoses are in")
    scored = station.ask("evaluate")
    assert (scored["model_id"], scored["subjects"], scored["attempts"]["attempted"]) == (model_id, 4, 4)
    assert scored["best_guesses"]["per_subject"]["balanced_accuracy"]["value"] == 1
    assert scored["withheld"] <= 2
    assert [(event["event"], event["reason"]) for event in ask(station, "records", "blinding")["events"]] == [
        ("blind", None),
        ("unblind", "All diagnoses are in"),
    ]

    ask(station, "records", "model", "--out", "stored.json")
    assert (tmp_path / "stored.json").read_bytes() == (tmp_path / "model.json").read_bytes()
    replayed = invoke("predict", "stored.json", station.path / "measurements.sqlite", "--json").stdout.splitlines()
    stored = ask(station, "records", "list", "--where", "blind=yes")["measurements"]
    for again, then in zip(map(json.loads, replayed[-4:]), stored, strict=True):
        assert (again["label"] or "", again["withheld"]) == (then["verdict"], then["withheld"].split())
        if again["label"]:
            assert again["probabilities"][again["label"]] == pytest.approx(float(then["probability"]), abs=1e-5)
    trainee = (tmp_path / "study-discovery.csv").read_text().splitlines()[1].split(",")[1]
    ask(station, "measure", "--subject", trainee, "--frames", 4)
    with pytest.raises(UserError, match="was trained on 1 subject"):
        invoke("evaluate", "--station", station.path)


def test_a_visit_warns_repeats_skips_and_outlives_the_daemon(station, tmp_path):
    (tmp_path / "p.toml").write_text("separations_mm = [15, 20]\nfibers_um = [1000]\nplacements = 2\ngoal.frames = 4")
    visit = ("visit", "--protocol", "p.toml", "--subject", "007")
    progress, said = lead(station, *visit, "--calibrate", keys="\n\n\n" + "\nwhat?\ns\nq\n", status=3)
    assert said.index("reference for 20 mm") < said.index("Step 1 of 4")
    assert progress["remaining"] == [2, 3, 4]

    command = [OPTAXON, *visit, "--station", station.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as resumed:
        assert any(line.startswith("Step 2 of 4") for line in resumed.stderr)
        station.kill()
        assert "the same command resumes" in resumed.communicate(ENTER, timeout=30)[1]
    assert resumed.returncode == 1

    station.start()
    station.scene(separation_mm=15, place_again=True)  # and the operator never moves it
    progress, said = lead(station, *visit, "--no-move-scene", keys="\n\n", status=3)
    assert progress["remaining"] == [4]
    assert ["Step 3" in each and "may be shorter" in each for each in progress["warnings"]] == [True]
    progress, _ = lead(station, *visit, "--repeat", 3, keys="\n\nr\n\n\n")
    assert (progress["complete"], progress["warnings"]) == (True, [])
    listed = ask(station, "records", "list")["measurements"]
    assert [each["step"] + each["state"][0] for each in listed] == ["1c", "2c", "3v", "3c", "4v", "4c"]


def test_a_survey_names_a_setting_only_from_two_labelled_groups(station, tmp_path):
    survey = ("survey", "--separations-mm", "14,22", "--seconds", 0.1)
    unlabelled, _ = lead(station, *survey)
    near, far = unlabelled["figures"]
    assert near["count_rate_per_s"] > 5 * far["count_rate_per_s"]
    assert near["snr_in_one_second"] > far["snr_in_one_second"]
    assert 0 < far["level_scatter"] < 0.2
    assert (unlabelled["best"], unlabelled["settings"]) == (None, [])

    for person in range(2, 8):
        station.scene(subject=person, tissue_class=CLASSES[person % 2])
        report = ("--report", "survey.html") * (person == 7)
        who = ("--subject", f"P{person}", "--label", CLASSES[person % 2])
        result, _ = lead(station, *survey, "--placements", 1, "--region", "855:868", *who, *report)
        assert bool(result["settings"]) == (person == 7)
    assert result["leader"] == {"separation_mm": "22", "fiber_um": "1000"}
    assert "repeatability" in (tmp_path / "survey.html").read_text()
    again = invoke_json("signal", station.path, "--by", "separation_mm", "--by", "fiber_um", "--region", "855:868")
    assert [each["signal"] for each in again["settings"]] == pytest.approx(
        [each["signal"] for each in result["settings"]]
    )


def test_the_daily_check_passes_fails_and_takes_a_new_baseline(station):
    def check(*args, status=0):
        return lead(station, "ctl", "check", *args, status=status)[0]

    before = station.calibrate().status()
    assert check()["is_baseline"]
    assert (healthy := check())["passed"]
    assert not healthy["is_baseline"]
    after = station.status()
    assert (after.settings, after.scene.target, after.subject) == (before.settings, "tissue", None)

    station.scene(lamp_age_h=600)
    station.calibrate()
    assert "lamp" in check(status=3)["failed"]
    assert "lamp" not in check("--history", 1, "--limit", "lamp=0.9", status=3)["failed"]
    with pytest.raises(UserError, match=r"give lamp=0\.15"):
        check("--limit", "lamp=15")
    assert check("--new-baseline", "The lamp will do")["is_baseline"]
    table = optaxon("ctl", "check", "--station", station.path)
    assert table.startswith("PASS")
    assert all(words in table for words in ("FAIL", "The lamp will do"))

    station.scene(separation_mm=25)
    with pytest.raises(UserError, match="no baseline for"):
        check()
    station.stop()
    assert [each["passed"] for each in check("--history", 9)["history"]] == [True, True, False, True, True]
    assert ask(station, "records", "list")["attempted"] == 0

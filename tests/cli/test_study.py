"""Visits, surveys and daily checks by the command line, on a daemon with the simulator."""

import json
import subprocess

import pytest

from optaxon.core.errors import UserError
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


def test_a_visit_is_refused_until_the_station_is_calibrated(station, tmp_path):
    (tmp_path / "p.toml").write_text("separations_mm = [20]\nfibers_um = [1000]")
    said = refusal("visit", "--protocol", "p.toml", "--subject", "S2", "--station", station.path, input=ENTER)
    assert all(words in said for words in ("darks", "reference for 20 mm", "--calibrate"))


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
        assert "resumes" in resumed.communicate(ENTER, timeout=30)[1]
    assert resumed.returncode == 1

    station.start()
    station.scene(separation_mm=15, place_again=True)  # and the operator never moves it
    progress, said = lead(station, *visit, "--no-move-scene", keys="\n\n", status=3)
    assert progress["remaining"] == [4]
    assert ["Step 3" in each and "shorter" in each for each in progress["warnings"]] == [True]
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
        report = ("--report", "survey.html") if person == 7 else ()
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
    assert "lamp" in check("--history", 1, "--limit", "lamp=0.9", status=3)["failed"]
    with pytest.raises(UserError, match=r"give lamp=0\.15"):
        check("--limit", "lamp=15")
    assert check("--new-baseline", "The lamp will do")["is_baseline"]
    table = optaxon("ctl", "check", "--station", station.path)
    assert table.startswith("PASS")
    assert all(words in table for words in ("FAIL", "The lamp will do"))

    station.scene(separation_mm=25)
    with pytest.raises(UserError, match="start a new baseline"):
        check()
    station.stop()
    assert [each["passed"] for each in check("--history", 9)["history"]] == [True, True, False, True, True]
    assert ask(station, "records", "list")["attempted"] == 0


def test_a_repeat_on_the_tile_does_not_void_the_good_try(station, tmp_path):
    (tmp_path / "p.toml").write_text("separations_mm = [20]\nfibers_um = [1000]\ngoal.frames = 4")
    visit = ("visit", "--protocol", "p.toml", "--subject", "007")

    def states():
        return [each["state"] for each in ask(station, "records", "list")["measurements"]]

    lead(station.calibrate(), *visit)
    station.scene(target="tile")
    done = station.attempt(*visit, "--repeat", 1, "--no-move-scene", input="\nq\n")
    assert "not on tissue" in done.stderr
    assert (done.returncode, "were not repeated" in done.stdout, "Recorded" in done.stderr) == (3, True, False)
    assert states() == ["completed", "completed"]
    lead(station, *visit, "--repeat", 1)
    assert states() == ["voided", "voided", "completed"]

"""A failed daily check withholds verdicts, and only a pass or a new baseline brings them back."""

import json
import sqlite3
from contextlib import closing

import pytest

from optaxon.core.daily_check import CheckLimits, DailyCheck
from optaxon.core.errors import UserError
from optaxon.core.measurement import Entry, Goal
from optaxon.core.settings import Probe
from optaxon.daemon import commands
from optaxon.daemon.store.check_history import report_checks
from optaxon.daemon.store.inventory import Inventory, KnownCheck
from optaxon.display.pages.tile import make_tile
from optaxon.display.reports.check_summary import summarise_checks
from optaxon.formats.recording.database import crc
from optaxon.formats.recording.reader import Recording
from optaxon.study.next_action import next_action
from support.command import wait_for
from support.in_process import invoke, invoke_json
from support.station import Station

NEAR, FAR = Probe(separation_mm=20), Probe(separation_mm=30)


def check(station, **fields):
    return station.client.run(commands.Check(**fields)).result


def measure(station):
    return station.client.run(commands.Measure(entry=Entry(subject="S1"), goal=Goal(frames=4))).result


def withholding(station):
    live = "check_failed" in station.first("result").message.withheld
    assert any("daily check" in problem for problem in station.status().problems) == live
    return live


def forget_the_results(path):
    """As release 0.1.0 stored its checks."""
    with closing(sqlite3.connect(path)) as database, database:
        for number, outcome in database.execute("SELECT number, outcome FROM measurements").fetchall():
            text = json.dumps({name: value for name, value in json.loads(outcome).items() if name != "check"})
            values = text, crc(number, text.encode()), number
            database.execute("UPDATE measurements SET outcome = ?, outcome_crc = ? WHERE number = ?", values)


def test_a_fail_withholds_until_a_pass_or_a_baseline_that_stands():
    with Station("sim:?seed=1&speed=20&pixels=512") as station:
        recording, settings = station.calibrate().path / "measurements.sqlite", station.status().settings
        assert check(station)["is_baseline"]
        assert not withholding(station)

        station.client.start(commands.Check(limits=CheckLimits(ripple=1e-9)))  # and nobody waits for its answer
        status = station.wait_for_status(lambda status: status.problems and not status.job, "the fail")
        assert (status.settings, status.scene.target, status.subject) == (settings, "tissue", None)
        assert withholding(station)
        shown = station.first("status", lambda status: status.withheld[:1] == ("check_failed",))
        assert make_tile("", shown, None, shown.acquired_s).notice.headline == "Daily check failed"
        assert next_action(shown.message).obstacle is None
        measured = measure(station)
        assert (measured["state"], measured["flags"]) == ("completed", ["check_failed"])
        assert "check_failed" in measured["verdict"]["withheld"]
        assert "check_failed" not in measured["rejected"]
        (row,) = invoke_json("records", "list", "--station", station.path)["measurements"]
        assert (row["state"], row["flags"]) == ("completed", "check_failed")

        station.kill()
        assert "(ripple)" in invoke("doctor", "--station", station.path, status=3).stdout
        (station.path / "inventory.json").unlink()  # as if the kill had come before it was written
        assert withholding(station.start())
        job = station.client.start(commands.Check())
        wait_for(lambda: station.client.start(commands.Cancel(id=job.id)).state == "failed", "it to be cancelled")
        assert withholding(station)

        baseline = check(station, new_baseline="A new phantom")
        assert not withholding(station)
        invoke_json("records", "void", baseline["id"], "--reason", "It was not new", "--station", station.path)
        station.wait_for_status(lambda status: "check_failed" in status.withheld, "the fail to hold again")
        assert check(station)["passed"]
        assert not withholding(station)
        assert measure(station)["flags"] == []

        station.scene(target="tile")
        history = check(station, move_scene=False, new_baseline="On the tile")["history"]
        assert [each["passed"] for each in history] == [True, False, True, False]
        (table,) = summarise_checks([DailyCheck.model_validate(each) for each in history]).tables
        assert "not_tissue" in table.rows[3][1]
        assert "ripple=1e-09" in table.caption

        station.stop()
        forget_the_results(recording)
        released = report_checks(recording, 9)["history"]
        assert [(each["passed"], each["result_stored"]) for each in released] == [(True, False)] * 3 + [(False, False)]

        for file in station.path.glob("measurements.sqlite*"):
            file.unlink()
        assert withholding(station.start())
        with pytest.raises(UserError, match="no baseline"):
            check(station)


@pytest.mark.parametrize(
    ("checks", "voided", "withheld_at"),
    [
        ([("A", NEAR, False)], (), [NEAR, FAR]),
        ([("A", NEAR, False)], ("0",), [NEAR, FAR]),
        ([("A", NEAR, False), ("A", FAR, True)], (), [NEAR]),
        ([("A", NEAR, False), ("B", NEAR, True)], (), [NEAR, FAR]),
        ([("A", NEAR, True), ("B", NEAR, False)], (), []),
        ([("A", NEAR, False), ("A", NEAR, True)], ("1",), [NEAR, FAR]),
        ([("A", NEAR, False), ("A", NEAR, True)], ("baseline",), [NEAR, FAR]),
    ],
)
def test_which_settings_of_an_instrument_a_fail_holds_for(checks, voided, withheld_at):
    known = [
        KnownCheck(
            id=str(n),
            unix_s=n,
            instrument=name,
            probe=probe,
            baseline_id="baseline",
            failed=() if passed else ("lamp",),
        )
        for n, (name, probe, passed) in enumerate(checks)
    ]
    inventory = Inventory(checks=known, voided_checks=voided)
    assert [probe for probe in (NEAR, FAR) if inventory.failed_check("A", probe)] == withheld_at


def test_the_history_of_checks_parses_none_of_the_study(monkeypatch):
    with Station("sim:?seed=1&speed=20&pixels=288") as station:
        check(station.calibrate())
        measure(station)
        last, parsed, parse = check(station), [], Recording.numbered
        monkeypatch.setattr(Recording, "numbered", lambda *args: parsed.extend(found := parse(*args)) or found)
        assert report_checks(station.path / "measurements.sqlite", 9)["history"] == last["history"]
    assert [each.purpose for each in parsed] == ["check", "check"]

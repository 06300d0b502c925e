"""The units that the command writes, started as their own users in their sandbox, and used by other people."""

import json
import os
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from optaxon.core.measurement import Entry, Goal
from optaxon.daemon.commands import GetRecords, Measure
from support.command import OPTAXON, wait_for
from support.machine import Machine, needs_root

pytestmark = needs_root
CONFIG = "/etc/optaxon/optaxon.toml"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        assert "sudo" in machine.run("nurse", OPTAXON, "service", "install").stderr
        machine.optaxon("root", "service", "install", "--device", "usb:ABSENT")
        machine.succeed("root", "systemd-sysusers", "/etc/sysusers.d/optaxon.conf")
        for person in ("nurse", "analyst"):
            machine.succeed("root", "systemd-sysusers", "--inline", f"m {person} optaxon")
        yield machine


def troubles(machine, user):
    """What doctor finds failing, by check."""
    done = machine.run(user, OPTAXON, "doctor", "--json")
    report = json.loads(done.stdout)
    assert (report["station"], done.returncode) == ("/var/lib/optaxon", 0 if report["healthy"] else 3)
    return {each["check"]: each["message"] for each in report["findings"] if each["level"] == "failed"}


def state_of(process_id):
    return dict(line.split(":\t", 1) for line in Path(f"/proc/{process_id}/status").read_text().splitlines())


def test_the_watchdog_is_fed_while_the_probe_is_absent_and_not_while_the_loop_is_paused(machine):
    with machine.started("optaxon") as (daemon, told):
        assert "ABSENT" in machine.wait_for_state("absent").detail  # so the real libusb works under the filters
        told.drain()
        assert [told.next() for _ in range(3)] == ["WATCHDOG=1"] * 3

        daemon.send_signal(signal.SIGSTOP)
        wait_for(lambda: state_of(daemon.pid)["State"].startswith("T"), "the pause")
        told.drain()
        assert told.next(0.8) is None
        daemon.send_signal(signal.SIGCONT)
        assert told.next() == "WATCHDOG=1"

        daemon.terminate()
        assert daemon.wait(20) == 0
        assert told.drain()[-1] == "STOPPING=1"


@contextmanager
def simulating(machine):
    machine.path(CONFIG).write_text('device = "sim:?pixels=288"\n[network]\nlisten = "127.0.0.1"\n')
    with machine.started("optaxon") as (daemon, _):
        machine.wait_for_state("streaming")
        yield daemon


def test_members_use_the_station_with_no_flags_and_leave_it_open_to_the_daemon(machine):
    with simulating(machine) as daemon:
        measure(machine, "S1")
        machine.path("/run/desk/labels.csv").write_text("subject,label\nS1,control\n")
        machine.path("/run/desk/labels.csv").chmod(0o644)
        machine.optaxon("analyst", "records", "import", "labels.csv")
        daemon.terminate()
        daemon.wait(20)
    assert not machine.path("/var/lib/optaxon/measurements.sqlite-wal").exists()  # so the file can be copied alone
    assert "control" in machine.optaxon("nurse", "records", "list")
    side_file = machine.path("/var/lib/optaxon/measurements.sqlite-shm").stat()
    assert side_file.st_uid != machine.path("/var/lib/optaxon").stat().st_uid  # a reader left it
    with simulating(machine):
        measure(machine, "S2")
        with machine.client() as client:
            assert [record.label for record in client.records(GetRecords())] == ["control", ""]


@pytest.fixture(scope="module")
def streaming(machine):
    with simulating(machine) as daemon:
        yield daemon


def measure(machine, subject):
    with machine.client() as client:
        client.run(Measure(entry=Entry(subject=subject), goal=Goal(frames=2), uncalibrated=True))


def test_the_daemon_has_no_rights_no_home_and_cannot_write_its_installation(machine, streaming):
    state = state_of(streaming.pid)
    assert "0" not in state["Uid"].split()
    assert (int(state["CapEff"], 16), state["NoNewPrivs"], state["Seccomp"]) == (0, "1", "2")
    assert os.statvfs(f"/proc/{streaming.pid}/root{sys.prefix}").f_flag & os.ST_RDONLY
    assert os.statvfs(f"/proc/{streaming.pid}/root").f_flag & os.ST_RDONLY  # which is its HOME


def test_one_member_enrols_a_key_and_another_revokes_it(machine, streaming):
    machine.optaxon("nurse", "keys", "enrol", "desk", "--control")
    assert "streaming" in machine.optaxon("nurse", "ctl", "status", "--connect", "desk.ticket")
    assert machine.run("nurse", "cat", "/var/lib/optaxon/keys/station.key").returncode
    machine.optaxon("analyst", "keys", "revoke", "desk")


def test_someone_outside_the_group_is_told_so(machine, streaming):
    for command in ("ctl status", "records list", "export --out a.csv --station /var/lib/optaxon", "keys list"):
        done = machine.run("visitor", OPTAXON, *command.split())
        assert (done.returncode, "group" in done.stderr) == (1, True), done
    assert "usermod -aG optaxon" in troubles(machine, "visitor")["permissions"]


def test_doctor_finds_what_only_the_service_would_trip_over(machine, streaming):
    calibrations, config = machine.path("/var/lib/optaxon/calibrations"), machine.path(CONFIG)
    assert troubles(machine, "nurse") == {}
    owner = calibrations.stat()
    os.chown(calibrations, 0, 0)
    config.chmod(0o600)
    rule = machine.path("/etc/udev/rules.d/60-optaxon.rules")
    aside = rule.rename(rule.with_suffix(".aside"))
    found = troubles(machine, "root")
    aside.rename(rule)
    os.chown(calibrations, owner.st_uid, owner.st_gid)
    config.chmod(0o644)
    assert found.keys() == {"permissions", "configuration", "service"}
    assert "chown -R optaxon:" in found["permissions"]


def test_the_display_reaches_the_daemon_as_a_user_of_its_own(machine, streaming):
    machine.path("/etc/optaxon/display.conf").write_text("OPTIONS=--operator\n")
    with machine.started("optaxon-display") as (display, told):
        assert told.next() == "WATCHDOG=1"
        assert state_of(display.pid)["Uid"] != state_of(streaming.pid)["Uid"]
        token_file = "/var/lib/optaxon-display/bedside-token"
        bedside_token = machine.path(token_file).read_text().strip()

        def fetch(token):
            script = (
                "import http.client as h; page = h.HTTPConnection('127.0.0.1', 8570); "
                f"page.request('GET', '/api/tiles', headers={{'authorization': 'Bearer {token}'}}); "
                "print(page.getresponse().read())"
            )
            return machine.succeed("visitor", sys.executable, "-c", script)

        wait_for(lambda: '"simulated":true' in fetch(bedside_token), "a tile")
        assert "needs the token" in fetch("")
        reads = f"import os; print(os.access('{token_file}', os.R_OK))"
        assert machine.succeed("visitor", sys.executable, "-c", reads).strip() == "False"
        display.terminate()
        assert display.wait(20) == 0
        assert told.drain()[-1] == "STOPPING=1"
    token = machine.path("/var/lib/optaxon-display/token").read_text().strip()
    log = (machine.scratch / "optaxon-display.log").read_text()
    assert (token in log, bedside_token in log) == (False, False)

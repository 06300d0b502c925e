"""`optaxon doctor` on stations that are sound, and on each kind of fault."""

import json
import os
import re
import shutil
import socket
import sqlite3
import termios
import time
from contextlib import closing

import pytest
import usb.backend.libusb1

from optaxon.core.measurement import Entry, Goal
from optaxon.core.reasons import ADVICE, Reason
from optaxon.core.settings import Settings
from optaxon.daemon import commands
from optaxon.daemon.doctor.examination import examine
from optaxon.daemon.doctor.facts import gather_facts
from optaxon.daemon.keys import Enrolment, KeyRing, write_key_file
from optaxon.drivers.registry import create_driver
from optaxon.models.model_file import save_model
from support.command import attempt
from support.emulators import legacy_usb
from support.emulators.lab import lab_of_this_process
from support.in_process import invoke_json
from support.rig import simulated_model
from support.station import Station

DEVICE = "sim:?seed=1&speed=20&pixels=288"


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))


def troubles(station, config=None, **flags):
    """Each check's warnings and failures, as text."""
    found = {}
    for check, finding in examine(gather_facts(config, {"station": station} | flags)):
        if finding.level in ("warning", "failed"):
            found[check] = found.get(check, "") + f"{finding.level}: {finding.message}\n"
    return found


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    """A station that has been calibrated, given a model and measured with, and what doctor said along the way."""
    model = tmp_path_factory.mktemp("doctor") / "model.json"
    save_model(simulated_model(pixels=288), model)
    with Station(DEVICE) as station:
        station.wait_for_status(lambda status: status.quality, "a result")
        said = {"fresh": troubles(station.path)}
        station.calibrate()
        station.client.run(commands.LoadModel(), model.read_bytes())
        station.client.run(commands.Measure(entry=Entry(subject="Secret"), goal=Goal(frames=4)))
        station.wait_for_status(lambda status: status.quality, "a result")
        said["ready"] = invoke_json("doctor", "--station", station.path)
        station.client.run(commands.Set(fiber_um=50))
        station.wait_for_status(lambda status: "model_probe" in status.withheld, "the objection")
        said["other fiber"] = troubles(station.path)
        said["reconnects"] = station.status().reconnects
        station.stop()
        yield station.path, model, said


@pytest.fixture
def station(used, tmp_path):
    """A copy, with its daemon down."""
    return shutil.copytree(used[0], tmp_path / "s", ignore=shutil.ignore_patterns("run"))


@pytest.fixture
def lab(tmp_path, monkeypatch):
    with lab_of_this_process(tmp_path, monkeypatch) as lab:
        yield lab


def test_a_running_station_is_told_its_next_step_and_is_not_disturbed(used):
    said = used[2]
    assert said["fresh"].keys() == {"model", "calibration"}
    assert ADVICE[Reason.DARK_MISSING] in said["fresh"]["calibration"]
    assert said["ready"]["healthy"]
    assert {finding["level"] for finding in said["ready"]["findings"]} == {"ok", "skipped"}
    assert ADVICE[Reason.MODEL_PROBE] in said["other fiber"]["model"]
    assert said["reconnects"] == 0


def test_a_sound_station_at_rest_lacks_only_its_daemon(station):
    assert troubles(station).keys() == {"daemon"}


def test_damage_is_found_everywhere_and_nothing_is_changed_or_given_away(station):
    for path in (*station.glob("calibrations/*"), *station.glob("models/*")):
        path.write_text(path.read_text().replace("A", "B", 1))
    with closing(sqlite3.connect(station / "measurements.sqlite")) as database, database:
        database.execute("UPDATE frames SET crc = crc + 1")
    before = {path: path.read_bytes() for path in station.rglob("*") if path.is_file()}
    done = attempt("doctor", "--station", station, "--json")
    failures = {each["check"] for each in json.loads(done.stdout)["findings"] if each["level"] == "failed"}
    assert (done.returncode, failures) == (3, {"calibration", "model", "recording"})
    assert "Secret" not in done.stdout
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(
    ("text", "check", "words"),
    [
        ("[quality]\naverage_frame = 3", "configuration", "failed: .*average_frame"),
        ("device = sim:", "configuration", "failed: .*TOML"),
        ('device = "spectrometer"', "configuration", "failed: .*URI"),
        ('model = "nowhere.json"', "model", "failed: .*nowhere.json"),
        ('device = "replay:{config}"', "instrument", "failed: "),
        ('device = "serial:/dev/nowhere?protocol=obp"', "instrument", "failed: .*Plug"),
        ('device = "serial:{config}?protocol=obp"', "instrument", "failed: .*optaxon devices"),
        ("[quality]\ndark_max_age_s = 0.001", "calibration", "warning: 0 dark"),
        ("[recording]\nleast_free_mb = 1e12", "disk", "failed: .*least_free_mb"),
        ("[recording]\ncontinuous = true\ncontinuous_max_mb = 1e12", "disk", "warning: .*continuous_max_mb"),
        ('[network]\nlisten = "ward-3"', "keys", "failed: .*IP"),
        ('[network]\nlisten = "127.0.0.1"\npublish_port = {port}', "keys", "failed: .*in use"),
    ],
)
def test_a_fault_in_the_configuration_is_named_with_its_fix(station, tmp_path, text, check, words):
    config = tmp_path / "optaxon.toml"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config.write_text(text.format(config=config, port=taken.getsockname()[1]))
        assert re.match(words, troubles(station, config)[check])


def test_a_clock_set_back_a_ruined_recording_and_an_open_folder(station, monkeypatch):
    (station / "measurements.sqlite").write_bytes(b"ruined" * 1000)
    station.chmod(0o775)
    yesterday_s = time.time() - 86400
    monkeypatch.setattr(time, "time", lambda: yesterday_s)
    found = troubles(station)
    assert "timedatectl" in found["calibration"]
    assert "damaged" in found["recording"]
    assert "chmod o=" in found["permissions"]


def test_keys_that_are_exposed_or_damaged(station, tmp_path):
    pair = KeyRing(station / "keys").own_pair()
    write_key_file(
        station / "keys/enrolled/good.json", Enrolment(name="good", role="display", public_key=pair.public_key)
    )
    assert "keys" not in troubles(station)
    (station / "keys/station.key").chmod(0o640)
    (station / "keys/enrolled/bad.json").write_text("{")
    write_key_file(tmp_path / "optaxon/tickets/ward.ticket", pair, 0o644)
    lines = troubles(station)["keys"].splitlines()
    for line, words in zip(lines, ("chmod 600", "keys revoke bad", "ward.ticket"), strict=True):
        assert words in line


def test_usb_absent_forbidden_another_or_held_by_someone_else(lab, station, used):
    assert "cable" in troubles(station, device="usb:")["instrument"]
    forbidden = lab.bus.plug(legacy_usb.flame_s(), permitted=False)
    assert "service install" in troubles(station, device="usb:")["instrument"]
    lab.bus.unplug(forbidden)

    unit = lab.bus.plug(legacy_usb.flame_s("FLMS1"))
    found = troubles(station, device="usb:FLMS1", model=used[1])
    assert "instrument" not in found
    assert ADVICE[Reason.MODEL_SIMULATED] in found["model"]
    assert "use usb:FLMS1" in troubles(station, device="usb:FLMS2")["instrument"]

    with closing(create_driver("usb:")) as holder:
        holder.open()
        holder.configure(Settings(integration_ms=5))
        assert "busy" in troubles(station, device="usb:")["instrument"]
        assert (unit.resets, unit.firmware.detector.lamp_on) == (0, True)
        assert holder.read().counts.size


def test_missing_libusb_fails_only_a_station_that_needs_it(station, monkeypatch):
    monkeypatch.setattr(usb.backend.libusb1, "get_backend", lambda: None)
    assert "failed: " in troubles(station, device="usb:")["libusb"]
    assert "libusb" not in troubles(station)


def test_a_serial_port_is_not_opened(station):
    board, port = os.openpty()
    device = f"serial:{os.ttyname(port)}?protocol=obp"
    before = termios.tcgetattr(port)
    assert "instrument" not in troubles(station, device=device)
    assert termios.tcgetattr(port) == before  # pyserial would have made it raw
    os.close(board)
    os.close(port)

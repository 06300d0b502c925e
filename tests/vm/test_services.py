"""One boot: the release takes a measurement and is upgraded by the manual, and then the services are put to work."""

import json
import re
import shlex

import pytest

from . import station
from .devices import ArduinoBoard, FlameS
from .image import ADMINISTRATOR, make_disk, manual_steps, printed_steps
from .machine import Machine, Refused


@pytest.fixture(scope="module")
def released(base, tmp_path_factory):
    disk = make_disk(base, tmp_path_factory.mktemp("services"), "release", station.configure("usb:"))
    machine = Machine(base, disk)
    try:
        station.plug(machine, FlameS())
        machine.boot()
        yield machine
    finally:
        machine.power_off()
        disk.unlink()


@pytest.fixture(scope="module")
def before(released):
    """What the release listed, once it had measured."""
    released.shell("until journalctl -u optaxon | grep -q 'Took the dark'; do sleep 5; done")
    released.shell("systemctl start optaxon-display; systemctl stop optaxon-display")
    typed(released, "optaxon ctl reference")
    station.place_on_tissue(released)
    typed(released, "optaxon measure --subject OLD --frames 4")
    return json.loads(typed(released, "optaxon records list --json"))["measurements"]


@pytest.fixture(scope="module")
def machine(released, before):
    # A clone that is brought up to date keeps what pip built in it.
    released.shell("mv /srv/release/build /srv/present")
    (pip_step,) = (step for step in manual_steps() if "pip install" in step)
    output = typed(released, f"cd /srv/present; {pip_step}; sudo optaxon service install --force")
    typed(released, "\n".join(printed_steps(output)))
    released.wait_for_frames()
    return released


def typed(machine, script):
    return machine.shell(script, ADMINISTRATOR)


def restart_with(machine, uri):
    machine.shell(f"{station.configure(uri)}; systemctl restart optaxon")


def assert_measures_the_sample(machine):
    """The stored spectrum is what lay under the probe."""
    machine.wait_for_frames()
    station.take_reference(machine)
    told = station.measure(machine, "S1")
    machine.optaxon("export", "--id", told["id"], "--out", "sample.csv", "--force")
    names, values = (line.split(",") for line in typed(machine, "cat ~/sample.csv").splitlines())
    spectrum = {float(name): float(value) for name, value in zip(names, values, strict=True) if name[0].isdigit()}
    plateau = [value for nm, value in spectrum.items() if 705 < nm < 755]
    assert sum(plateau) / len(plateau) == pytest.approx(station.TISSUE[700], rel=0.02)


def assert_survives_a_replug(machine):
    device, first = machine.usb.device, machine.wait_for_frames()
    machine.usb.device = None
    machine.wait_for_status(lambda now: now["state"] == "absent", "the unit to be missed")
    with pytest.raises(Refused, match=r"(?i)plug"):
        machine.optaxon("measure", "--subject", "NOBODY")
    machine.usb.device = device
    again = machine.wait_for_frames()
    assert again["boot_id"] == first["boot_id"]
    assert again["reconnects"] > first["reconnects"]
    assert station.measure(machine, "S2")["flags"] == []


def test_an_upgrade_keeps_the_measurement_and_the_calibration(machine, before):
    (old,), (kept,) = before, machine.ask("records", "list")["measurements"]
    assert {name: kept[name] for name in old} == old
    assert station.measure(machine, "NEW")["flags"] == []
    assert machine.ask("records", "list")["measurements"][1]["reference_id"] == old["reference_id"]
    assert machine.ask("records", "verify")["sound"] == 2


def test_an_operator_needs_no_root_and_an_outsider_is_kept_out(machine):
    assert json.loads(typed(machine, "optaxon doctor --json"))["healthy"]
    machine.optaxon("records", "correct", "--where", "subject=OLD", "--label", "control", "--reason", "Known now")
    machine.optaxon("records", "backup", "--out", "backup.sqlite")
    with pytest.raises(Refused, match="Join its group"):
        machine.shell("optaxon ctl status", "nobody")


def test_the_display_serves_its_page(machine):
    fetch = "import urllib.request as web; print(web.urlopen('http://127.0.0.1:8570/').read().decode())"
    assert "<html" in machine.shell(f"python3 -c {shlex.quote(fetch)}")
    machine.shell("systemctl stop optaxon-display")  # which leaves the slow core to the daemon


def test_udev_gives_the_unit_to_the_group(machine):
    facts = machine.shell("udevadm info /sys/bus/usb/devices/1-1")
    assert "ID_MM_DEVICE_IGNORE=1" in facts
    assert machine.shell(f"stat -c '%G %a' {re.search('DEVNAME=(.*)', facts)[1]}") == "optaxon 660"


def test_device_allow_shuts_out_other_devices_even_for_root(machine):
    machine.shell("head -c 0 /dev/vda")
    join = "echo $$ > /sys/fs/cgroup/system.slice/optaxon.service/cgroup.procs"
    machine.shell(f"{join}; head -c 0 /dev/bus/usb/001/001 /dev/ttyS0")
    with pytest.raises(Refused, match="Operation not permitted"):
        machine.shell(f"{join}; head -c 0 /dev/vda")


def test_pyseabreeze(machine):
    assert_measures_the_sample(machine)
    assert_survives_a_replug(machine)


def test_the_watchdog_replaces_a_stuck_daemon(machine):
    first = machine.wait_for_frames()
    machine.shell("systemctl kill --kill-whom=main --signal=STOP optaxon")
    machine.wait_for_status(lambda now: now["boot_id"] != first["boot_id"], "another daemon")
    assert "Watchdog timeout" in machine.log()
    assert machine.wait_for_frames()["problems"] == []
    assert station.measure(machine, "S3")["flags"] == []


def test_stopping_switches_the_lamp_off(machine):
    detector = machine.usb.device.firmware.detector
    assert detector.lamp_on
    machine.shell("systemctl stop optaxon")
    assert not detector.lamp_on


def test_cseabreeze(machine):
    restart_with(machine, "usb:?backend=cseabreeze")
    assert_measures_the_sample(machine)
    assert_survives_a_replug(machine)


def test_a_serial_board_that_is_plugged_in_after_the_start(machine):
    machine.usb.device = None
    restart_with(machine, ArduinoBoard.uri)
    machine.wait_for_status(lambda now: now["state"] == "absent", "the board to be missed")
    station.plug(machine, ArduinoBoard())
    assert_measures_the_sample(machine)
    assert "ID_MM_DEVICE_IGNORE=1" in machine.shell(f"udevadm info {ArduinoBoard.port}")
    assert_survives_a_replug(machine)

"""The power is cut at random moments. The station's folder is on a disk of its own, which loses what was not flushed.

To save time, most cuts are followed by a saved guest that has booted as far as mounting that disk. Its memory holds
nothing of the disk. The others are followed by a whole boot.
"""

import os
import random
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from . import station, work
from .devices import FlameS
from .image import make_disk, run
from .ledger import BLIND, Ledger
from .machine import Machine, PowerCut

CUTS = int(os.environ.get("CUTS", "20"))
WHOLE_BOOT_EVERY = 10
FOLDER = "/var/lib/optaxon"


@pytest.fixture(scope="module")
def ledger():
    return Ledger()


@pytest.fixture(scope="module")
def machine(base, ledger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuts")
    mount = f"echo '/dev/vdb {FOLDER} ext4 defaults 0 0' >> /etc/fstab"
    system = make_disk(
        base, folder, "present", f"{station.configure('usb:')}; {mount}; systemctl disable optaxon-display"
    )
    run("mkfs.ext4", "-q", "-b", 4096, "-E", "lazy_itable_init=0", folder / "station.img", "512M")
    machine = Machine(base, system, folder / "station.img")
    try:
        station.plug(machine, FlameS())
        machine.boot()
        machine.shell(f"systemctl start optaxon; chown optaxon {FOLDER}/lost+found")
        machine.wait_for_frames()
        ledger.note(BLIND, False)
        for kind in (work.calibration, *(kind for kind in work.KINDS if kind is not work.calibration)):
            kind(machine, ledger)
        assert not ledger.audit(machine)
        machine.shell(f"systemctl stop optaxon; umount {FOLDER}; blockdev --flushbufs /dev/vdb; sync")
        machine.save()
        resume(machine)
        yield machine
    finally:
        machine.power_off()
        for name in ("disk.img", "station.img", "memory"):
            (folder / name).unlink(missing_ok=True)


def resume(machine):
    machine.resume()
    machine.shell("systemctl start optaxon")  # as the boot would, which mounts the disk
    return machine.wait_for_frames()


def work_until_cut(machine, ledger, kind, chance):
    """One round is finished and timed. The cut falls in the time of another, or just as the first is acknowledged."""
    began_s = time.monotonic()
    kind(machine, ledger)
    delay_s = max(0, chance.uniform(-0.15, 1)) * (time.monotonic() - began_s)
    cut = threading.Timer(delay_s, machine.cut_power)
    cut.start()
    try:
        with suppress(PowerCut):
            while True:
                kind(machine, ledger)
    finally:
        cut.cancel()
    return delay_s


@pytest.mark.parametrize("number", range(1, CUTS + 1))
def test_nothing_acknowledged_is_lost_and_the_station_comes_back(machine, ledger, number):
    chance, kind = random.Random(number), work.KINDS[number % len(work.KINDS)]
    delay_s = work_until_cut(machine, ledger, kind, chance)
    kept_share = chance.choice([0, 0.5])  # a disk may have written any of its cache, in any order
    machine.power_off(lambda: chance.random() < kept_share)
    if number % WHOLE_BOOT_EVERY:
        status = resume(machine)
    else:
        machine.boot()
        status = machine.wait_for_frames()
    lost = ledger.audit(machine)
    print(f"Cut {delay_s:.1f} s into {kind.__name__}. Of {ledger.acknowledged} acknowledged changes, lost: {lost}")
    assert not lost
    assert (status["problems"], status["loss"], status["run"]) == ([], None, None)
    assert not [reason for reason in status["withheld"] if reason.startswith(("dark", "reference"))]
    assert not machine.ask("records", "verify")["damaged"]


def test_the_disk_loses_what_was_not_flushed(machine):
    write = f"dd if=/dev/urandom bs=4096 count=1 status=none of={FOLDER}"
    before = machine.shell(f"{write}/flushed; {write}/on-the-disk; sync; cd {FOLDER}; cksum flushed on-the-disk")
    # The first write gets as far as the disk's cache, and the second stays in the guest's.
    machine.shell(f"{write}/on-the-disk oflag=direct conv=notrunc; {write}/in-memory")
    machine.power_off()
    machine.resume()
    assert machine.shell(f"mount {FOLDER}; cd {FOLDER}; cksum flushed on-the-disk; test ! -s in-memory") == before
    machine.shell("systemctl start optaxon")
    machine.wait_for_frames()


def test_the_audit_fails_on_a_disk_that_ignores_flushes(machine, ledger):
    machine.shell("sync")
    machine.disks[-1].ignores_flushes = True
    for kind in work.KINDS:
        kind(machine, ledger)
    machine.power_off()
    machine.disks[-1].ignores_flushes = False
    resume(machine)
    lost = {kind for kind, _ in ledger.audit(machine)}
    assert lost >= {"measurement", "run", "mark", "calibration", "blind", "label", "key"}


def test_with_no_clock_battery_a_calibration_does_not_outlast_a_boot(machine):
    station.take_reference(machine)
    last_saved = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S")
    machine.power_off()
    machine.boot(date_without_battery=last_saved)
    assert "reference_old" in machine.wait_for_frames()["withheld"]
    station.take_reference(machine)
    assert station.measure(machine, "after")["flags"] == []

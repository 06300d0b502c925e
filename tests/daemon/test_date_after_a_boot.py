"""With no clock battery, a computer starts from the date at which it stopped, however long it was off."""

import time

import pytest

from optaxon.core import clock
from optaxon.daemon.store.calibrations import CalibrationStore
from optaxon.formats.sealed import read_sealed
from optaxon.systemd.files import FILES
from support.station import FAST_SIMULATOR, Station


@pytest.fixture(scope="module")
def stored():
    with Station(FAST_SIMULATOR) as station:
        (path,) = station.calibrate().path.glob("calibrations/*.json")
        return read_sealed(path, CalibrationStore)


@pytest.fixture
def computer(tmp_path, monkeypatch):
    """A folder for the system's files. It has no hardware clock or network time until a test writes them."""
    (tmp_path / "BOOT_ID_FILE").write_text(clock.computer_boot_id())
    for name in ("BOOT_ID_FILE", "HARDWARE_CLOCK_FILE", "NETWORK_TIME_FILE"):
        monkeypatch.setattr(clock, name, tmp_path / name)
    return tmp_path


def are_in_date(store):
    captures = (*store.darks, *store.references)
    assert store.darks
    assert store.references
    return {clock.steady_s() - capture.taken_s < 3600 for capture in captures}


def test_a_restart_of_the_daemon_alone_keeps_the_calibration(stored, computer):
    assert are_in_date(stored.reloaded()) == {True}


@pytest.mark.parametrize(
    ("name", "text", "is_kept"),
    [
        (None, None, False),
        ("HARDWARE_CLOCK_FILE", "17", False),  # a Raspberry Pi 5 with no battery
        ("HARDWARE_CLOCK_FILE", "{now}", True),
        ("NETWORK_TIME_FILE", "", True),
    ],
)
def test_after_a_boot_it_is_kept_only_if_the_date_is_certain(stored, computer, name, text, is_kept):
    (computer / "BOOT_ID_FILE").write_text("another")
    if name:
        (computer / name).write_text(text.format(now=round(time.time())))
    assert are_in_date(stored.reloaded()) == {is_kept}


def test_one_that_expired_so_stays_expired_when_it_is_stored_again(stored, computer):
    (computer / "BOOT_ID_FILE").write_text("another")
    again = stored.reloaded().model_copy(update={"computer_boot_id": "another"})
    assert are_in_date(CalibrationStore.model_validate_json(again.model_dump_json()).reloaded()) == {False}


def test_a_file_that_names_no_boot_is_kept_while_the_two_clocks_agree(stored, computer, monkeypatch):
    released = stored.model_copy(update={"computer_boot_id": None})
    assert are_in_date(released.reloaded()) == {True}
    later_s = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later_s)
    assert are_in_date(released.reloaded()) == {False}


def test_a_boot_id_that_cannot_be_read_matches_no_other(stored, computer, monkeypatch):
    (computer / "BOOT_ID_FILE").unlink()
    hidden = stored.model_copy(update={"computer_boot_id": clock.computer_boot_id()})
    later_s = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later_s)
    assert are_in_date(hidden.reloaded()) == {False}


def test_the_daemons_unit_does_not_hide_the_boot_id():
    assert "ProcSubset" not in FILES["daemon"].text()

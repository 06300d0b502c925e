"""What was acknowledged is on disk: each folder was synced after its last change of names."""

import os
from pathlib import Path

import pytest

from optaxon.daemon.folder import Folder
from optaxon.daemon.keys import Address, KeyRing
from optaxon.formats.recording.database import open_for_writing
from optaxon.formats.sealed import set_aside
from optaxon.systemd.files import install_files


@pytest.fixture
def undone(tmp_path, monkeypatch):
    """Gives the names that a power cut could now lose or bring back."""
    synced, fsync = {}, os.fsync

    def noting(descriptor):
        fsync(descriptor)
        if (path := Path(f"/proc/self/fd/{descriptor}").resolve()).is_dir():
            synced[path] = set(path.iterdir())

    def names():
        folders = [tmp_path, *filter(Path.is_dir, tmp_path.rglob("*"))]
        return {name for folder in folders for name in set(folder.iterdir()) ^ synced.get(folder, set())}

    monkeypatch.setattr(os, "fsync", noting)
    return names


def test_keys(tmp_path, undone):
    ring = KeyRing(tmp_path / "station" / "keys")
    address = Address(station_key=ring.own_pair().public_key, host="bed", publish_port=1, control_port=2)
    assert not undone()
    ring.address_path.write_text(address.model_dump_json())
    ring.enrol("ward", "display", None, tmp_path / "new" / "tickets" / "ward.ticket")
    assert undone() == {ring.address_path}  # which this test wrote
    ring.revoke("ward")
    assert (undone(), ring.enrolments()) == ({ring.address_path}, [])


def test_a_new_station_its_recording_and_setting_that_aside(tmp_path, undone):
    (folder := Folder(tmp_path / "share" / "station")).create()
    assert not undone()
    open_for_writing(folder.recording).close()
    assert not undone()
    assert set_aside(folder.recording).exists()
    assert not undone()


def test_the_services_files(tmp_path, undone):
    assert install_files(tmp_path, None, overwrite=False)
    assert not undone()

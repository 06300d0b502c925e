"""A small disk for one station. It is mounted in a private namespace, so the machine's own disks are never touched."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache

from support.command import wait_for

PRIVATELY = ["unshare", "--map-root-user", "--mount"]
_SIZE_MB = 256


@cache
def can_mount():
    trial = [*PRIVATELY, "mount", "-t", "tmpfs", "none", tempfile.gettempdir()]
    try:
        return subprocess.run(trial, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


class Disk:
    def __init__(self, path):
        self._path = path
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={_SIZE_MB}m", "none", path], check=True)

    @contextmanager
    def full(self, spare_bytes):
        assert self._path.is_mount()
        filler = self._path / "filler"
        with filler.open("wb") as file:
            wait_for(lambda: self._fill(file, spare_bytes), "the disk to fill")
        try:
            yield
        finally:
            filler.unlink()

    def _fill(self, file, spare_bytes):
        """The station may be writing too, so the free space can shrink meanwhile."""
        room = os.statvfs(self._path)
        try:
            os.posix_fallocate(file.fileno(), 0, max(room.f_bavail * room.f_frsize - spare_bytes, 1))
        except OSError:
            return False
        return True

    def remount(self, mode):
        """False while a file is open for writing."""
        return subprocess.run(["mount", "-o", f"remount,{mode}", self._path], capture_output=True).returncode == 0

    def unmount(self):
        subprocess.run(["umount", "--lazy", self._path], check=True)

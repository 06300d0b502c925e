"""Other programs that have a port open. The lock keeps out only those that ask for it too."""

import os
from contextlib import suppress
from pathlib import Path


def other_readers(port: Path) -> list[str]:
    """Each as its name and process id. Linux shows only this user's processes."""
    device = os.path.realpath(port)
    readers = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            if int(process.name) != os.getpid() and any(_leads_to(each, device) for each in (process / "fd").iterdir()):
                name = (process / "comm").read_text(errors="replace").strip()
                readers.append(f"{name!r} (process {process.name})")
    return readers


def _leads_to(descriptor: Path, device: str) -> bool:
    try:
        return str(descriptor.readlink()) == device
    except FileNotFoundError:  # closed meanwhile
        return False

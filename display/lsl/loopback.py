"""Keeping a library's sockets on this machine, where it has no setting for that."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...core.errors import UserError

_DESCRIPTORS = Path("/proc/self/fd")
_REFUSAL = (
    "Keeping LSL on this machine needs Linux 5.7 or later. Add --network only if all on your network may read it."
)


@contextmanager
def loopback_only() -> Iterator[None]:
    """Ties each internet socket that is opened within to the loopback device. Connections to it inherit the tie."""
    if not _DESCRIPTORS.is_dir():
        raise UserError(_REFUSAL)
    try:
        with socket.socket() as trial:  # so that nothing ever listens where it cannot be tied
            _tie(trial)
    except OSError:
        raise UserError(_REFUSAL) from None
    seen = set(_open_sockets())
    yield
    # A connection that was accepted before its listener was tied shows in the next round.
    while opened := {name: number for name, number in _open_sockets().items() if name not in seen}:
        seen.update(opened)
        for number in opened.values():
            with _borrowed(number) as each:
                if each and each.family in (socket.AF_INET, socket.AF_INET6):
                    _tie(each)


def _tie(each: socket.socket) -> None:
    if not each.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16):  # only root may set it a second time
        each.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")


@contextmanager
def _borrowed(number: int) -> Iterator[socket.socket | None]:
    """None if its owner has closed it meanwhile."""
    try:
        each = socket.socket(fileno=number)
    except OSError:
        yield None
        return
    try:
        yield each
    finally:
        each.detach()


def _open_sockets() -> dict[str, int]:
    """Each one's descriptor, by a name that no later socket takes."""
    found = {}
    for link in _DESCRIPTORS.iterdir():
        with suppress(FileNotFoundError):
            if (name := os.fspath(link.readlink())).startswith("socket:"):
                found[name] = int(link.name)
    return found

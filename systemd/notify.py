"""Telling systemd that a service is ready, alive or stopping."""

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    """Does nothing where systemd is not listening."""
    address = os.environ.get("NOTIFY_SOCKET")
    if address:
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)

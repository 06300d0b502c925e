"""The kernel's side of USB: which units are plugged in, who has claimed them, and their bulk transfers."""

import errno
import itertools
import json
import os
import shutil
import socketserver
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .firmware import HANG, OVERFLOW, Firmware


@dataclass
class Plug:
    firmware: Firmware
    address: int
    permitted: bool = True
    claimed_by: object = None
    resets: int = 0


class UsbBus:
    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="usb"))  # short, as a socket's path must be
        self.path = str(self._folder / "bus")
        self.plugs = {}
        self._addresses = itertools.count(2)
        self._server = socketserver.ThreadingUnixStreamServer(self.path, _Host)
        self._server.daemon_threads, self._server.bus = True, self
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def environment(self):
        """For a process, and its children, whose pyusb must see this bus and which may open no network socket."""
        here = Path(__file__).parent
        paths = filter(None, [str(here / "site"), str(here.parents[1]), os.environ.get("PYTHONPATH")])
        return os.environ | {"PYTHONPATH": os.pathsep.join(paths), "EMULATED_USB_BUS": self.path}

    def network_attempts(self):
        log = Path(f"{self.path}.network")
        return log.read_text().splitlines() if log.exists() else []

    def plug(self, firmware, permitted=True):
        """A unit gets a new address each time, and starts from power-up."""
        firmware.power_up()
        plug = Plug(firmware, next(self._addresses), permitted)
        self.plugs[plug.address] = plug
        return plug

    def unplug(self, plug):
        with plug.firmware.changed:
            del self.plugs[plug.address]
            plug.firmware.changed.notify_all()

    def close(self):
        for plug in list(self.plugs.values()):
            self.unplug(plug)
        self._server.shutdown()
        self._server.server_close()
        shutil.rmtree(self._folder)


class _Host(socketserver.StreamRequestHandler):
    """One process's connection. Each line is a call in JSON, and so is its answer."""

    def handle(self):
        self.plugs = self.server.bus.plugs
        with suppress(ConnectionError):
            for line in self.rfile:
                if (answer := self._call(*json.loads(line))) is not HANG:
                    self.wfile.write(json.dumps(answer).encode() + b"\n")
        for plug in list(self.plugs.values()):  # as the kernel does when a process dies
            self.do_release(plug)

    def _call(self, name, address=None, *args):
        if name == "list":
            units = [(plug.address, plug.firmware) for plug in list(self.plugs.values())]
            return 0, [(at, unit.vendor, unit.product, list(unit.endpoints.items())) for at, unit in units]
        if not (plug := self.plugs.get(address)):
            return errno.ENODEV, None
        with plug.firmware.changed:
            return getattr(self, f"do_{name}")(plug, *args) or (0, None)

    def do_open(self, plug):
        return None if plug.permitted else (errno.EACCES, None)

    def do_configure(self, plug):
        return (errno.EBUSY, None) if plug.claimed_by else None

    def do_claim(self, plug):
        if plug.claimed_by not in (None, self):
            return errno.EBUSY, None
        plug.claimed_by = self
        return None

    def do_release(self, plug):
        if plug.claimed_by is self:
            plug.claimed_by = None

    def do_reset(self, plug):
        plug.resets += 1  # replies stay queued, as users have found

    def do_write(self, plug, data):
        plug.firmware.hear(bytes.fromhex(data))

    def do_read(self, plug, endpoint, size, timeout_ms):
        """Takes at most one message, and leaves what does not fit."""
        outbox = plug.firmware.outbox[endpoint]
        deadline_s = time.monotonic() + timeout_ms / 1000
        while (ready_s := outbox[0][0] if outbox else float("inf")) > (now_s := time.monotonic()):
            if now_s >= deadline_s:
                return errno.ETIMEDOUT, None
            plug.firmware.changed.wait(min(ready_s, deadline_s) - now_s)
            if plug.address not in self.plugs:
                return errno.ENODEV, None
        _, data = outbox.popleft()
        if data is HANG:
            return HANG
        if data is OVERFLOW:
            return errno.EOVERFLOW, None
        if data[size:]:
            outbox.appendleft((0.0, data[size:]))
        return 0, data[:size].hex()

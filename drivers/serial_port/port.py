"""A serial port whose every wait is bounded."""

import errno
import os
import select
import time
from contextlib import suppress
from pathlib import Path

import serial

from ...core.errors import UserError
from ..protocol import Unavailable, Unusable

_BITS_PER_BYTE = 10  # with the start and stop bits
_ADAPTER_LATENCY_S = 0.03  # USB adapters hold bytes back for up to 16 ms
_MOST_BYTES = 1 << 16
_MOST_DISCARDED_BYTES = 1 << 20  # more than the kernel holds for a port


class Port:
    def __init__(self, path: Path, baud: int) -> None:
        self.path = path
        try:
            self._serial = serial.Serial(str(path), baud, timeout=0, write_timeout=2, exclusive=True)
        except serial.SerialException as error:
            raise _explain(path, error) from error

    @property
    def baud(self) -> int:
        return int(self._serial.baudrate)

    @baud.setter
    def baud(self, baud: int) -> None:
        self._serial.baudrate = baud

    def transfer_s(self, size: int) -> float:
        return _BITS_PER_BYTE * size / self.baud

    def send(self, data: bytes) -> None:
        self._serial.write(data)

    def receive(self, wanted: int, wait_s: float) -> bytes:
        """Up to `wanted` bytes as soon as there are any. Empty if none came in time."""
        # Not pyserial's time-out: each change of it reprograms the port, which makes some adapters drop bytes.
        select.select([self._serial], [], [], max(wait_s, 0))
        try:
            return bytes(self._serial.read(wanted))
        except serial.SerialException as error:
            if os.isatty(self._serial.fileno()):  # an unplugged port is no longer a terminal
                raise Unavailable("busy", f"The port {self.path} is busy: another program is reading it.") from error
            raise Unavailable("absent", f"The port {self.path} is absent: it was unplugged or lost power.") from error

    def receive_all(self, size: int, gap_s: float) -> bytes:
        """`size` bytes, or fewer if the line falls silent for `gap_s`."""
        data = b""
        while len(data) < size and (more := self.receive(min(size - len(data), _MOST_BYTES), gap_s)):
            data += more
        return data

    def discard_input(self) -> bytes:
        """Take whatever is waiting."""
        return self.receive_all(_MOST_DISCARDED_BYTES, 0)

    def drain(self, longest_s: float, quiet_s: float = 0.0) -> bytes:
        """Whatever arrives until the line is quiet."""
        deadline_s = time.monotonic() + longest_s
        data = b""
        while more := self.receive(_MOST_BYTES, quiet_s + _ADAPTER_LATENCY_S + self.transfer_s(2)):
            data = (data + more)[-_MOST_BYTES:]
            if time.monotonic() > deadline_s:
                raise UserError(f"The device on {self.path} never stops sending. Check the URI's protocol and baud.")
        return data

    def close(self) -> None:
        with suppress(OSError):
            self._serial.close()


def refusal_of_access(path: Path) -> Unavailable:
    return Unavailable(
        "no_permission",
        f"No permission to open {path}. Join the group that udev gives the port (`sudo usermod -aG dialout $USER` "
        "on Debian), and log in again.",
    )


def _explain(path: Path, error: OSError) -> UserError:
    if error.errno in (errno.EACCES, errno.EPERM):
        return refusal_of_access(path)
    if error.errno in (errno.EBUSY, errno.EAGAIN):
        return Unavailable("busy", f"The port {path} is busy. Stop the other program that has it open.")
    if error.errno in (errno.ENOENT, errno.ENODEV, errno.ENXIO, errno.EIO):
        return Unavailable("absent", f"The port {path} is absent ({os.strerror(error.errno)}). Plug it in again.")
    kind = UserError if path.is_char_device() or not path.exists() else Unusable
    return kind(f"{path} cannot be used as a serial port ({error}). See `optaxon devices`.")

"""A USB serial adapter on a pseudo-terminal, with the names that the kernel and udev would give it."""

import os
import select
import termios
import threading
import time
import tty
from contextlib import suppress

from .firmware import HANG, REPLIES


class SerialCable:
    """`dev` stands for /dev. Bytes sent at the wrong baud rate are lost. If `paced`, replies take their true time."""

    def __init__(self, firmware, dev, paced=False, adapter="usb-FTDI_FT232R_USB_UART_A50285BI-if00-port0"):
        self.firmware, self._dev, self._paced = firmware, dev, paced
        self.by_id = dev / "serial" / "by-id" / adapter
        self.by_id.parent.mkdir(parents=True, exist_ok=True)
        self.spoil_command = None  # a function of the bytes that the host wrote
        self._thread = None

    def plug(self, name="ttyUSB0"):
        self._master, slave = os.openpty()
        tty.setraw(slave)
        self.path = self._dev / name
        terminal = os.ttyname(slave)
        os.close(slave)
        os.set_blocking(self._master, False)
        self.firmware.power_up()
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()
        self.by_id.symlink_to(f"../../{name}")
        self.path.symlink_to(terminal)
        return self

    def unplug(self):
        if self._thread:
            self.path.unlink()
            self.by_id.unlink()
            self._unplugged.set()
            self._thread.join()
            self._thread = None
            os.close(self._master)

    def _carry(self):
        poll = select.poll()
        poll.register(self._master, select.POLLIN)
        was_open = False
        while not self._unplugged.is_set():
            events = sum(event for _, event in poll.poll(3))
            is_open = not events & select.POLLHUP
            with self.firmware.changed, suppress(OSError):
                if is_open and not was_open:
                    self.firmware.port_opened()
                if events & select.POLLIN:
                    self._hear(os.read(self._master, 4096))
                if is_open:
                    self.firmware.tick()
                    self._speak()
            was_open = is_open
            if not is_open:
                self._unplugged.wait(0.005)

    def _hear(self, data):
        if termios.tcgetattr(self._master)[4] == getattr(termios, f"B{self.firmware.baud}"):
            self.firmware.hear(self.spoil_command(data) if self.spoil_command else data)

    def _speak(self):
        outbox = self.firmware.outbox[REPLIES]
        while outbox and outbox[0][0] <= time.monotonic():
            data = outbox[0][1]
            sent = 0 if data is HANG else os.write(self._master, data[:64] if self._paced else data)
            outbox.popleft()
            if data is not HANG and data[sent:]:
                pause_s = 10 * sent / self.firmware.baud if self._paced else 0
                outbox.appendleft((time.monotonic() + pause_s, data[sent:]))

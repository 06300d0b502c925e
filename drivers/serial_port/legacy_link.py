"""The one-letter RS-232 commands of the USB2000+, Flame and USB4000, sent so that none can become a write.

A bare `x` overwrites the unit's calibration, and any byte becomes a command if the one before it is lost. So no
argument ever holds that byte, and `?x` is sent only when the unit has just shown that it is waiting for a command.
"""

import struct
import time

from ..ocean.slots import SLOT_CHARACTERS, slot_text
from ..ocean.unit import Garbled, Refused
from ..protocol import InstrumentFault
from .baud import LONGEST_FRAME_BYTES
from .port import Port

ACK, NAK = b"\x06", b"\x15"
WRITE_CALIBRATION = b"x"
BAUD_CODES = {2400: 0, 4800: 1, 9600: 2, 19200: 3, 38400: 4, 115200: 6}
NOISY_LINE = "Stop any other program that uses the port. If there is none, use a lower baud or a shorter cable."
_REPLY_WAIT_S = 0.5
_BAUD_CHANGE_S = 0.1
_PROBES = 3


class LegacyLink:
    def __init__(self, port: Port) -> None:
        self._port = port

    def answers(self) -> bool:
        """A space is no command, so an idle unit refuses it. In ASCII mode it also echoes and prompts."""
        self._port.send(b" ")
        return NAK in self._port.receive(1, _REPLY_WAIT_S) + self._drain()

    def use_binary_mode(self) -> None:
        self._port.send(b"bB")
        if ACK not in self._port.receive(1, _REPLY_WAIT_S) + self._drain():
            raise InstrumentFault("The unit did not enter binary mode. Switch it off and on.")

    def switch_baud(self, baud: int) -> None:
        self.use_binary_mode()
        self.tell("baud", b"K", BAUD_CODES[baud])
        time.sleep(_BAUD_CHANGE_S)
        self._port.baud = baud
        self._port.send(b"K" + struct.pack(">H", BAUD_CODES[baud]))  # it keeps the old rate unless this comes next

    def prove_idle(self) -> None:
        """Leave the unit waiting for a command, with nothing on the line."""
        for _ in range(_PROBES):
            self._port.discard_input()
            self._port.send(b" ")
            if not (reply := self._port.receive(2, _REPLY_WAIT_S)):
                raise TimeoutError("The unit did not answer in time.")
            if reply == NAK:
                return
            self._drain()
        raise InstrumentFault(f"The line is too noisy to command the unit. {NOISY_LINE}")

    def tell(self, what: str, letter: bytes, value: int, layout: str = ">H") -> None:
        command = letter + struct.pack(layout, value)
        if WRITE_CALIBRATION in command:
            raise Refused(f"the {what} (it cannot be sent safely)")
        self.prove_idle()
        self._port.send(command)
        if (reply := self._port.receive(1, _REPLY_WAIT_S)) == NAK:
            raise Refused(f"the {what}")
        if reply != ACK:
            raise Garbled(f"The unit did not acknowledge the {what}.")

    def read_slot(self, slot: int) -> str:
        self.prove_idle()
        self._port.send(b"?x" + struct.pack(">H", slot))
        if not (reply := self._port.receive(SLOT_CHARACTERS, _REPLY_WAIT_S)):
            raise TimeoutError("The unit did not answer in time.")
        return slot_text((reply + self._drain()).removeprefix(ACK))  # how the text ends is not documented

    def _drain(self) -> bytes:
        return self._port.drain(1 + self._port.transfer_s(2 * LONGEST_FRAME_BYTES))

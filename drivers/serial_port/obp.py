"""An STS or QE Pro on RS-232."""

import struct
import time
from typing import Literal

from ..ocean.obp import OVERHEAD_BYTES, ObpChannel, ObpMessage
from ..ocean.obp_unit import METADATA_BYTES, Command, ObpUnit
from ..ocean.session import OceanOptions
from ..ocean.slots import slot_text
from ..ocean.unit import PROBE_WAIT_S, DetectorFacts, Garbled, Refused, UnitSpectrum
from .baud import POWER_UP_BAUD, BaudOption, reach_baud
from .port import Port

_DETECTORS = {
    "STS": DetectorFacts(1024, 16383, (10, 85_000_000)),
    "QEPRO": DetectorFacts(1044, 2**18 - 1, (8000, 1_600_000_000)),
}
_SPECTRUM_BYTES = {"STS": 2 * 1024, "QEPRO": METADATA_BYTES + 4 * 1044}
_BAUD_CHANGE_S = 1.0


class ObpOptions(OceanOptions):
    protocol: Literal["obp"]
    baud: BaudOption = POWER_UP_BAUD


class SerialObpUnit(ObpUnit):
    def __init__(self, port: Port, options: ObpOptions) -> None:
        # With no checksum, one flipped bit would turn reading a coefficient into writing it.
        super().__init__(ObpChannel(port, md5=True))
        self._port = port
        reach_baud(port, options.baud, self._answers, self._switch_baud)
        self.model = "QEPRO" if self._has_buffer() else "STS"
        self.detector = _DETECTORS[self.model]
        self.transfer_s = port.transfer_s(_SPECTRUM_BYTES[self.model] + 6 * OVERHEAD_BYTES)

    def spectrum(self, wait_s: float) -> UnitSpectrum:
        self._port.discard_input()
        return super().spectrum(wait_s)

    def _answers(self) -> bool:
        wait_s = PROBE_WAIT_S + self._port.transfer_s(2 * OVERHEAD_BYTES)
        try:
            self.serial = slot_text(self.ask(Command.SERIAL, wait_s=wait_s))
        except (TimeoutError, Garbled):
            return False
        return True

    def _switch_baud(self, baud: int) -> None:
        # No acknowledgement is asked for, since it might come at either rate.
        self._channel.post(ObpMessage(Command.SET_BAUD, struct.pack("<I", baud)))
        time.sleep(_BAUD_CHANGE_S)
        self._port.baud = baud

    def _has_buffer(self) -> bool:
        try:
            self.ask(Command.BUFFERED_COUNT)
        except Refused:
            return False
        return True

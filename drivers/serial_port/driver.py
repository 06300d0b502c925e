"""`serial:PATH?protocol=obp|ocean|text`."""

import os
from collections.abc import Mapping
from pathlib import Path

from ...core.errors import UserError
from ...core.instrument import Instrument
from ..ocean.session import OceanSession
from ..protocol import InstrumentFault, Listing, Unavailable
from ..registry import parse_options
from ..wired import Session, WiredDriver
from .legacy import LegacyOptions, SerialLegacyUnit
from .obp import ObpOptions, SerialObpUnit
from .other_readers import other_readers
from .paths import find_port, lasting_link, remember_port
from .port import Port, refusal_of_access
from .text import TextSession
from .text_format import TextOptions

_PROTOCOLS = "?protocol=obp (STS, QE Pro), ?protocol=ocean (USB2000+, Flame, USB4000) or ?protocol=text (a board)"


class SerialSpectrometer(WiredDriver):
    def __init__(self, address: str, options: Mapping[str, str]) -> None:
        super().__init__()
        if not address:
            raise UserError("The device URI names no port. Write it as serial:/dev/ttyUSB0?protocol=obp.")
        self._address = address
        self._path = Path(address)  # until the port is found
        self._options = _parse(options)

    def open(self) -> Instrument:
        port = Port(find_port(self._address), self._options.baud)
        self._at_close.callback(port.close)
        self._path = port.path
        instrument = self._begin(lambda: _start_session(port, self._options))
        remember_port(self._address, port.path)
        return instrument

    def _explain(self, error: Exception) -> Exception:
        """Merely holding a port open does no harm, so another program is named only once something has failed."""
        if not isinstance(error, OSError | Unavailable) or not (readers := other_readers(self._path)):
            return error
        message = f"The port is also open in {', '.join(readers)}, and a second reader takes bytes. Stop it. {error}"
        return Unavailable(error.cause, message) if isinstance(error, Unavailable) else InstrumentFault(message)

    @staticmethod
    def discover() -> list[Listing]:
        """Ports are not opened: that restarts boards, and they may belong to anything."""
        from serial.tools.list_ports import comports

        return [_listing(Path(port.device), port.product or "Serial port") for port in sorted(comports())]


def _parse(options: Mapping[str, str]) -> ObpOptions | LegacyOptions | TextOptions:
    match options.get("protocol"):
        case "obp":
            return parse_options(ObpOptions, options)
        case "ocean":
            return parse_options(LegacyOptions, options)
        case "text":
            return parse_options(TextOptions, options)
    raise UserError(f"The device URI names no known protocol. End it with {_PROTOCOLS}.")


def _start_session(port: Port, options: ObpOptions | LegacyOptions | TextOptions) -> Session:
    if isinstance(options, TextOptions):
        return TextSession(port, options)
    unit = SerialObpUnit(port, options) if isinstance(options, ObpOptions) else SerialLegacyUnit(port, options)
    return OceanSession(unit, options)


def _listing(path: Path, product: str) -> Listing:
    problem = None if os.access(path, os.R_OK | os.W_OK) else str(refusal_of_access(path))
    return Listing(f"serial:{lasting_link(path) or path}", f"{product}. Add ?protocol=obp, ocean or text", problem)

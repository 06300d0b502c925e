"""The emulators' firmware as USB devices, with the descriptors from which a kernel chooses their drivers."""

import struct
from typing import NamedTuple

from support.emulators import legacy_usb, text
from support.emulators.firmware import REPLIES

_BULK, _INTERRUPT = 2, 3
_GET_STATUS, _GET_DESCRIPTOR, _SET_CONTROL_LINES = 0, 6, 0x22


class Endpoint(NamedTuple):
    address: int
    packet_bytes: int
    kind: int = _BULK
    interval: int = 0


class Interface(NamedTuple):
    kind: tuple[int, int, int]  # class, subclass and protocol
    endpoints: list[Endpoint]
    class_descriptors: bytes = b""


class Device:
    def control(self, request_type, request, value):
        """The answer to a control request, or None to refuse it."""
        if not request_type & 0x80:
            return b""
        if request == _GET_DESCRIPTOR:
            return self._descriptor(*divmod(value, 256))
        return b"\0\0" if request == _GET_STATUS else None

    def _descriptor(self, kind, index):
        if kind == 1:
            identity = (self.device_class, 0, 0, 64, self.vendor, self.product, 0x100)
            return _framed(1, struct.pack("<H4B3H4B", 0x200, *identity, 1, 2, 3, 1))
        if kind == 2:
            body = b""
            for number, interface in enumerate(self.interfaces):
                body += _framed(4, bytes([number, 0, len(interface.endpoints), *interface.kind, 0]))
                body += interface.class_descriptors
                for each in interface.endpoints:
                    body += _framed(5, struct.pack("<BBHB", each.address, each.kind, each.packet_bytes, each.interval))
            return _framed(2, struct.pack("<H5B", 9 + len(body), len(self.interfaces), 1, 0, 0x80, 250)) + body
        if kind == 3 and index <= len(self.names):
            return _framed(3, self.names[index - 1].encode("utf-16-le") if index else b"\x09\x04")
        return None


def _framed(kind, body):
    return bytes([len(body) + 2, kind]) + body


class FlameS(Device):
    device_class, names = 0xFF, ("Ocean Optics", "USB2000+", "0")

    def __init__(self):
        self.firmware = legacy_usb.flame_s()
        self.vendor, self.product = self.firmware.vendor, self.firmware.product
        self.interfaces = [Interface((0xFF, 0, 0), [Endpoint(*each) for each in self.firmware.endpoints.items()])]


class ArduinoBoard(Device):
    """A CDC ACM serial port, with a sketch that restarts when the port is opened."""

    device_class, vendor, product, names = 2, 0x2341, 0x0043, ("Arduino", "Uno", "7")
    port = "/dev/serial/by-id/usb-Arduino_Uno_7-if00"
    uri = f"serial:{port}?{text.URI_OPTIONS}&model=microspec&lamp_command=LAMP {{on}}"

    def __init__(self):
        self.firmware = text.CommandBoard()
        header, abilities, union = b"\x00\x10\x01", b"\x02\x02", b"\x06\x00\x01"
        functions = b"".join(_framed(0x24, each) for each in (header, abilities, union))
        self.interfaces = [
            Interface((2, 2, 1), [Endpoint(0x83, 8, _INTERRUPT, 11)], functions),
            Interface((10, 0, 0), [Endpoint(0x02, 512), Endpoint(REPLIES, 512)]),
        ]

    def control(self, request_type, request, value):
        if request == _SET_CONTROL_LINES and value & 1:
            self.firmware.port_opened()
        return super().control(request_type, request, value)

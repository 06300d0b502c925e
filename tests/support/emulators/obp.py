"""Units that speak the Ocean Binary Protocol, on USB or RS-232: the STS and QE Pro, and stand-ins for the others."""

import hashlib
import struct
import time
from collections import deque

from . import real_detectors
from .detector import Detector
from .firmware import Firmware

START, FOOTER = bytes.fromhex("c1c0"), bytes.fromhex("c5c4c3c2")
RESPONSE, ACK, ACK_WANTED, NACK = 1, 2, 4, 8
UNKNOWN_TYPE, BAD_CHECKSUM, INVALID_VALUE, NOT_READY, UNKNOWN_CHECKSUM, DEFERRED = 2, 3, 6, 7, 8, 255
CALIBRATION_WRITES = (0x00180111, 0x00181111)
AVERAGING, BOXCAR = 0x00120010, 0x00121010


class NackError(Exception):
    pass


class ObpFirmware(Firmware):
    vendor = 0x2457
    version = 0x1100
    knows_md5 = echoes_tags = True
    defers = False  # says "reply deferred" before each spectrum

    def __init__(self, product, detector, serial, **quirks):
        super().__init__(detector, serial)
        self.product = product
        self.endpoints = {0x01: 64, 0x81: 64}
        self.modes = {}  # message type: value
        self.ignored = set()  # message types that get no reply at all
        vars(self).update(quirks)
        self.handlers = {
            0x00000100: lambda data: self.serial.encode().ljust(16, b"\0"),
            0x00000101: lambda data: b"\x10",
            0x00000810: self._set_baud,
            0x00101000: self.send_spectrum,
            0x00101100: self.send_spectrum,
            0x00110010: self._set_exposure,
            0x00110110: self.mode(0x00110110),
            0x00110410: lambda data: setattr(self.detector, "lamp_on", bool(data[0])),
            0x00180100: lambda data: bytes([len(self.detector.coefficients)]),
            0x00180101: lambda data: struct.pack("<f", self.detector.coefficients[data[0]]),
            0x00181100: lambda data: bytes([len(self.detector.nonlinearity)]),
            0x00181101: lambda data: struct.pack("<f", self.detector.nonlinearity[data[0]]),
        }
        self._request = (0, 0, False)

    def mode(self, kind):
        return lambda data: self.modes.update({kind: int.from_bytes(data, "little")})

    def power_up(self):
        super().power_up()
        self.baud, self.modes = 9600, {}

    def expose(self):
        """Averaging makes a frame later. Its counts are left as those of one scan."""
        exposure = super().expose()
        exposure.ended_s += (self.modes.get(AVERAGING, 1) - 1) * exposure.ms / 1000
        return exposure

    def obey(self, data):
        if len(data) < 64:
            return 0
        if not data.startswith(START):
            return 1
        flags, _, kind, tag = struct.unpack_from("<HHII", data, 4)
        if kind in self.ignored:
            return 64
        self._request = (kind, tag * self.echoes_tags, data[22] == 1 and self.knows_md5)
        try:
            answer = self._handle(kind, data[:64])
        except NackError as nack:
            self.reply(self.frame(flags=RESPONSE | NACK, error=nack.args[0]))
        else:
            if answer is not None or flags & ACK_WANTED:
                self.reply(self.frame(answer or b"", RESPONSE | (ACK if flags & ACK_WANTED else 0)))
        return 64

    def frame(self, data=b"", flags=RESPONSE, error=0):
        """A reply to the request in hand."""
        kind, tag, md5 = self._request
        immediate, payload = (b"", data) if len(data) > 16 else (data, b"")
        body = START + struct.pack("<HHHII", self.version, flags, error, kind, tag) + bytes(6)
        body += bytes([md5, len(immediate)]) + immediate.ljust(16, b"\0") + struct.pack("<I", len(payload) + 20)
        return body + payload + (hashlib.md5(body + payload).digest() if md5 else bytes(16)) + FOOTER

    def send_spectrum(self, data=b"", metadata=b""):
        if self.defers:
            self.reply(self.frame(error=DEFERRED))
        self.send_frame(self.expose(), lambda counts: self.frame(metadata + counts.astype("<u2").tobytes()))

    def _handle(self, kind, request):
        if request[22] and not self.knows_md5:
            raise NackError(UNKNOWN_CHECKSUM)
        if request[22] and hashlib.md5(request[:44]).digest() != request[44:60]:
            raise NackError(BAD_CHECKSUM)
        self.calibration_writes += kind in CALIBRATION_WRITES
        if kind not in self.handlers:
            raise NackError(UNKNOWN_TYPE)
        return self.handlers[kind](request[24 : 24 + request[23]])

    def _set_baud(self, data):
        self.baud = int.from_bytes(data, "little")

    def _set_exposure(self, data, unit_us=1):
        if not self.set_exposure(int.from_bytes(data, "little") * unit_us / 1000):
            raise NackError(INVALID_VALUE)


class Sts(ObpFirmware):
    def __init__(self, serial="S07890", **quirks):
        super().__init__(0x4000, Detector(1024, (0, 1024), 16383, first_nm=650), serial, **quirks)
        self.handlers |= {kind: self.mode(kind) for kind in (0x00110290, AVERAGING, BOXCAR)}
        self.handlers[0x00110610] = lambda data: setattr(self.detector, "shutter_open", bool(data[0]))


class Cooled(ObpFirmware):
    def __init__(self, *args, **quirks):
        super().__init__(*args, **quirks)
        self.cooler_on, self.set_point_c = True, -10.0
        self.handlers |= {
            0x00420004: lambda data: struct.pack("<f", self.set_point_c if self.cooler_on else 24),
            0x00420010: lambda data: setattr(self, "cooler_on", bool(data[0])),
            0x00420011: self._set_point,
        }

    def _set_point(self, data):
        if (celsius := struct.unpack("<f", data)[0]) < -30:
            raise NackError(INVALID_VALUE)
        self.set_point_c = celsius


class QePro(Cooled):
    """Exposes without pause from power-up, whether or not anyone reads, and serves its oldest frame."""

    def __init__(self, serial="QEP00321", **quirks):
        super().__init__(0x4004, real_detectors.qe_pro(), serial, **quirks)
        self.buffer = deque(maxlen=200)
        self._under_way = None
        del self.handlers[0x00101000], self.handlers[0x00101100]
        self.handlers |= {
            0x00100000: lambda data: setattr(self, "_under_way", None),
            0x00100830: lambda data: self.buffer.clear(),
            0x00100900: lambda data: struct.pack("<I", len(self.buffer)),
            0x00100902: lambda data: setattr(self, "_under_way", self.detector.expose()),
            0x00100928: self.send_spectrum,
        }

    def power_up(self):
        super().power_up()
        self.buffer.clear()
        self.detector.exposure_ms = 100.0
        self._under_way = self.detector.expose()

    def obey(self, data):
        while self._under_way and self._under_way.ended_s <= time.monotonic():
            self._finish_exposure()
        return super().obey(data)

    def send_spectrum(self, data=b""):
        if not self.buffer:
            if not self._under_way:
                raise NackError(NOT_READY)
            self._finish_exposure()
        exposure = self.buffer.popleft()
        metadata = struct.pack("<IQI16x", exposure.number, round(exposure.ended_s * 1e6), round(exposure.ms * 1000))
        self.send_frame(exposure, lambda counts: self.frame(metadata + counts.astype("<u4").tobytes()))

    def _finish_exposure(self):
        self.buffer.append(self._under_way)
        self._under_way = self.detector.expose(self._under_way.ended_s)


class SecondGeneration(ObpFirmware):
    """The ST, SR and HR2 to HR6: the same frames, with other message types."""

    vendor, version = 0x0999, 0x2000

    def __init__(self, *args, exposure_unit_us=1):
        super().__init__(*args, endpoints={0x01: 512, 0x81: 512})
        self.handlers = {
            0x00000100: lambda data: self.serial.encode(),
            0x00000C01: lambda data: self._set_exposure(data, exposure_unit_us),
            0x00000D01: self.mode(0x00000D01),
            0x00001100: lambda data: struct.pack("<5f", 3, *self.detector.coefficients),
            0x00001200: lambda data: struct.pack("<3f", 1, *self.detector.nonlinearity),
            0x00001C00: lambda data: self.send_spectrum(metadata=bytes(32)),
        }


# Class, product id, pixels, lit pixels, ceiling and quirks. These follow seabreeze's source, not the data sheets.
OTHER_MODELS = {
    "SPARK": (ObpFirmware, 0x4200, 1024, (0, 1024), 16383, {}),
    "HDX": (ObpFirmware, 0x2003, 2068, (0, 2068), 65535, {}),
    "VENTANA": (Cooled, 0x5000, 1024, (0, 1024), 65535, {}),
    "ST": (SecondGeneration, 0x1000, 1516, (0, 1503), 16383, {"exposure_unit_us": 10}),
    "SR2": (SecondGeneration, 0x1001, 2110, (24, 2110), 65535, {}),
    "SR4": (SecondGeneration, 0x1002, 3648, (0, 3648), 65535, {}),
    "HR2": (SecondGeneration, 0x1003, 2110, (0, 2110), 65535, {}),
    "HR4": (SecondGeneration, 0x1004, 3648, (0, 3648), 65535, {}),
    "SR6": (SecondGeneration, 0x1005, 2048, (0, 2048), 65535, {}),
    "HR6": (SecondGeneration, 0x1006, 2048, (0, 2048), 65535, {}),
}


def other_model(name):
    kind, product, pixels, lit_pixels, ceiling, quirks = OTHER_MODELS[name]
    unit = kind(product, Detector(pixels, lit_pixels, ceiling), f"{name}001", **quirks)
    if name == "VENTANA":
        unit.endpoints, unit.replies = {0x01: 64, 0x82: 64}, 0x82
    if name in ("SPARK", "HDX"):
        unit.handlers |= {kind: unit.mode(kind) for kind in (AVERAGING, BOXCAR)}
    return unit


def uncooled_ventana():
    unit = other_model("VENTANA")
    unit.handlers = {kind: handler for kind, handler in unit.handlers.items() if kind >> 16 != 0x42}
    return unit

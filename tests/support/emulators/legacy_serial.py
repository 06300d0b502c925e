"""A USB2000+ or USB4000 on RS-232, in binary mode."""

import struct

from . import real_detectors
from .detector import Detector
from .firmware import SlotFirmware

ACK, NAK = b"\x06", b"\x15"
COMMAND_BYTES = {"b": 2, "i": 5, "?": 4} | dict.fromkeys("ABGIJKMPTkx", 3)
BAUDS = {0: 2400, 1: 4800, 2: 9600, 3: 19200, 4: 38400, 6: 115200}


class LegacySerial(SlotFirmware):
    # The vendor's documents leave these open, so the driver must take either.
    slot_ending = b"\0"
    checksum_last = False
    has_checksum = True
    microsecond_header = False

    def __init__(self, detector, serial, **quirks):
        super().__init__(detector, serial)
        vars(self).update(quirks)
        self.modes = {}  # letter: value
        self._old_baud = None

    def power_up(self):
        super().power_up()
        self.baud, self.modes = 9600, {}

    def obey(self, data):
        letter = chr(data[0])
        size = COMMAND_BYTES.get(letter, 1)
        self.calibration_writes += letter == "x"
        if len(data) < size:
            return 0
        if self._old_baud and letter != "K":
            self.baud, self._old_baud = self._old_baud, None
        elif letter == "S":
            exposure = self.expose()
            self.send_frame(exposure, lambda counts: self._encode(counts, exposure.ms))
        elif data.startswith(b"?x"):
            self.reply(ACK + self.slot(data[3]) + self.slot_ending)
        else:
            self.reply(ACK if size > 1 and self._set(letter, int.from_bytes(data[1:size])) else NAK)
        return size

    def _set(self, letter, value):
        if letter in "Ii":
            return self.set_exposure(value if letter == "I" else value / 1000)
        if letter == "J":
            self.detector.lamp_on = bool(value)
        if letter == "K":  # the first goes to the new rate on trial, and the second confirms it
            self._old_baud = None if self._old_baud else self.baud
            self.baud = BAUDS[value]
        if letter == "k" and not self.has_checksum:
            return False
        self.modes[letter] = value
        return True

    def _encode(self, counts, ms):
        scans = self.modes.get("A", 1)
        wide = scans > 1
        if self.microsecond_header:
            header = struct.pack(">HHHIH", wide, 0, scans, round(ms * 1000), 0)
        else:
            header = struct.pack(">6H", wide, scans, int(ms), 0, 0, 0)
        checksum = struct.pack(">H", counts.sum() % 65536) if self.modes.get("k") else b""
        ending = b"\xff\xfd" + checksum if self.checksum_last else checksum + b"\xff\xfd"
        return b"\x02\xff\xff" + header + (counts * scans).astype(">u4" if wide else ">u2").tobytes() + ending


def usb2000_plus(**quirks):
    return LegacySerial(real_detectors.flame_s(65535), "USB2+H0432", **quirks)


def flame_nir():
    return LegacySerial(real_detectors.flame_nir(), "FLMN01357")


def usb4000():
    detector = Detector(3840, (21, 3669), 65535)
    return LegacySerial(detector, "USB4C0876", microsecond_header=True, checksum_last=True, slot_ending=b"\r\n")

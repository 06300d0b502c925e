"""Units with Ocean's older USB commands: the Flame-S and USB4000, and plainer stand-ins for the other models."""

import struct

import numpy as np

from . import real_detectors
from .detector import Detector
from .firmware import HANG, OVERFLOW, SlotFirmware

SPECTRA, FIRST_PIXELS = 0x82, 0x86


class LegacyUsb(SlotFirmware):
    vendor = 0x2457
    commands = 0x01
    exposure_unit_ms = 0.001
    inverted_bits = 0
    interleaved = False  # 64 low bytes, then their 64 high bytes
    split = False  # the first 2048 bytes go to another endpoint
    sync = b"\x69"
    saturation_level = 0
    full_speed = False  # 12 Mbit/s, as behind an isolator: small packets, and the whole frame on one endpoint
    fpga_version = b"\x04\x00\x30"
    status_lags = False  # it gives the exposure in force, and not the one last set
    fails_first_reads = False  # after each initialisation, one with a USB error and one by being short
    hung = False  # until it loses power

    def __init__(self, product, detector, serial, **quirks):
        super().__init__(detector, serial)
        self.product = product
        vars(self).update(quirks)
        self.cooler_on, self.set_point_c = False, 0.0
        self._overflow_next = False

    @property
    def endpoints(self):
        spectra = {SPECTRA: 64} if self.full_speed else {SPECTRA: 512, FIRST_PIXELS: 512}
        return {self.commands: 64, self.replies: 64} | spectra

    def power_up(self):
        super().power_up()
        self.hung = False

    def obey(self, data):
        code, value = data[0], int.from_bytes(data[1:], "little")
        if self.hung:
            return len(data)
        if code == 0x01:
            self._initialise()
        elif code == 0x02:
            self.set_exposure(round(value * self.exposure_unit_ms, 3))
        elif code == 0x03:
            self.detector.lamp_on = bool(value)
        elif code in (0x06, 0x07):
            self.calibration_writes += 1
        elif code == 0x09:
            self.send_spectrum()
        elif code == 0x71:
            self.cooler_on = bool(value)
        elif code == 0x73:
            self.set_point_c = struct.unpack("<h", data[1:])[0] / 10
        elif code != 0x0A:
            self.reply(self._answer(code, value))
        return len(data)

    def send_spectrum(self):
        if self._overflow_next:
            self._overflow_next = False
            self.reply(OVERFLOW, SPECTRA)
            self.inject("short")
            return
        exposure, split = self.expose(), self.split and not self.full_speed
        for message in self.messages_for(exposure, self._encode):
            if split and message is not HANG:
                self.reply(message[:2048], FIRST_PIXELS, exposure.ended_s)
                message = message[2048:]
            if message:
                self.reply(message, FIRST_PIXELS if split and message is HANG else SPECTRA, exposure.ended_s)

    def _initialise(self):
        self.detector.power_up()
        self._overflow_next = self.fails_first_reads

    def _answer(self, code, value):
        if code == 0x05:
            stored = struct.pack("<4xH", self.saturation_level) if value == 17 else self.slot(value)
            return bytes([code, value]) + stored.ljust(15, b"\0")
        exposure_ms = self.detector.next_ms if self.status_lags else self.detector.exposure_ms
        return {
            0x6B: self.fpga_version,
            0x72: struct.pack("<h", round(10 * (self.set_point_c if self.cooler_on else 24))),
            0xFE: struct.pack(
                "<HI8xBx", self.detector.pixels, round(exposure_ms * 1000), 0 if self.full_speed else 0x80
            ),
        }[code]

    def _encode(self, counts):
        data = (counts ^ self.inverted_bits).astype("<u2").view(np.uint8)
        if self.interleaved:
            data = data.reshape(-1, 64, 2).transpose(0, 2, 1)
        return data.tobytes() + self.sync


def flame_s(serial="FLMS01234", **quirks):
    detector = real_detectors.flame_s(62000)
    return LegacyUsb(0x101E, detector, serial, saturation_level=62000, scale=65535 / 62000, **quirks)


def flame_nir(serial="FLMN01357"):
    """The kind that lists as a USB2000+."""
    return LegacyUsb(0x101E, real_detectors.flame_nir(), serial, fpga_version=b"\x04\x00\x10")


def usb4000(serial="USB4F0567", **quirks):
    return LegacyUsb(0x1022, Detector(3840, (21, 3669), 65535), serial, split=True, **quirks)


_OLDEST = {"commands": 0x02, "replies": 0x87, "exposure_unit_ms": 1, "interleaved": True}
_COOLED = {"exposure_unit_ms": 1, "inverted_bits": 0x8000}

# Product id, pixels, lit pixels, ceiling and quirks. These follow seabreeze's source, not the data sheets.
OTHER_MODELS = {
    "USB2000": (0x1002, 2048, (26, 2048), 4095, _OLDEST | {"fails_first_reads": True}),
    "HR2000": (0x100A, 2048, (26, 2048), 4095, _OLDEST),
    "USB650": (0x1014, 2048, (26, 2048), 4095, _OLDEST),
    "ADC1000USB": (0x1004, 2048, (26, 2048), 4095, _OLDEST),
    "HR4000": (0x1012, 3840, (21, 3669), 16383, {"split": True, "inverted_bits": 0x2000}),
    "HR2000PLUS": (0x1016, 2048, (26, 2048), 16383, {"inverted_bits": 0x2000}),
    "QE65000": (0x1018, 1280, (10, 1034), 65535, _COOLED | {"first_pixel": -10}),
    "NIRQUEST512": (0x1026, 512, (0, 512), 65535, _COOLED),
    "NIRQUEST256": (0x1028, 256, (0, 256), 65535, _COOLED),
    "MAYA2000PRO": (0x102A, 2304, (10, 2058), 64000, {}),
    "MAYA2000": (0x102C, 2304, (16, 2064), 65535, {}),
    "TORUS": (0x1040, 2048, (20, 2048), 65535, {}),
    "APEX": (0x1044, 2304, (10, 2058), 64000, {}),
    "MAYALSL": (0x1046, 2304, (10, 2058), 64000, {}),
    "JAZ": (0x2000, 2048, (26, 2048), 65535, {"sync": b""}),
}
_SEEN_IN_REAL_FRAMES = {"NIRQUEST256": real_detectors.nirquest256, "MAYA2000PRO": real_detectors.maya2000_pro}


def other_model(name, detector=None, **more_quirks):
    product, pixels, lit_pixels, ceiling, quirks = OTHER_MODELS[name]
    if detector is None:
        seen = _SEEN_IN_REAL_FRAMES.get(name)
        detector = seen() if seen else Detector(pixels, lit_pixels, ceiling)
    return LegacyUsb(product, detector, f"{name[:6]}001", **quirks | more_quirks)


def nirquest256_to_2500_nm():
    return other_model("NIRQUEST256", detector=real_detectors.extended_ingaas())

"""Boards that print their pixels as text, by default a C12880MA's. Opening the port restarts them, noisily."""

import itertools
import time

from .detector import Detector
from .firmware import NOISE, REPLIES, Firmware

# A real sensor's, from Helmholtz-UFZ/MiniSpecFirmware.
COEFFICIENTS = [317.5107897, 2.683434727, -8.912972570e-4, -1.001126990e-5, 1.813212164e-8, -7.003857032e-12]
URI_OPTIONS = f"protocol=text&wavelength_coefficients={','.join(map(str, COEFFICIENTS))}"
AS7265X_LETTER_ORDER_NM = [410, 435, 460, 485, 510, 535, 560, 585, 645, 705, 900, 940, 610, 680, 730, 760, 810, 860]


class TextBoard(Firmware):
    baud = 115200
    first_pixel = 1
    boot_s = 0.0  # for which it is deaf

    def __init__(self, ceiling, line, pixels=288):
        super().__init__(Detector(pixels, (0, pixels), ceiling), "")
        self.detector.coefficients = COEFFICIENTS
        self.line = line
        self.boots = 0
        self._booted_s = 0.0

    def reboot(self):
        """Ends on a line with the right number of values, which is nevertheless no frame."""
        with self.changed:
            self.power_up()
            self.boots += 1
            self._booted_s = self._busy_until_s = time.monotonic() + self.boot_s
            self.reply(NOISE + b"ets Jun  8 2016 00:22:57\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n" + NOISE)
            self.reply(b"\xff\n" + self._encode([7] * self.detector.pixels))

    port_opened = reboot

    def hear(self, data):
        if time.monotonic() >= self._booted_s:
            super().hear(data)

    def send_line(self):
        self.send_frame(self.expose(), self._encode)

    def _encode(self, counts):
        return self.line % ",".join(map(str, counts)).encode()


class StreamingBoard(TextBoard):
    """Takes no commands. Its lamp is always on."""

    takes_exposure = False

    def __init__(self, line=b"%s,\n", pixels=288):
        super().__init__(1023, line, pixels)

    def power_up(self):
        super().power_up()
        self.detector.lamp_on, self.detector.exposure_ms = True, 25.0

    def obey(self, data):
        return len(data)

    def tick(self):
        if not self.outbox[REPLIES] and time.monotonic() >= self._busy_until_s:
            self.send_line()


class CountingBoard(StreamingBoard):
    """`line` holds `{count}`, for which each line takes the next of `counts`."""

    def __init__(self, line="{count},%s\n", counts=None):
        super().__init__()
        self._template, self._counts = line, iter(counts or itertools.count(1))

    def _encode(self, counts):
        self.line = self._template.format(count=next(self._counts)).encode()
        return super()._encode(counts)


class PlaybackBoard(StreamingBoard):
    """Prints the given pieces of text in turn for ever, one in each exposure."""

    def __init__(self, pieces):
        super().__init__()
        self._pieces = itertools.cycle(pieces)

    def port_opened(self):
        pass

    def send_line(self):
        self.reply(next(self._pieces), at_s=self.expose().ended_s)


class ValueALineBoard(StreamingBoard):
    def __init__(self, frame=b"#START\r\n%s#END\r\n"):
        super().__init__(frame, pixels=16)

    def _encode(self, counts):
        return self.line % b"".join(b"%d\r\n" % count for count in counts)


class CommandBoard(TextBoard):
    """The microspec command sketch, with a lamp command added. On a Teensy its ceiling is 65535."""

    def __init__(self, ceiling=4095):
        super().__init__(ceiling, b"%s\r\n")

    def obey(self, data):
        command, ended, _ = data.partition(b"\n")
        if not ended:
            return 0
        name, _, value = command.partition(b" ")
        if name == b"SPEC.READ?":
            self.send_line()
        elif name == b"LAMP":
            self.detector.lamp_on = value == b"1"
        elif name != b"SPEC.INTEG" or not self.set_exposure(round(float(value) * 1000, 3)):
            self.reply(b"### Error: bad command\r\n")
        return len(command) + 1

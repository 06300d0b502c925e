"""What every emulated firmware has: an outbox of timed replies, and the faults that can be done to a frame."""

import threading
import time
from collections import defaultdict, deque

REPLIES = 0x81
NOISE = b"\x00\xc1\xc0\x00\x11\xfe\x02\xff\x15\xff\xfd\x80\n\xe3\x06"  # holds pieces of every protocol's markers
HANG = object()  # in an outbox: the host's read never returns
OVERFLOW = object()  # in an outbox: the host's USB read fails

# Each takes a frame's bytes, and gives the messages that are sent in its place.
SPOILING_FAULTS = {
    "short": lambda frame: [frame[: len(frame) // 2]],
    "one_byte": lambda frame: [frame[-1:]],
    "lost_bytes": lambda frame: [frame[:300] + frame[320:]],
    "inserted_noise": lambda frame: [frame[:300] + NOISE + frame[300:]],
    "flipped_bit": lambda frame: [frame[:301] + bytes([frame[301] ^ 0x40]) + frame[302:]],
    "bad_ending": lambda frame: [frame[:-1] + b"\x55"],
    "silence": lambda frame: [],
    "hang": lambda frame: [HANG],
}
HARMLESS_FAULTS = {
    "noise_before": lambda frame: [NOISE, frame],
    "noise_after": lambda frame: [frame, NOISE],
    "repeated": lambda frame: [frame, frame],
}


class Firmware:
    """`inject` also takes "double_length": a well-formed frame with every pixel sent twice."""

    baud = 9600
    replies = REPLIES
    takes_exposure = True
    scale = 1.0  # by which the host's library multiplies counts
    first_pixel = 0  # of the wavelength polynomial

    def __init__(self, detector, serial):
        self.detector, self.serial = detector, serial
        self.changed = threading.Condition()  # held by whoever calls into the firmware
        self.outbox = defaultdict(deque)  # endpoint: (when it is ready, bytes)
        self.faults = deque()
        self.refused_ms = set()
        self.calibration_writes = 0
        self.heard = bytearray()
        self._unparsed = bytearray()
        self._busy_until_s = 0.0

    def inject(self, *faults):
        """Spoil the next frames, one fault each."""
        self.faults.extend(faults)

    def identify(self, counts, pixels=slice(None)):
        return self.detector.identify(counts / self.scale, pixels)

    def wavelengths_nm(self):
        return self.detector.wavelengths_nm(self.first_pixel)

    def power_up(self):
        self.detector.power_up()
        self.outbox.clear()
        self._unparsed.clear()
        self._busy_until_s = 0.0

    def port_opened(self):
        pass

    def tick(self):
        pass

    def hear(self, data):
        self.heard += data
        self._unparsed += data
        while self._unparsed and (used := self.obey(bytes(self._unparsed))):
            del self._unparsed[:used]

    def obey(self, data):
        """Carry out the first command, and say how many bytes it took: 0 if it is not all here yet."""
        raise NotImplementedError

    def reply(self, data, endpoint=None, at_s=0.0):
        self.outbox[endpoint or self.replies].append((at_s, data))

    def expose(self):
        exposure = self.detector.expose(max(time.monotonic(), self._busy_until_s))
        self._busy_until_s = exposure.ended_s
        return exposure

    def set_exposure(self, ms):
        if ms not in self.refused_ms:
            self.detector.set_exposure(ms)
        return ms not in self.refused_ms

    def messages_for(self, exposure, encode):
        """The frame as `encode(list of counts)` writes it, after the next fault if there is one."""
        fault = self.faults.popleft() if self.faults else None
        exposure.spoiled = fault is not None and fault not in HARMLESS_FAULTS
        counts = exposure.counts.astype(int)
        if fault == "double_length":
            return [encode(counts.repeat(2))]
        return (SPOILING_FAULTS | HARMLESS_FAULTS)[fault](encode(counts)) if fault else [encode(counts)]

    def send_frame(self, exposure, encode):
        for message in self.messages_for(exposure, encode):
            self.reply(message, at_s=exposure.ended_s)


class SlotFirmware(Firmware):
    """The older Ocean units, which keep their calibration as text. `slots` overrides what they hold."""

    def __init__(self, detector, serial):
        super().__init__(detector, serial)
        self.slots = {}

    def slot(self, number):
        numbers = dict(enumerate(self.detector.coefficients, 1)) | dict(enumerate(self.detector.nonlinearity, 6))
        stored = {slot: f"{value:.7e}".encode() for slot, value in numbers.items()}
        stored |= {0: self.serial.encode(), 14: b"%d" % (len(self.detector.nonlinearity) - 1)}
        return (stored | self.slots).get(number, b"")

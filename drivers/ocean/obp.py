"""The Ocean Binary Protocol's frames, which are the same on USB and RS-232, and one exchange of them."""

import hashlib
import secrets
import struct
import time
from dataclasses import dataclass, replace
from typing import Protocol

from ..protocol import InstrumentFault
from .unit import PROBE_WAIT_S, CutOff, Garbled, Refused

START, FOOTER = b"\xc1\xc0", b"\xc5\xc4\xc3\xc2"
VERSIONS = (0x1000, 0x1100, 0x2000)
ACK_WANTED, NACK, HARDWARE_FAULT = 0x04, 0x08, 0x10
BAD_CHECKSUM, UNKNOWN_CHECKSUM, DEFERRED = 3, 8, 255
ERRORS = {2: "unknown command", 5: "wrong length", 6: "invalid value", 7: "not ready", 12: "nothing stored"}

# Start, version, flags, error, message type, tag, checksum type, immediate length and data, bytes remaining.
_HEADER = struct.Struct("<2sHHHII6xBB16sI")
_IMMEDIATE_BYTES = 16
_TRAILER_BYTES = 20
OVERHEAD_BYTES = _HEADER.size + _TRAILER_BYTES
_MOST_PAYLOAD_BYTES = 1 << 16
_GET_SERIAL = 0x00000100  # in every version of the protocol
_GAP_S = 0.5  # silence this long inside a frame ends it


@dataclass(frozen=True)
class ObpMessage:
    kind: int
    data: bytes = b""
    flags: int = 0
    error: int = 0
    tag: int = 0
    version: int = 0x1100


def encode(message: ObpMessage, md5: bool = False) -> bytes:
    immediate, payload = (message.data, b"") if len(message.data) <= _IMMEDIATE_BYTES else (b"", message.data)
    fields = (message.version, message.flags, message.error, message.kind, message.tag, md5, len(immediate), immediate)
    body = _HEADER.pack(START, *fields, len(payload) + _TRAILER_BYTES) + payload
    return body + (_digest(body) if md5 else bytes(16)) + FOOTER


def decode(frame: bytes) -> ObpMessage:
    _, version, flags, error, kind, tag, md5, length, immediate, remaining = _HEADER.unpack_from(frame)
    body, checksum = frame[:-_TRAILER_BYTES], frame[-_TRAILER_BYTES : -len(FOOTER)]
    if len(frame) != _HEADER.size + remaining or not frame.endswith(FOOTER):
        raise Garbled("A frame was torn.")
    if md5 and checksum != _digest(body):
        raise Garbled("A frame failed its checksum.")
    return ObpMessage(kind, body[_HEADER.size :] or immediate[:length], flags, error, tag, version)


def _digest(body: bytes) -> bytes:
    return hashlib.md5(body, usedforsecurity=False).digest()


class ObpLink(Protocol):
    def send(self, data: bytes) -> None: ...

    def receive(self, wanted: int, wait_s: float) -> bytes:
        """About `wanted` bytes, or fewer as they come. Empty if none came in time."""


class ObpChannel:
    """Pairs each request with its own reply, passing over noise and the replies to earlier requests."""

    def __init__(self, link: ObpLink, md5: bool) -> None:
        self._link, self._md5 = link, md5
        self._received = bytearray()
        self._tag = secrets.randbits(31)  # so that a reply owed to an earlier process is not taken for ours

    def exchange(self, request: ObpMessage, wait_s: float) -> ObpMessage:
        self.post(request)
        reply = self._await_reply(request.kind, time.monotonic() + wait_s)
        failed = reply.flags & NACK or (reply.flags & HARDWARE_FAULT and reply.error)
        if not failed:
            return reply
        if reply.error == UNKNOWN_CHECKSUM and self._md5:
            self._md5 = False
            return self.exchange(request, wait_s)
        if reply.error == BAD_CHECKSUM:
            raise Garbled("A request was spoiled on its way to the unit.")
        if reply.flags & HARDWARE_FAULT:
            raise InstrumentFault(f"The unit reports a hardware fault (error {reply.error}). Switch it off and on.")
        raise Refused(ERRORS.get(reply.error, f"error {reply.error}"))

    def answers(self, version: int = ObpMessage.version) -> bool:
        try:
            self.exchange(ObpMessage(_GET_SERIAL, version=version), PROBE_WAIT_S)
        except (TimeoutError, Garbled):
            return False
        return True

    def post(self, request: ObpMessage) -> None:
        self._tag = self._tag % 0xFFFFFFFF + 1  # never 0, which marks a reply with no tag
        self._received.clear()
        self._link.send(encode(replace(request, tag=self._tag), self._md5))

    def _await_reply(self, kind: int, deadline_s: float) -> ObpMessage:
        while True:
            reply_kind, tag, size = self._next_header(deadline_s)
            ours = tag == self._tag or (tag == 0 and reply_kind == kind)  # not all firmware is known to echo tags
            while len(self._received) < size and (more := self._link.receive(size - len(self._received), _GAP_S)):
                self._received += more
            if ours and len(self._received) < size and not self._received.endswith(FOOTER):
                raise CutOff
            try:
                reply = decode(bytes(self._received[:size]))
            except Garbled:
                if ours:
                    raise
                size = len(START)  # only noise that looked like a header: our reply may lie inside
            del self._received[:size]
            if ours and reply.error != DEFERRED:
                return reply

    def _next_header(self, deadline_s: float) -> tuple[int, int, int]:
        """Drop bytes until a plausible header comes first, and give its message type, tag and frame size."""
        while True:
            start = self._received.find(START)
            del self._received[: start if start >= 0 else -1]  # the last byte may be the first of START
            if len(self._received) >= _HEADER.size:
                _, version, _, _, kind, tag, md5, length, _, remaining = _HEADER.unpack_from(self._received)
                sized = length <= _IMMEDIATE_BYTES and 0 <= remaining - _TRAILER_BYTES <= _MOST_PAYLOAD_BYTES
                if version in VERSIONS and md5 <= 1 and sized:
                    return kind, tag, _HEADER.size + remaining
                del self._received[: len(START)]
            elif (left_s := deadline_s - time.monotonic()) > 0:
                self._received += self._link.receive(OVERHEAD_BYTES - len(self._received), left_s)
            else:
                raise TimeoutError("The unit did not answer in time.")

"""What crosses the socket pair between the daemon and its instrument process."""

import math
import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...core.frame import Frame
from ...core.instrument import Instrument
from ...core.limits import MAX_MESSAGE_BYTES
from ...core.scene import Scene
from ...core.settings import Settings
from ...core.setup import Setup
from ...core.value import Value

_HEAD = struct.Struct("<II")  # whether it is a frame, and the length of what follows
_STAMPS = struct.Struct("<QQdddd")
_RECEIVE_BYTES = 120_000  # under the size for which the allocator maps fresh pages at every call


class Order(Value):
    """To the instrument process. Orders are numbered, and a frame carries the number of the last that was obeyed."""

    generation: int
    settings: Settings | None = None
    scene: Scene | None = None
    skip_frames: int = 0


class Notice(Value):
    """From the instrument process.

    "passage" gives the setup with which a replay's next frames were recorded, "refused" a setting that the unit would
    not take, "working" a frame discarded as stale, and "spoiled" a frame that cannot be used.
    """

    kind: (
        Literal["opened", "passage", "refused", "working", "spoiled"]
        | Literal["ended", "absent", "no_permission", "busy", "unusable", "fault"]
    )
    message: str = ""
    instrument: Instrument | None = None
    setup: Setup | None = None
    new_baseline: bool = False  # of a passage


@dataclass(slots=True)
class Delivery:
    frame: Frame
    acquired_s: float  # differs from the frame's stamp only in a replay
    generation: int
    dropped: int  # since the delivery before


def pack_value(value: Value) -> bytes:
    body = value.model_dump_json().encode()
    return _HEAD.pack(False, len(body)) + body


def pack_delivery(delivery: Delivery) -> bytes:
    frame = delivery.frame
    detector_c = math.nan if frame.detector_c is None else frame.detector_c
    stamps = (delivery.generation, delivery.dropped, delivery.acquired_s, frame.stamp_s, frame.unix_s, detector_c)
    return b"".join((_HEAD.pack(True, _STAMPS.size + frame.counts.nbytes), _STAMPS.pack(*stamps), frame.counts.data))


class Receiver:
    """Never waits for the rest of a message, since its sender may be paused or dead."""

    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._unread = b""

    def receive(self) -> Iterator[Delivery | bytes]:
        """Frames, and other messages as JSON. Raises EOFError once the other end has gone, ValueError if garbled."""
        try:
            arrived = self._link.recv(_RECEIVE_BYTES, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return
        except ConnectionError:
            arrived = b""
        if not arrived:
            raise EOFError
        data, start = self._unread + arrived, 0
        while start + _HEAD.size <= len(data):
            is_frame, length = _HEAD.unpack_from(data, start)
            body, end = start + _HEAD.size, start + _HEAD.size + length
            if length > MAX_MESSAGE_BYTES or (is_frame and length < _STAMPS.size):
                raise ValueError("not a message")
            if end > len(data):
                break
            yield _unpack_delivery(data, body, end) if is_frame else data[body:end]
            start = end
        self._unread = data[start:]


def _unpack_delivery(data: bytes, start: int, end: int) -> Delivery:
    generation, dropped, acquired_s, stamp_s, unix_s, detector_c = _STAMPS.unpack_from(data, start)
    counts = np.frombuffer(data[start + _STAMPS.size : end], np.float32)  # a copy of its own, so it is aligned
    frame = Frame(counts, stamp_s, unix_s, detector_c if math.isfinite(detector_c) else None)
    return Delivery(frame, acquired_s, generation, dropped)

"""Stored frames, as the engine takes them."""

from collections.abc import Iterator
from dataclasses import dataclass

from .frame import Frame
from .setup import Setup


@dataclass(frozen=True)
class Passage:
    """Consecutive frames that share a setup. The engine starts afresh at each passage."""

    setup: Setup
    frames: Iterator[Frame]
    measurement: str | None = None  # its id, in a recording
    zero_s: float = 0.0  # a frame's `time_s` is its stamp less this
    new_baseline: bool = False  # changes of concentration are counted afresh from here

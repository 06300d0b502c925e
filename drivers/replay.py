"""A study table, spectrum file or recording, played as if it were an instrument."""

import time
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from pydantic import Field

from ..core.errors import UserError
from ..core.frame import Frame
from ..core.instrument import Instrument
from ..core.settings import Settings
from ..core.value import Value
from ..formats.playback import Passage, Playback
from .protocol import Exhausted, Replayed, Unusable
from .registry import parse_options

_MOST_CATCH_UP_S = 0.1


class ReplayOptions(Value):
    rate_hz: float = Field(10.0, ge=0)  # 0 is as fast as they are taken
    loop: bool = False


class Replay:
    def __init__(self, address: str, options: Mapping[str, str]) -> None:
        self._options = parse_options(ReplayOptions, options)
        self._path = Path(address).expanduser()
        if not self._path.is_file():
            raise UserError(f"There is no file '{address}' to replay. Write the device as replay:PATH?rate_hz=10.")
        self._period_s = 1 / self._options.rate_hz if self._options.rate_hz else 0.0
        self._due_s = 0.0
        self._stream: Iterator[tuple[Passage, Frame]] = iter(())
        self._passage: Passage | None = None

    def open(self) -> Instrument:
        try:
            playback = Playback(self._path)
            first = next((passage for passage in playback.passages() if any(passage.frames)), None)
        except (UserError, OSError) as error:
            raise Unusable(str(error)) from None
        if first is None:
            raise Unusable(f"{self._path} holds no frames. Choose another file.")
        self._stream = self._play(playback)
        pacing = {"replayed": True, "stale_frames": 0, "transfer_s": self._period_s, "integration_range_ms": None}
        return first.setup.instrument.model_copy(update=pacing)

    def _play(self, playback: Playback) -> Iterator[tuple[Passage, Frame]]:
        while True:
            for passage in playback.passages():
                for frame in passage.frames:
                    yield passage, frame
            if not self._options.loop:
                return

    def skip(self, frames: int) -> None:
        """Go on from where an earlier process stopped."""
        next(islice(self._stream, frames, frames), None)

    def configure(self, settings: Settings) -> None:
        """Stored frames bring their own settings."""

    def read(self) -> Replayed:
        passage, frame = next(self._stream, (None, None))
        if passage is None or frame is None:
            raise Exhausted
        if self._period_s:
            now_s = time.monotonic()
            self._due_s = self._due_s + self._period_s if now_s - self._due_s < _MOST_CATCH_UP_S else now_s
            if self._due_s > now_s:  # even a sleep of 0 takes 50 us
                time.sleep(self._due_s - now_s)
        begins, self._passage = passage is not self._passage, passage
        return Replayed(frame.counts, frame.detector_c, frame.stamp_s, passage.setup if begins else None, passage.blind)

    def close(self) -> None:
        self._stream = iter(())

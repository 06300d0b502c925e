"""Which frames may predate the instrument's last settings."""

from ...core.instrument import Instrument


class StaleFrames:
    """A new exposure takes a time to apply, however many frames that is. A unit may then still hold a few old ones."""

    def __init__(self, instrument: Instrument) -> None:
        self._instrument = instrument
        self._settled_s = float("-inf")
        self._frames_left = 0

    @property
    def expected(self) -> bool:
        return self._frames_left > 0

    def note_settings(self, now_s: float, new_exposure: bool) -> None:
        self._frames_left = self._instrument.stale_frames
        if new_exposure:
            self._settled_s = now_s + self._instrument.exposure_wait_s

    def discards(self, asked_s: float) -> bool:
        """Call it once for each frame, with the time at which its read began."""
        if asked_s < self._settled_s:
            return True
        if self._frames_left:
            self._frames_left -= 1
            return True
        return False

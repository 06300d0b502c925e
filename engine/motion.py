"""Whether the probe has moved: a change of level or shape that neither a pulse nor noise explains."""

import numpy as np

from ..core.arrays import FloatArray
from ..core.setup import Setup

_PULSE_FRACTION = 0.04  # from the trough to the crest of a strong pulse
_PULSE_BLUR_S = 0.3  # a longer exposure starts to average the pulse away
_SHAPE_SHARE = 0.5  # of the allowance for level. Blood changes the level more than the shape
_NOISE_SIGMAS = 7
_STILL_S = 1.0  # a moving probe can rest for a moment, so motion is believed for this long
_STILL_FRAMES = (1.5, 1.5, 4.5, 6.5)  # and for this many frames after each jump in a row. A lift alone makes two


class MotionWatch:
    def __init__(self, setup: Setup) -> None:
        exposure_s = setup.settings.integration_ms / 1000
        self._allowed = setup.rules.motion_fraction + _PULSE_FRACTION * min(1, _PULSE_BLUR_S / exposure_s)
        self._period_s = setup.frame_period_s
        self.still_from_s = -np.inf
        self._jumps = 0
        self._tests: FloatArray | None = None
        self._place: FloatArray = np.zeros(0)

    def anchor(self, bands: FloatArray, noise: FloatArray) -> None:
        """Take `bands` as the probe's place, given each band's noise in one frame."""
        level = np.abs(bands)
        total = max(float(level.sum()), 1e-9)
        # Each row is one linear test of a frame's departure, scaled so that 1 is its limit.
        shape_tests = np.eye(bands.size) - (level / total)[:, None]
        shape_limits = _SHAPE_SHARE * self._allowed * level + 0.002 * level.max() + _NOISE_SIGMAS * noise
        level_limit = self._allowed * total + _NOISE_SIGMAS * noise.sum()
        tests = np.concatenate([shape_tests / shape_limits[:, None], np.full((1, bands.size), 1 / level_limit)])
        self._tests = np.concatenate([tests, -tests], dtype=np.float32)  # in either direction
        self._place = bands

    def moved(self, bands: FloatArray) -> bool:
        if self._tests is None:
            return False
        departures = self._tests.dot(bands - self._place)
        return bool(departures.item(departures.argmax()) > 1)

    def note_jump(self, stamp_s: float) -> None:
        in_a_row = stamp_s < self.still_from_s + 4 * self._period_s
        self._jumps = min(self._jumps + 1, len(_STILL_FRAMES) - 1) if in_a_row else 0
        self.still_from_s = stamp_s + max(_STILL_S, _STILL_FRAMES[self._jumps] * self._period_s)

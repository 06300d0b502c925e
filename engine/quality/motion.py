"""Whether the probe has moved: a step in the light that neither blood nor noise explains.

Blood can double the light, but it takes seconds, and it has a shape of its own. So a frame is compared with one
from a moment before, and never with the start of the placement.
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from ...core.setup import Setup
from .bands import Bands
from .blood import BloodFit
from .noise import NoiseModel

_PULSE_FRACTION = 0.04  # from the trough to the crest of a strong pulse
_PULSE_BLUR_S = 0.3  # a longer exposure starts to average the pulse away
_SHAPE_SHARE = 0.5  # of the allowance for level
_NOISE_SIGMAS = 7
_MARK_PERIOD_S = 0.4
# On a real forearm, the release of a cuff stayed within these at frames of 0.6 to 6 s.
_FASTEST_BLOOD_PER_S = 0.2
_FASTEST_RAMP_PER_S = 0.08  # of all the light, from one frame to the next, on top of the allowance
LEVEL_PER_BLOOD = 0.7  # blood changes the light's path too, which reads as a change of level
_STILL_S = 1.0  # a moving probe can rest for a moment, so motion is believed for this long
_STILL_FRAMES = (1.5, 1.5, 4.5, 6.5)  # and for this many frames after each jump in a row. A lift alone makes two


@dataclass(frozen=True)
class _Mark:
    """A frame that later ones are compared with."""

    stamp_s: float
    bands: FloatArray
    noise: FloatArray
    quiet: FloatArray  # a change of each band that is too small to look into


class MotionWatch:
    def __init__(self, setup: Setup, bands: Bands, noise: NoiseModel) -> None:
        exposure_s = setup.settings.integration_ms / 1000
        self._pulse = _PULSE_FRACTION * min(1, _PULSE_BLUR_S / exposure_s)
        self._allowed = setup.rules.motion_fraction + self._pulse
        self._period_s = setup.frame_period_s
        self._blood, self._noise, self._band_pixels = BloodFit(setup.instrument.axis, bands), noise, bands.pixels
        self.still_from_s = -np.inf
        self._jumps = 0
        # The older mark is the one in use, so that a slip is seen whole though it falls across two frames.
        self._older: _Mark | None = None
        self._newer: _Mark | None = None
        self._last: tuple[FloatArray, float] = (np.zeros(0), 0.0)  # bands, and their stamp

    def stirred_bands(self, bands: FloatArray) -> int:
        """How many of a frame's bands have changed enough to look into."""
        return int(np.count_nonzero(np.abs(bands - self._older.bands) > self._older.quiet)) if self._older else 0

    def moved(self, bands: FloatArray, stamp_s: float, stirred: bool) -> bool:
        """Follow one frame."""
        older, newer, last = self._older, self._newer, self._last
        self._last = bands, stamp_s
        if older is None or newer is None:
            self._start_from(bands, stamp_s)
            return False
        if stirred and (
            self._is_too_sudden(*last, bands, stamp_s, older.noise) or self._is_unlike_blood(older, bands, stamp_s)
        ):
            self._note_jump(stamp_s)
            self._start_from(bands, stamp_s)
            return True
        if stamp_s - newer.stamp_s >= _MARK_PERIOD_S:
            self._older, self._newer = newer, self._mark(bands, stamp_s)
        return False

    def _start_from(self, bands: FloatArray, stamp_s: float) -> None:
        self._older = self._newer = self._mark(bands, stamp_s)

    def _mark(self, bands: FloatArray, stamp_s: float) -> _Mark:
        noise = self._noise.band_noise(bands, self._band_pixels)
        return _Mark(stamp_s, bands, noise, self._shape_limits(np.abs(bands), noise))

    def _shape_limits(self, light: FloatArray, noise: FloatArray) -> FloatArray:
        limits: FloatArray = _SHAPE_SHARE * self._allowed * light + (0.002 * light.max() + _NOISE_SIGMAS * noise)
        return limits

    def _is_too_sudden(
        self, last_bands: FloatArray, last_s: float, bands: FloatArray, stamp_s: float, noise: FloatArray
    ) -> bool:
        """A slip that tilts the light may have blood's shape, but blood makes a ramp."""
        before, after = float(last_bands.sum()), float(bands.sum())
        allowed = self._allowed + _FASTEST_RAMP_PER_S * max(stamp_s - last_s, self._period_s)
        return abs(after - before) > allowed * (abs(before) + abs(after)) / 2 + _NOISE_SIGMAS * float(noise.sum())

    def _is_unlike_blood(self, mark: _Mark, bands: FloatArray, stamp_s: float) -> bool:
        change = self._blood.explain(mark.bands, bands, mark.noise)
        allowed = self._allowed + _NOISE_SIGMAS * float(mark.noise.sum()) / max(float(change.light.sum()), 1e-9)
        return (
            change.blood > allowed + _FASTEST_BLOOD_PER_S * max(stamp_s - mark.stamp_s, self._period_s)
            or abs(change.level) > allowed + LEVEL_PER_BLOOD * change.blood
            or bool((change.unexplained > self._shape_limits(change.light, mark.noise)).any())
        )

    def _note_jump(self, stamp_s: float) -> None:
        in_a_row = stamp_s < self.still_from_s + 4 * self._period_s
        self._jumps = min(self._jumps + 1, len(_STILL_FRAMES) - 1) if in_a_row else 0
        self.still_from_s = stamp_s + max(_STILL_S, _STILL_FRAMES[self._jumps] * self._period_s)

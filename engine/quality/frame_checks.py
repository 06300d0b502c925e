"""What can be wrong with one frame: clipping, a cosmic ray, too little light, or a lamp that is warming."""

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...core.detector import without_odd_pixels
from ...core.reasons import Reason
from ...core.setup import Setup
from ..correction import Bridge, Corrector, can_bridge
from .noise import NoiseModel

_MOST_BRIDGED_CLIPS = 4
_LEAST_LIGHT_FRACTION = 0.002  # of full scale, in the brightest band
_MOST_DARK_ERROR = 30  # times that
_SPIKE_SHARE, _SPIKE_SIGMAS = 0.5, 10


class FrameChecks:
    def __init__(self, setup: Setup, corrector: Corrector, noise: NoiseModel) -> None:
        instrument, dark = setup.instrument, setup.calibration.dark
        self._active = instrument.active
        ceiling = instrument.full_scale if instrument.full_scale_known else np.inf
        self._clip_level = setup.rules.saturation_fraction * ceiling
        self._good, self._noise = ~corrector.bad, noise
        self._least_light = max(3 * noise.read_noise, _LEAST_LIGHT_FRACTION * instrument.full_scale) if dark else None
        self._warm_s = -np.inf if setup.lamp_on_s is None else setup.lamp_on_s + setup.rules.lamp_warmup_s

    def clipped(self, raw: FloatArray) -> BoolArray:
        """Judged on raw counts, since correction hides a ceiling. A hot pixel's own ceiling does not count."""
        return (raw[self._active] >= self._clip_level) & self._good

    def mend_clipping(self, raw: FloatArray, light: FloatArray) -> bool:
        """Bridge a few isolated clipped pixels, as a cosmic ray leaves. False where the frame is saturated."""
        counts = raw[self._active]
        if counts.item(counts.argmax()) < self._clip_level:
            return True
        clipped = self.clipped(raw)
        if count := np.count_nonzero(clipped):
            if count > _MOST_BRIDGED_CLIPS or not can_bridge(clipped):
                return False
            Bridge(clipped).mend(light)
        return True

    def mend_spike(self, light: FloatArray) -> None:
        """Bridge a cosmic ray that did not clip."""
        smooth = without_odd_pixels(light, 2 * _MOST_BRIDGED_CLIPS + 1)
        struck = light - smooth > _SPIKE_SHARE * np.abs(smooth) + _SPIKE_SIGMAS * np.sqrt(self._noise.variance(smooth))
        if np.count_nonzero(struck) <= _MOST_BRIDGED_CLIPS:
            Bridge(struck).mend(light)

    def _is_dim(self, bands: FloatArray, brightest_band: float, room_counts: float) -> bool:
        least = self._least_light
        if least is None:
            return False
        # A lifted probe sees the room and little else, however bright that is. A dark that is too low leaves a level.
        level = brightest_band < _MOST_DARK_ERROR * least and np.ptp(bands) < least / 2
        return brightest_band < max(least, 2 * room_counts) or bool(level)

    def light_faults(
        self, bands: FloatArray, brightest_band: float, room_counts: float, stamp_s: float
    ) -> list[Reason]:
        faults = []
        if self._is_dim(bands, brightest_band, room_counts):
            faults.append(Reason.LOW_SIGNAL)
        if stamp_s < self._warm_s:
            faults.append(Reason.LAMP_WARMING)
        return faults

"""What can be wrong with one frame: clipping, too little light, a cracked fiber, a stale calibration."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import BoolArray, FloatArray
from ...core.detector import without_odd_pixels
from ...core.frame import Frame
from ...core.reasons import Reason
from ...core.setup import Setup
from ..correction import Bridge, Corrector, can_bridge
from .noise import NoiseModel

_MOST_BRIDGED_CLIPS = 4
_LEAST_LIGHT_FRACTION = 0.002  # of full scale, in the brightest band
_MOST_DARK_ERROR = 30  # times that
_SPIKE_SHARE, _SPIKE_SIGMAS = 0.5, 10
FRINGE_LEAST_PIXELS = 64
_FRINGE_DEPTH = 0.01
_FRINGE_POINTS, _FRINGE_LEAST_CYCLES = 256, 12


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


def has_fringes(axis_nm: FloatArray, reflectance: FloatArray, bright: BoolArray) -> bool:
    """A crack is an air gap, whose interference is one pure tone over wavenumber. No tissue has that."""
    pixels = np.flatnonzero(bright & (reflectance > 0))
    pixels = max(np.split(pixels, np.flatnonzero(np.diff(pixels) > 8) + 1), key=len)  # a gap would ring
    if pixels.size < FRINGE_LEAST_PIXELS or axis_nm[pixels[0]] <= 0:
        return False
    wavenumbers = -1 / axis_nm[pixels]
    edges = np.linspace(wavenumbers[0], wavenumbers[-1], _FRINGE_POINTS + 2)
    running_total = np.interp(edges, wavenumbers, np.cumsum(np.log(reflectance[pixels]), dtype=np.float64))
    running_pixels = np.interp(edges, wavenumbers, np.arange(pixels.size))
    slopes = np.diff(np.diff(running_total) / np.diff(running_pixels))
    cycles = np.arange(_FRINGE_LEAST_CYCLES - 8, _FRINGE_POINTS // 2)
    amplitudes = np.abs(np.fft.rfft(slopes * np.hanning(_FRINGE_POINTS)))[cycles]
    depths = amplitudes * 2 / (_FRINGE_POINTS * np.sin(np.pi * cycles / _FRINGE_POINTS))
    # Tissue's own bands give a slope that falls with frequency, so a tone must stand above the slower ones.
    slower = sliding_window_view(depths[:-3], 6).mean(axis=1)
    tones = depths[8:]
    return bool(
        ((tones > _FRINGE_DEPTH) & (tones > 2.5 * slower) & (tones > 6 * np.sort(tones)[tones.size // 2])).any()
    )


class CalibrationChecks:
    def __init__(self, setup: Setup, needs_reference: bool) -> None:
        self._dark, self._rules = setup.calibration.dark, setup.rules
        self._reference, self._needs_reference = setup.calibration.reference, needs_reference
        read_noise = self._dark.read_noise if self._dark else 0.0
        self._dark_max_age_s = self._dark.max_age_s(setup.rules) if self._dark else 0.0
        self._most_drift = max(8 * read_noise, 0.003 * setup.instrument.full_scale)

    def reasons(self, frame: Frame, masked_level: float | None) -> list[Reason]:
        reasons = []
        if self._dark is None:
            reasons.append(Reason.DARK_MISSING)
        elif frame.stamp_s - self._dark.taken_s > self._dark_max_age_s:
            reasons.append(Reason.DARK_OLD)
        elif _apart(masked_level, self._dark.masked_level, self._most_drift) or _apart(
            frame.detector_c, self._dark.detector_c, self._rules.dark_max_drift_c
        ):
            reasons.append(Reason.DARK_DRIFTED)
        if self._needs_reference:
            if self._reference is None:
                reasons.append(Reason.REFERENCE_MISSING)
            elif frame.stamp_s - self._reference.taken_s > self._rules.reference_max_age_s:
                reasons.append(Reason.REFERENCE_OLD)
            elif self._reference.lamp_changed:
                reasons.append(Reason.LAMP_DRIFT)
        return reasons


def _apart(now: float | None, then: float | None, most: float) -> bool:
    return now is not None and then is not None and abs(now - then) > most

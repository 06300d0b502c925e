"""What can be wrong with one frame: clipping, too little light, room light, a cracked fiber, a stale calibration."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import BoolArray, FloatArray
from ..core.frame import Frame
from ..core.reasons import Reason
from ..core.setup import Setup
from ..models.views import equal_shares
from .correction import Bridge, Corrector, has_run
from .noise import NoiseModel

_LEAST_BANDS = 12
_MOST_BRIDGED_CLIPS = 4
_LEAST_LIGHT_FRACTION = 0.002  # of full scale, in the brightest band
_ROOM_LIGHT_FRACTION = 0.01  # of the brightest band; a spectrometer's own stray light lies below this
_ROOM_LIGHT_NM = (420.0, 700.0)
_BLOOD_OPAQUE_NM, _BLOOD_OPAQUE_MM = 570.0, 15.0  # no shorter wavelength crosses this much tissue
_FRINGE_DEPTH = 0.01
_FRINGE_POINTS, _FRINGE_LEAST_CYCLES = 256, 12


class Bands:
    """Averages a spectrum over a few equal bands, in which noise is small enough to judge one frame."""

    def __init__(self, axis: FloatArray) -> None:
        self.pixels = max(axis.size // _LEAST_BANDS, 1)  # in each. Too few for another band are left over
        self._whole = slice(axis.size - axis.size % self.pixels)
        self._shares = equal_shares(self.pixels, np.float32)
        self.axis = self.means(axis)

    def means(self, light: FloatArray) -> FloatArray:
        means: FloatArray = light[self._whole].reshape(-1, self.pixels).dot(self._shares)
        return means


class FrameChecks:
    def __init__(self, setup: Setup, corrector: Corrector, noise: NoiseModel) -> None:
        instrument, dark = setup.instrument, setup.calibration.dark
        self._active = instrument.active
        self._clip_level = setup.rules.saturation_fraction * instrument.full_scale
        self._good = ~corrector.bad
        self._least_light = max(3 * noise.read_noise, _LEAST_LIGHT_FRACTION * instrument.full_scale) if dark else None

        guard = _room_light_pixels(setup, corrector)
        self.sees_room_light = dark is not None and guard.sum() >= 4
        self._guard_weights = (guard / max(guard.sum(), 1)).astype(np.float32)
        offset_pixels = len(instrument.masked_pixels) or 1
        self._guard_noise = 5 * noise.read_noise * (1 / max(guard.sum(), 1) + 1 / offset_pixels) ** 0.5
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
            if count > _MOST_BRIDGED_CLIPS or has_run(clipped, 3):
                return False
            Bridge(clipped).mend(light)
        return True

    def light_faults(self, light: FloatArray, brightest_band: float, stamp_s: float) -> list[Reason]:
        faults = []
        room = float(light.dot(self._guard_weights)) if self.sees_room_light else 0.0
        # A lifted probe sees the room and little else, however bright that is.
        if self._least_light is not None and brightest_band < max(self._least_light, 2 * room):
            faults.append(Reason.LOW_SIGNAL)
        if abs(room) > _ROOM_LIGHT_FRACTION * max(brightest_band, 0) + self._guard_noise:  # below 0: a stale background
            faults.append(Reason.ROOM_LIGHT)
        if stamp_s < self._warm_s:
            faults.append(Reason.LAMP_WARMING)
        return faults


def _room_light_pixels(setup: Setup, corrector: Corrector) -> BoolArray:
    """The visible pixels that the lamp's light cannot reach."""
    axis, reference = setup.instrument.axis, setup.calibration.reference
    shortest_nm, longest_nm = setup.rules.room_light_nm or _ROOM_LIGHT_NM
    inside = (axis >= shortest_nm) & (axis <= longest_nm) & ~corrector.bad
    if setup.rules.room_light_nm:
        return inside
    unreachable = (axis < _BLOOD_OPAQUE_NM) & ((setup.probe.separation_mm or 0) >= _BLOOD_OPAQUE_MM)
    if reference:
        unreachable |= reference.counts < 0.003 * reference.counts.max()
    return inside & unreachable


def has_fringes(axis_nm: FloatArray, reflectance: FloatArray, bright: BoolArray) -> bool:
    """A crack is an air gap, whose interference is one pure tone over wavenumber. No tissue has that."""
    pixels = np.flatnonzero(bright & (reflectance > 0))
    pixels = max(np.split(pixels, np.flatnonzero(np.diff(pixels) > 8) + 1), key=len)  # a gap would ring
    if pixels.size < 64 or axis_nm[pixels[0]] <= 0:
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
        self._most_drift = max(8 * read_noise, 0.003 * setup.instrument.full_scale)

    def reasons(self, frame: Frame, masked_level: float | None) -> list[Reason]:
        reasons = []
        if self._dark is None:
            reasons.append(Reason.DARK_MISSING)
        elif frame.stamp_s - self._dark.taken_s > self._rules.dark_max_age_s:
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
        return reasons


def _apart(now: float | None, then: float | None, most: float) -> bool:
    return now is not None and then is not None and abs(now - then) > most

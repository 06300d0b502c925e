"""Room light, by the three signs that it can leave: lines, visible light, and light with the shutter closed."""

import math

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...core.calibration import Reference
from ...core.reasons import Reason
from ...core.setup import Setup
from ..correction import Corrector
from .bands import Bands
from .lines import LineSearch
from .noise import NoiseModel

ROOM_LIGHT_FRACTION = 0.01  # of the brightest band; a spectrometer's own stray light lies below this
_UNLIT_FRACTION = 0.003  # of a reference's peak
_VISIBLE_NM = (420.0, 700.0)
_BLOOD_OPAQUE_NM, _BLOOD_OPAQUE_MM = 570.0, 15.0  # no shorter wavelength crosses this much tissue
_LIKE_THE_LAMP = (0.5, 1.5)  # times the share of visible light that the reference has
_LEAST_LAMP_SHARE = 0.1  # that a bare filament gives, for want of a reference


class RoomLight:
    def __init__(self, setup: Setup, corrector: Corrector, noise: NoiseModel, bands: Bands) -> None:
        calibration = setup.calibration
        reference = calibration.reference
        reference_counts = reference.counts if reference else None
        self._lines = LineSearch(setup, noise, reference_counts)
        # A tube that has gone off since the background leaves its lines upside down.
        self._dips = LineSearch(setup, noise, reference_counts, sign=-1) if calibration.background else None
        self._line_seen = False
        self._has_dark = calibration.dark is not None  # without one, its pattern could pass for lines
        # They may be the room's, and would then divide the same lines out of every frame.
        self._reference_has_lines = reference is not None and has_new_lines(setup, reference, None)

        guard = _guard_pixels(setup, corrector)
        self._guard_weights = None
        self._lamp_shares = (0.0, 0.0)
        if calibration.dark and guard.sum() >= 4:
            self._guard_weights = np.trim_zeros(guard / guard.sum(), "b").astype(np.float32)
            if reference:
                share = self.visible_counts(reference.counts) / float(bands.means(reference.counts).max())
                self._lamp_shares = (max(_LIKE_THE_LAMP[0] * share, ROOM_LIGHT_FRACTION), _LIKE_THE_LAMP[1] * share)
            elif not setup.rules.room_light_nm:
                self._lamp_shares = (_LEAST_LAMP_SHARE, np.inf)
        offset_pixels = len(setup.instrument.masked_pixels) or 1
        self._guard_noise = 5 * noise.read_noise * math.sqrt(1 / max(guard.sum(), 1) + 1 / offset_pixels)

        shuttered = calibration.shuttered
        self._shuttered_counts = abs(shuttered.counts_per_ms) * setup.settings.integration_ms if shuttered else 0.0
        self._shuttered_reason = (
            Reason.DARK_DRIFTED if shuttered and shuttered.blames_calibration else Reason.ROOM_LIGHT
        )

    def would_show_lines(self, light: FloatArray) -> bool:
        return self._has_dark and not self._reference_has_lines and self._lines.would_show_one(light)

    def visible_counts(self, light: FloatArray) -> float:
        """The mean of the visible pixels that no lamp light reaches through tissue."""
        weights = self._guard_weights
        return 0.0 if weights is None else float(light[: weights.size].dot(weights))

    def is_bare_lamp(self, visible_counts: float, brightest_band: float) -> bool:
        """As much visible light as the lamp has shows a tile or a clear sample, and proves nothing about the room."""
        least, most = self._lamp_shares
        return least * abs(brightest_band) + self._guard_noise < visible_counts < most * brightest_band

    def is_visible(self, visible_counts: float, brightest_band: float) -> bool:
        """Less than none is a background that has gone stale."""
        return abs(visible_counts) > ROOM_LIGHT_FRACTION * max(brightest_band, 0) + self._guard_noise

    def frame_has_lines(self, light: FloatArray, brightest_band: float) -> bool:
        self._line_seen = self.has_lines(light, brightest_band, 1, self._line_seen)
        return self._line_seen

    def has_lines(self, light: FloatArray, brightest_band: float, frames: int, held: bool = False) -> bool:
        if not self._has_dark:
            return False
        brightest, dips = abs(brightest_band), self._dips
        return self._lines.finds(light, brightest, frames, held) or bool(
            dips and dips.finds(light, brightest, frames, held)
        )

    def shutter_reasons(self, brightest_band: float) -> list[Reason]:
        return [self._shuttered_reason] if self._shuttered_counts > ROOM_LIGHT_FRACTION * abs(brightest_band) else []


def _guard_pixels(setup: Setup, corrector: Corrector) -> BoolArray:
    axis, reference = setup.instrument.axis, setup.calibration.reference
    shortest_nm, longest_nm = setup.rules.room_light_nm or _VISIBLE_NM
    inside = (axis >= shortest_nm) & (axis <= longest_nm) & ~corrector.bad
    if setup.rules.room_light_nm:
        return inside
    unreachable = (axis < _BLOOD_OPAQUE_NM) & ((setup.probe.separation_mm or 0) >= _BLOOD_OPAQUE_MM)
    if reference:
        unreachable |= _unlit(reference)
    return inside & unreachable


def _unlit(reference: Reference) -> BoolArray:
    return reference.counts < _UNLIT_FRACTION * float(reference.counts.max())


def has_new_lines(setup: Setup, taken: Reference, last: Reference | None) -> bool:
    """Whether a reference has lines. A lamp's own divide out against the last reference."""
    search = LineSearch(setup, NoiseModel(setup), last.counts if last else None)
    return search.finds(taken.counts, float(taken.counts.max()), taken.frames)


def has_new_visible_light(axis_nm: FloatArray, taken: Reference, last: Reference) -> bool:
    """Whether a reference is lit on the visible pixels that the last one left dark."""
    guard = (axis_nm >= _VISIBLE_NM[0]) & (axis_nm <= _VISIBLE_NM[1]) & _unlit(last)
    return bool(guard.sum() >= 4 and taken.counts[guard].mean() > ROOM_LIGHT_FRACTION * taken.counts.max())

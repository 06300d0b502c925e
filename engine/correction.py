"""From raw counts to light, and from light to the quantity that a model takes."""

from functools import lru_cache

import numpy as np

from ..core.arrays import BoolArray, FloatArray, IntArray
from ..core.calibration import Dark
from ..core.detector import neighbours_are_alike
from ..core.instrument import Instrument
from ..core.quantities import convert
from ..core.settings import Quantity
from ..core.setup import Setup

LIT_FRACTION = 0.01  # of the reference's peak. Dividing by less would only magnify noise
_BAD_PIXEL_SIGMAS = 8
_MOST_BAD_SHARE = 0.05


class Linearizer:
    """Takes the electrical offset off a frame's active pixels, and straightens the detector's response."""

    def __init__(self, instrument: Instrument, dark: Dark | None) -> None:
        self._active = instrument.active
        self._masked = np.array(instrument.masked_pixels, np.intp)
        self._ones = np.ones(self._masked.size, np.float32)
        self._factors = _linearity_factors(instrument.nonlinearity, instrument.full_scale)
        self._dark_level = float(np.median(dark.counts)) if dark else 0.0
        self.dark_counts = np.zeros(instrument.axis.size, np.float32)
        if dark:
            self.dark_counts = self.linear(dark.counts, dark.masked_level)

    def masked_level(self, raw: FloatArray) -> float | None:
        """The electrical offset of one frame, or of a mean of frames."""
        return float(raw.take(self._masked).dot(self._ones)) / self._masked.size if self._masked.size else None

    def linear(self, active_counts: FloatArray, masked_level: float | None) -> FloatArray:
        counts = active_counts - (self._dark_level if masked_level is None else masked_level)
        if self._factors is not None:
            counts *= self._factors.take(counts.astype(np.intp), mode="clip")
        return counts

    def light(self, raw: FloatArray, masked_level: float | None) -> FloatArray:
        counts = self.linear(raw[self._active], masked_level)
        counts -= self.dark_counts
        return counts


@lru_cache(maxsize=2)
def _linearity_factors(coefficients: tuple[float, ...], full_scale: float) -> FloatArray | None:
    """A factor for each whole count: one look-up costs less than an eighth-order polynomial."""
    if not coefficients:
        return None
    counts = np.arange(min(full_scale, 1 << 20) + 1)
    return np.asarray(1 / np.polynomial.polynomial.polyval(counts, coefficients), np.float32)


class Bridge:
    """Replaces bad pixels by a line between their nearest good neighbours."""

    def __init__(self, bad: BoolArray) -> None:
        good = np.flatnonzero(~bad)
        self._pixels: IntArray = np.flatnonzero(bad) if good.size else good
        after = np.searchsorted(good, self._pixels)
        left, right = good.take(after - 1, mode="clip"), good.take(after, mode="clip")
        share = (self._pixels - left) / np.maximum(right - left, 1) * (right > left)
        self._neighbours = np.column_stack([left, right])
        self._shares = np.column_stack([1 - share, share]).astype(np.float32)

    def mend(self, values: FloatArray) -> None:
        if self._pixels.size:
            values.put(self._pixels, np.vecdot(values.take(self._neighbours), self._shares))


def has_run(flagged: BoolArray, length: int) -> bool:
    """Whether `length` neighbouring pixels are all flagged."""
    pixels = np.flatnonzero(flagged)
    return pixels.size >= length and bool((pixels[length - 1 :] - pixels[: 1 - length] == length - 1).any())


def can_bridge(clipped: BoolArray) -> bool:
    """Whether clipped pixels are isolated, as a cosmic ray leaves them. Otherwise the light has saturated."""
    return not has_run(clipped, 3) if neighbours_are_alike(clipped.size) else not clipped.any()


class Corrector:
    """Applies one setup's dark, background and reference. Without a dark it can only remove the offset."""

    def __init__(self, setup: Setup) -> None:
        dark, reference, background = setup.calibration.dark, setup.calibration.reference, setup.calibration.background
        pixels, exposure_ms = setup.instrument.axis.size, setup.settings.integration_ms
        self.linearizer = Linearizer(setup.instrument, dark)
        self._background = None
        if background:
            self._background = background.counts * np.float32(exposure_ms / background.integration_ms)

        self.hot, self.dead = np.zeros(pixels, bool), np.zeros(pixels, bool)
        self.lit = np.ones(pixels, bool)
        self._per_reference: FloatArray | None = None
        if dark:
            self.hot[dark.hot_pixels] = True
        if reference:
            self.dead[reference.dead_pixels] = True
            self.lit = reference.counts >= LIT_FRACTION * reference.counts.max()
            scale = np.float32(reference.integration_ms / exposure_ms)
            self._per_reference = np.divide(scale, reference.counts, out=np.zeros(pixels, np.float32), where=self.lit)
        self.bad = self.hot | self.dead
        self._bridge = Bridge(self.bad)
        self.quantity: Quantity = "reflectance" if reference else "counts"  # what `spectrum` can give

    def learn_bad_pixels(self, light: FloatArray, noise: FloatArray) -> bool:
        """Bridge pixels that failed since the calibration, or that no reference has shown. Says whether any did.

        No optics are sharp enough to halve or double one pixel against both of its neighbours.
        """
        if not neighbours_are_alike(light.size):
            return False
        middle, margin, good = light[1:-1], _BAD_PIXEL_SIGMAS * noise[1:-1], ~self.bad[1:-1]
        lower, higher = np.minimum(light[:-2], light[2:]), np.maximum(light[:-2], light[2:])
        dead = (np.maximum(middle, 0) < 0.5 * lower - margin) & good
        hot = (middle > 2 * np.abs(higher) + margin) & good
        found = np.count_nonzero(dead) + np.count_nonzero(hot)
        if not found or found + np.count_nonzero(self.bad) > _MOST_BAD_SHARE * light.size:
            return False
        self.dead[1:-1] |= dead
        self.hot[1:-1] |= hot
        self.bad = self.hot | self.dead
        self._bridge = Bridge(self.bad)
        return True

    def light(self, raw: FloatArray, masked_level: float | None) -> FloatArray:
        """Linear counts of the lamp's light on the active pixels, with known bad pixels bridged."""
        counts = self.linearizer.light(raw, masked_level)
        if self._background is not None:
            counts -= self._background
        self._bridge.mend(counts)
        return counts

    def spectrum(self, light: FloatArray, quantity: Quantity) -> FloatArray:
        if quantity == "counts" or self._per_reference is None:
            return light
        return convert(light * self._per_reference, "reflectance", quantity)

"""Narrow lines in a spectrum. Neither a filament nor tissue has any, so they are the room's, wherever they lie."""

import math
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import FloatArray
from ...core.setup import Setup
from ...core.smoothing import running_median
from ...models.views import equal_shares
from ..correction import LIT_FRACTION
from ..noise import NoiseModel

_COARSEST_NM = 1.8  # between pixels. Past this, a line cannot be told from one odd pixel
_LEAST_SPAN_NM = 50.0
_BIN_NM, _FLANK_NM = 1.0, 4.0
_NARROWEST_NM = 1.0

# A line must pass each of these.
_LEAST_HEIGHT = 0.025  # of the light under it. Clean frames of a real forearm reach 0.015
_LEAST_SHARE_OF_PEAK = 0.004  # where there is no light under it
_NOISE_SIGMAS = 6
_OVER_RIPPLE, _RIPPLE_NM = 4.5, 32.0  # times the median height to either side. Etaloning has crests all along
_LEAST_LOBE = 0.15  # of its height

HELD_MARGIN = 0.75  # of those, for a line that was there a frame ago, so that noise lets no frame through
_PATTERN_NM, _MOST_LIFT = 24.0, 1.5


class LineSearch:
    """A line's height is that of about 2 nm of the spectrum over the mean of two flanks, 4 nm to either side."""

    def __init__(self, setup: Setup, noise: NoiseModel, reference_counts: FloatArray | None) -> None:
        axis = setup.instrument.axis
        spacing_nm = float(np.median(np.diff(axis))) if axis.size > 1 else np.inf
        self.possible = spacing_nm <= _COARSEST_NM and spacing_nm * axis.size >= _LEAST_SPAN_NM
        if not self.possible:
            return
        self._noise = noise
        self._bin_pixels = max(round(_BIN_NM / spacing_nm), 1)
        self._whole = slice(axis.size - axis.size % self._bin_pixels)
        self._shares = equal_shares(self._bin_pixels, np.float32)
        self._line_pixels = max(math.ceil(_NARROWEST_NM / spacing_nm), 2)
        bin_nm = spacing_nm * self._bin_pixels
        self._flank_bins, self._ripple_bins = round(_FLANK_NM / bin_nm), round(_RIPPLE_NM / bin_nm)
        self._centre, self._flanks = np.zeros((2, 2 * self._flank_bins + 2), np.float32)
        self._centre[self._flank_bins : self._flank_bins + 2] = 0.5
        self._flanks[[0, 1, -2, -1]] = 0.25
        self._glances = {  # above 0 wherever a closer look might find a line
            sign: sign * (self._centre - self._flanks) - HELD_MARGIN * _LEAST_HEIGHT * self._flanks for sign in (1, -1)
        }
        self._evenness = None if reference_counts is None else _evenness(reference_counts, _PATTERN_NM / spacing_nm)

    def finds(self, light: FloatArray, brightest: float, margin: float = 1.0, sign: Literal[1, -1] = 1) -> bool:
        """Whether there is a line. A `sign` of -1 looks for one that is upside down."""
        if not self.possible:
            return False
        even = light if self._evenness is None else light * self._evenness
        floor = _LEAST_SHARE_OF_PEAK * max(brightest, 0.0)
        excess = np.correlate(self._binned(even), self._glances[sign])
        return excess.item(excess.argmax()) > floor / 2 and self._look_closely(even, floor, margin, sign)

    def _binned(self, light: FloatArray) -> FloatArray:
        binned: FloatArray = light[self._whole].reshape(-1, self._bin_pixels).dot(self._shares)
        return binned

    def _look_closely(self, light: FloatArray, floor: float, margin: float, sign: int) -> bool:
        binned = self._binned(_without_spikes(sign * light, self._line_pixels))
        flanks = np.correlate(binned, self._flanks)
        heights, under = np.correlate(binned, self._centre) - flanks, sign * flanks
        heights -= running_median(heights, 6 * self._flank_bins + 1)  # the spectrum's own broad curvature
        # The model gives the noise its shape, and the frame its size, which takes in any pattern of the detector's.
        noise = np.sqrt(self._noise.variance(under))
        noise *= 1.48 * float(np.median(np.abs(heights) / noise))
        tall = heights > margin * np.maximum(np.maximum(_LEAST_HEIGHT * under, floor), _NOISE_SIGMAS * noise)
        # A line leaves a negative height a flank away on both sides. An edge or a broad crest does not.
        padded, reach = np.pad(heights, self._flank_bins), 2 * self._flank_bins
        candidates = np.flatnonzero(tall & (np.maximum(padded[:-reach], padded[reach:]) < -_LEAST_LOBE * heights))
        if not candidates.size:
            return False
        sides = sliding_window_view(np.pad(np.abs(heights), self._ripple_bins + reach, "reflect"), self._ripple_bins)
        left, right = sides[candidates], sides[candidates + self._ripple_bins + 2 * reach + 1]  # past its own lobes
        ripple = np.maximum(np.median(left, axis=1), np.median(right, axis=1))
        return bool((heights[candidates] > margin * _OVER_RIPPLE * ripple).any())


def _without_spikes(light: FloatArray, least_pixels: int) -> FloatArray:
    """Cuts off every peak that is narrower than `least_pixels`, as a hot pixel or a cosmic ray is."""
    padded = np.pad(light, least_pixels - 1, "edge")
    lowest = sliding_window_view(padded, padded.size - least_pixels + 1).min(axis=0)
    opened: FloatArray = sliding_window_view(lowest, light.size).max(axis=0)
    return opened


def _evenness(reference_counts: FloatArray, width_pixels: float) -> FloatArray:
    """Factors that divide the reference's fine structure out. They keep its broad shape, so noise stays in counts.

    They are capped, or stray light at the foot of a filter's edge would be lifted into a line.
    """
    logs = np.log(np.maximum(reference_counts, LIT_FRACTION * reference_counts.max()))
    window = np.hanning(int(width_pixels) | 1)
    broad = np.convolve(np.pad(logs, window.size // 2, "edge"), window / window.sum(), "valid")
    return np.asarray(np.minimum(np.exp(broad - logs), _MOST_LIFT), np.float32)

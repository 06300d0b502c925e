"""Narrow lines in a spectrum. Neither a filament nor tissue has any, so they are the room's, wherever they lie."""

import math
from functools import reduce

import numpy as np

from ...core.arrays import FloatArray
from ...core.setup import Setup
from ...core.smoothing import middle
from ...models.views import equal_shares
from ..correction import LIT_FRACTION
from .bands import Bands
from .noise import NoiseModel

_COARSEST_NM = 1.8  # between pixels. Past this, a line cannot be told from one odd pixel
_LEAST_SPAN_NM = 50.0
_BIN_NM, _FLANK_NM = 1.0, 4.0
_NARROWEST_NM = 1.0

# A line must pass each of these.
_LEAST_HEIGHT = 0.02  # of the light under it. Clean frames of a real forearm reach 0.015
_LEAST_SHARE_OF_PEAK = 0.004  # on top of that, for where there is little light under it
_NOISE_SIGMAS = 6
_GAIN_SIGMAS = 4  # fewer will do, since the gains are drawn once and the noise in every frame
_OVER_RIPPLE, _RIPPLE_NM = 4.0, 32.0  # times the median height to either side. Etaloning has crests all along
_STRANGER_OVER_RIPPLE = 7.0  # with no reference, and where no common lamp has a line. Uneven etaloning has tall crests
_LEAST_LOBE = 0.15  # of its height

# Mercury, argon, sodium, and the europium phosphor.
_COMMON_LINES_NM = (
    *(404.7, 435.8, 546.1, 578.0, 1014.0),
    *(696.5, 706.7, 738.4, 750.8, 763.5, 772.4, 794.8, 801.2, 811.2, 826.5, 842.0, 912.3),
    *(589.3, 819.0),
    611.3,
)
_COMMON_WITHIN_NM = 1.5

_HELD_MARGIN = 0.75  # of each limit, for a line that was there a frame ago, so that noise lets no frame through
_TYPICAL_HEIGHT = 0.07  # a real tube gave 0.17. Where ripple or noise would hide this much, lines are not assessed
_BRIGHT_SHARE = 0.2  # of the peak
_SIGMAS_PER_MEDIAN = 1.48  # of the sizes of normal noise
_PATTERN_NM, _MOST_LIFT = 40.0, 1.5


class LineSearch:
    """A line's height is that of about 2 nm of the spectrum over the mean of two flanks, 4 nm to either side."""

    def __init__(self, setup: Setup, noise: NoiseModel, reference_counts: FloatArray | None, sign: int = 1) -> None:
        """A `sign` of -1 looks for lines that are upside down."""
        axis = setup.instrument.axis
        spacing_nm = float(np.median(np.diff(axis))) if axis.size > 1 else np.inf
        self._possible = spacing_nm <= _COARSEST_NM and spacing_nm * axis.size >= _LEAST_SPAN_NM
        if not self._possible:
            return
        self._noise, self._sign = noise, sign
        self._bins = Bands(axis, pixels=max(round(_BIN_NM / spacing_nm), 1))
        self._line_pixels = max(math.ceil(_NARROWEST_NM / spacing_nm), 2)
        bin_nm = spacing_nm * self._bins.pixels
        self._flank_bins, self._ripple_bins = round(_FLANK_NM / bin_nm), round(_RIPPLE_NM / bin_nm)
        centre, self._flanks = np.zeros((2, 2 * self._flank_bins + 2), np.float32)
        centre[self._flank_bins : self._flank_bins + 2] = 0.5
        self._flanks[[0, 1, -2, -1]] = 0.25
        self._height = centre - self._flanks
        self._curvature = equal_shares(6 * self._flank_bins + 1, np.float32)
        # Each falls below 0: at a height that is tall enough, and at a lobe of a third of that.
        self._too_low = _LEAST_HEIGHT * self._flanks - sign * self._height
        self._no_lobe = _LEAST_HEIGHT * self._flanks + 3 * sign * self._height
        self._glance_noise = 4 * noise.read_noise / self._bins.pixels**0.5
        apart_nm = np.abs(np.correlate(self._bins.axis, centre)[:, None] - _COMMON_LINES_NM).min(axis=1)
        is_stranger = (apart_nm > _COMMON_WITHIN_NM) & (reference_counts is None)
        self._over_ripple = np.where(is_stranger, _STRANGER_OVER_RIPPLE, _OVER_RIPPLE)
        self._evenness = np.ones(axis.size, np.float32)
        if reference_counts is not None:
            self._evenness = _evenness(reference_counts, _PATTERN_NM / spacing_nm)
        self._bin_evenness = 1 / self._bins.means(1 / self._evenness)
        lift = np.maximum(np.correlate(self._bin_evenness, centre), 1)  # of the noise too
        self._height_noise = lift * np.sqrt(self._height @ self._height / self._bins.pixels)

    def finds(self, light: FloatArray, brightest: float, frames: int = 1, held: bool = False) -> bool:
        """Whether the mean of some frames has a line. `held` says that the last frame had one."""
        if not self._possible:
            return False
        floor = _LEAST_SHARE_OF_PEAK * brightest
        if not held and self._glance(light) <= max(floor, self._glance_noise / frames**0.5):
            return False
        return self._look_closely(light, floor, frames, _HELD_MARGIN if held else 1.0)

    def _glance(self, light: FloatArray) -> float:
        """The counts by which anything that is shaped like a line exceeds the least height. It runs on every frame."""
        binned, flank = self._bins.means(light) * self._bin_evenness, self._flank_bins
        lobes = np.correlate(binned, self._no_lobe)
        doubts = np.maximum(lobes[: -2 * flank], lobes[2 * flank :])
        np.maximum(doubts, np.correlate(binned, self._too_low)[flank:-flank], out=doubts)
        return -float(doubts.item(doubts.argmin()))

    def would_show_one(self, light: FloatArray) -> bool:
        """Whether a tube's line would stand out of this spectrum, over most of its brighter part."""
        if not self._possible:
            return False
        heights, under = self._heights(light * self._evenness)
        bright = under > _BRIGHT_SHARE * abs(under.max())
        shares = np.sort(np.abs(heights[bright]) / under[bright])
        return bool(shares.size and _OVER_RIPPLE * shares[3 * shares.size // 4] < _TYPICAL_HEIGHT)

    def _heights(self, light: FloatArray) -> tuple[FloatArray, FloatArray]:
        """At each bin, and the light under them."""
        binned = self._bins.means(light)
        heights = np.correlate(binned, self._height)
        heights -= np.correlate(heights, self._curvature, "same")  # the spectrum's own. A line and its lobes add none
        return heights, self._sign * np.correlate(binned, self._flanks)

    def _look_closely(self, light: FloatArray, floor: float, frames: int, margin: float) -> bool:
        without_hot = _without_spikes(self._sign * light * self._evenness, self._line_pixels)
        without_dead = -_without_spikes(-without_hot, self._line_pixels)
        heights, under = self._heights(without_dead)
        over_scatter = self._over_scatter(np.abs(heights), under, frames)
        tall = heights > margin * np.maximum(_LEAST_HEIGHT * under + floor, over_scatter)
        flank = self._flank_bins
        places = (np.flatnonzero(tall[flank:-flank]) + flank).tolist()
        return any(self._stands_alone(heights, place, margin) for place in places)

    def _over_scatter(self, sizes: FloatArray, under: FloatArray, frames: int) -> FloatArray:
        """The height that neither noise nor the pixels' uneven gains can reach. `sizes` are unsigned heights."""
        modelled = self._height_noise * np.sqrt(self._noise.variance(under) / frames)
        noise = modelled * max(_SIGMAS_PER_MEDIAN * middle(sizes / modelled), 1.0)  # the model's is the least
        bright = under >= _BRIGHT_SHARE * under.max()
        gains = _SIGMAS_PER_MEDIAN * middle(sizes[bright] / under[bright]) if under.max() > 0 else 0.0
        limits: FloatArray = np.maximum(_NOISE_SIGMAS * noise, _GAIN_SIGMAS * gains * under)
        return limits

    def _stands_alone(self, heights: FloatArray, place: int, margin: float) -> bool:
        height, flank = heights[place], self._flank_bins
        # A line leaves a negative height a flank away on both sides. An edge or a broad crest does not.
        if max(heights[place - flank], heights[place + flank]) > -_LEAST_LOBE * height:
            return False
        left, right = heights[: max(place - 2 * flank, 0)], heights[place + 2 * flank + 1 :]  # past those lobes
        return all(
            height > margin * self._over_ripple[place] * middle(np.abs(side))
            for side in (left[-self._ripple_bins :], right[: self._ripple_bins])
            if side.size
        )


def _without_spikes(light: FloatArray, least_pixels: int) -> FloatArray:
    """Cuts off every peak that is narrower than `least_pixels`, as a hot pixel or a cosmic ray is."""
    runs = light.size - least_pixels + 1
    lowest = reduce(np.minimum, (light[start : start + runs] for start in range(least_pixels)))
    opened = np.full_like(light, -np.inf)
    for start in range(least_pixels):
        np.maximum(opened[start : start + runs], lowest, out=opened[start : start + runs])
    return opened


def _evenness(reference_counts: FloatArray, width_pixels: float) -> FloatArray:
    """Factors that divide the reference's fine structure out. They keep its broad shape, so noise stays in counts.

    They are capped, or stray light at the foot of a filter's edge would be lifted into a line.
    """
    logs = np.log(np.maximum(reference_counts, LIT_FRACTION * reference_counts.max()))
    window = np.hanning(int(width_pixels) | 1)
    broad = np.convolve(np.pad(logs, window.size // 2, "edge"), window / window.sum(), "valid")
    return np.asarray(np.minimum(np.exp(broad - logs), _MOST_LIFT), np.float32)

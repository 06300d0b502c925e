"""Whether a probe that moved has come to rest on the same tissue. If not, it may be on another person."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from ...core.setup import Setup
from .bands import Bands
from .blood import BloodFit
from .noise import NoiseModel

_ROW_PERIOD_S, _ROWS = 0.2, 6
_NOISE_SIGMAS = 7
_MOST_RESHAPING, _MOST_UNEXPLAINED = 0.025, 0.005  # of the brightest band
_LONG_EXPOSURE_MS = 2000.0
LIFTED_SHARE = 0.6  # of the light. A lift as long as one frame leaves a half of one at most
_PACE_MARGIN = 3  # blood may have changed this much faster while the probe moved than before or after


@dataclass(frozen=True)
class _Glimpse:
    stamp_s: float
    bands: FloatArray


class PlacementWatch:
    """Two people differ much as one person's blood does at two times, so shape alone cannot tell them apart.

    But blood that changes is seen changing, just before the move or just after it.
    """

    def __init__(self, setup: Setup) -> None:
        self._bands, self._noise = Bands(setup.instrument.axis), NoiseModel(setup)
        self._blood = BloodFit(setup.instrument.axis, self._bands)
        self._lifted = False
        self._hides_lifts = setup.settings.integration_ms >= _LONG_EXPOSURE_MS  # no frame need be wholly dark
        self._before: deque[_Glimpse] = deque(maxlen=_ROWS)
        self._after: deque[_Glimpse] = deque(maxlen=_ROWS)

    def note_good_frame(self, light: FloatArray, stamp_s: float) -> None:
        self._note(self._before, light, stamp_s)

    def note_moving_frame(self, light: FloatArray, stamp_s: float, jumped: bool) -> None:
        """A probe is called moving for a while after its last jump. Those frames show what the blood does there."""
        if self._hides_lifts and self._bands.means(light).sum() < LIFTED_SHARE * self._before[-1].bands.sum():
            self._lifted = True
        if jumped:
            self._after.clear()  # and this frame is partly from before
        else:
            self._note(self._after, light, stamp_s)

    def _note(self, rows: deque[_Glimpse], light: FloatArray, stamp_s: float) -> None:
        if not rows or stamp_s - rows[-1].stamp_s >= _ROW_PERIOD_S:
            rows.append(_Glimpse(stamp_s, self._bands.means(light)))

    def is_elsewhere(self, light: FloatArray, stamp_s: float) -> bool:
        """Given the first good frame after a move."""
        if self._lifted:
            return True
        self._after.append(_Glimpse(stamp_s, self._bands.means(light)))
        last, first = self._before[-1], self._after[0]
        pace = max(_reshaping_per_s(self._before), _reshaping_per_s(self._after))
        self._before.clear()
        self._after.clear()
        if _reshaping(last, first) > _MOST_RESHAPING + _PACE_MARGIN * pace * (first.stamp_s - last.stamp_s):
            return True
        noise = self._noise.band_noise(last.bands, self._bands.pixels)
        change = self._blood.explain(last.bands, first.bands, noise)
        return bool((change.unexplained > _MOST_UNEXPLAINED * change.light.max() + _NOISE_SIGMAS * noise).any())


def _reshaping(one: _Glimpse, other: _Glimpse) -> float:
    """The largest difference between two shapes, whatever their levels."""
    shape, other_shape = (row.bands / max(float(np.abs(row.bands).sum()), 1e-9) for row in (one, other))
    return float(np.abs(shape - other_shape).max() / max(shape.max(), 1e-9))


def _reshaping_per_s(rows: deque[_Glimpse]) -> float:
    elapsed_s = rows[-1].stamp_s - rows[0].stamp_s
    return _reshaping(rows[0], rows[-1]) / elapsed_s if elapsed_s > 0 else 0.0

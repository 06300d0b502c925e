"""Telling a counter or timestamp from a pixel. Taken for one, it would shift every wavelength.

A pixel's noise soon takes it down about as far as up, which clears it for good. A counter falls only when it wraps.
Light that grows can hold a pixel on a rising course too, but it raises other pixels with it.
"""

from collections import deque

import numpy as np

from ...core.arrays import FloatArray

_END_FIELDS = 3  # watched at each end of a row
_EQUAL_RISES, _UNEQUAL_RISES = 6, 12  # that show a counter, and a timestamp with jitter
_LONGEST_TICK_S = 1.5  # a clock in whole seconds stands still for less
_LEAST_CORRELATION, _LEAST_SHARE = 0.9, 0.05  # of a pixel that rises along with a field


class _Suspect:
    def __init__(self, now_s: float) -> None:
        self.changed_s = now_s
        self.steps: deque[float] = deque(maxlen=4)
        self.rises: deque[float] = deque(maxlen=_UNEQUAL_RISES)
        self.inner_pixels: deque[FloatArray] = deque(maxlen=_UNEQUAL_RISES)  # at each rise

    def add(self, step: float, inner_pixels: FloatArray, now_s: float) -> None:
        if step == 0:
            return
        self.changed_s = now_s
        self.steps.append(step)
        if step > 0:
            self.rises.append(step)
            self.inner_pixels.append(inner_pixels)

    def is_pixel(self, now_s: float) -> bool:
        falls = [-step for step in self.steps if step < 0]
        if len(falls) > 1 or now_s - self.changed_s > _LONGEST_TICK_S:
            return True
        return bool(falls and self.rises) and falls[0] <= 2 * min(self.rises)

    def is_counter(self) -> bool:
        rises = np.array(self.rises)
        if rises.size < _EQUAL_RISES:
            return False
        enough_rises = rises.size == _UNEQUAL_RISES or bool(np.allclose(rises, rises[0]))
        return enough_rises and not _any_rises_with(np.cumsum(rises), np.array(self.inner_pixels))


def _any_rises_with(course: FloatArray, pixels: FloatArray) -> bool:
    course, pixels = course - course.mean(), pixels - pixels.mean(axis=0)
    covariances, length = course @ pixels, np.linalg.norm(course)
    correlated = covariances > _LEAST_CORRELATION * length * np.linalg.norm(pixels, axis=0)
    return bool((correlated & (covariances > _LEAST_SHARE * length**2)).any())


class CounterWatch:
    """Follows the fields at both ends of a row, until each has behaved like a pixel."""

    def __init__(self, size: int) -> None:
        each_end = max(1, min(_END_FIELDS, size // 4))
        self.end_fields = [*range(each_end), *range(size - each_end, size)]
        self.undecided = set(self.end_fields)
        self._inner = slice(each_end, size - each_end)
        self._suspects: dict[int, _Suspect] = {}
        self._previous: FloatArray | None = None

    def skip_gap(self) -> None:
        """Rows were missed, so the next step says nothing."""
        self._previous = None

    def add(self, values: FloatArray, now_s: float) -> list[int]:
        """The places of the fields that are now shown to count."""
        previous, self._previous = self._previous, values
        for place in sorted(self.undecided):
            if previous is None:
                self._suspects.setdefault(place, _Suspect(now_s)).changed_s = now_s
                continue
            suspect = self._suspects[place]
            suspect.add(values[place] - previous[place], values[self._inner], now_s)
            if suspect.is_pixel(now_s):
                self.undecided.remove(place)
        return [place for place in sorted(self.undecided) if self._suspects[place].is_counter()]

"""Frames, which jitter and have gaps, as evenly spaced samples. Only a block at a time is in memory."""

import math
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import FloatArray

BLOCK_ROWS = 16_384
_GAP_SPACINGS = 1.75  # one lost frame makes 2, and jitter seldom makes as much
_NEIGHBOURS = 4  # on each side. They tell the usual spacing, which changes with the exposure
_TIME, _RESTARTED, _VALUES = 0, 1, slice(2, None)


class FrameSpool:
    """Each frame's values, held in a scratch file. Add every frame, in order, before reading."""

    def __init__(self, file: IO[bytes], values: int) -> None:
        self._file, self._columns = file, 2 + values
        self.frames = 0

    def add(self, time_s: float, restarted: bool, values: Sequence[float]) -> None:
        self._file.write(np.array([time_s, restarted, *values], float).tobytes())
        self.frames += 1

    def period_s(self) -> float:
        """The mean of the usual spacings, with which samples keep in step with frames that only jitter."""
        starts = range(0, self.frames - 1, BLOCK_ROWS)
        spacings = [
            np.diff(self._read(start, start + BLOCK_ROWS + 1)[:, _TIME])[:: len(starts)].copy() for start in starts
        ]
        spacings_s = np.concatenate(spacings)
        median_s = np.quantile(spacings_s[spacings_s > 0], 0.5, method="lower")
        return float(
            spacings_s[(spacings_s > median_s / _GAP_SPACINGS) & (spacings_s < median_s * _GAP_SPACINGS)].mean()
        )

    def samples(self, zero_s: float, period_s: float, count: int) -> Iterator[tuple[slice, FloatArray]]:
        """Blocks of rows, with their places. Each row is the nearest frame's, or all NaN in a gap."""
        done = 0
        for start in range(0, self.frames, BLOCK_ROWS):
            stop = start + BLOCK_ROWS
            frames = self._read(max(start - _NEIGHBOURS - 1, 0), stop + _NEIGHBOURS + 1)
            end = count
            if stop < self.frames:
                end = min(math.ceil((self._read(stop, stop + 1)[0, _TIME] - zero_s) / period_s), count)
            from_s, to_s = _reaches_s(frames, period_s)
            while done < end:
                places = slice(done, min(done + BLOCK_ROWS, end))
                times_s = zero_s + period_s * np.arange(places.start, places.stop)
                nearest = np.maximum(np.searchsorted(from_s, times_s, "right") - 1, 0)
                reached = (from_s[nearest] <= times_s) & (times_s <= to_s[nearest])
                yield places, np.where(reached[:, None], frames[nearest, _VALUES], np.nan)
                done = places.stop

    def _read(self, start: int, stop: int) -> FloatArray:
        row_bytes = 8 * self._columns
        self._file.seek(start * row_bytes)
        return np.frombuffer(self._file.read((stop - start) * row_bytes)).reshape(-1, self._columns)


def _reaches_s(frames: FloatArray, period_s: float) -> tuple[FloatArray, FloatArray]:
    """The span that each frame stands for: half way to its neighbour, but only half a sample into a gap."""
    times_s = frames[:, _TIME]
    spacings_s = np.diff(times_s)
    windows = sliding_window_view(np.pad(spacings_s, _NEIGHBOURS, mode="reflect"), 2 * _NEIGHBOURS + 1)
    usual_s = np.where(frames[1:, _RESTARTED], period_s, np.maximum(np.median(windows, axis=1), period_s))
    is_gap, middles_s = spacings_s > _GAP_SPACINGS * usual_s, times_s[:-1] + spacings_s / 2
    from_s, to_s = times_s - period_s / 2, times_s + period_s / 2
    from_s[1:] = np.where(is_gap, from_s[1:], middles_s)
    to_s[:-1] = np.where(is_gap, to_s[:-1], middles_s)
    return from_s, to_s

"""The quadratic Savitzky-Golay filter and its transpose, on any rising axis.

Each pixel's parabola is fitted against the axis itself. SciPy's filter takes pixels to be evenly spaced, and has no
transpose.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.arrays import FloatArray

_BLOCK_ROWS, _BLOCK_PIXELS = 32, 32
_SAME_SPACING = 1e-10  # of a block's width: what rounding leaves of an even axis


class _Block(NamedTuple):
    """A stretch of the filter's banded matrix. Multiplying by blocks is several times quicker than window sums."""

    read: slice
    written: slice
    matrix: FloatArray  # pixels read by pixels written


def savgol_filter(axis: FloatArray, spectra: FloatArray, window: int, derivative: int) -> FloatArray:
    """The value or derivative at each pixel of the parabola through its window. At the ends, windows move inward.

    Every spectrum goes through the same arithmetic, so a pixel that is constant across spectra stays exactly so.
    """
    rows, blocks = spectra.reshape(-1, axis.size), _blocks(axis.astype(float).tobytes(), window, derivative)
    values = np.empty((len(rows) + -len(rows) % _BLOCK_ROWS, axis.size))
    for start in range(0, len(rows), _BLOCK_ROWS):
        batch = rows[start : start + _BLOCK_ROWS]
        if len(batch) < _BLOCK_ROWS:  # BLAS rounds the odd rows of a product in another way
            batch = np.pad(batch, ((0, _BLOCK_ROWS - len(batch)), (0, 0)))
        for read, written, matrix in blocks:
            np.matmul(batch[:, read], matrix, out=values[start : start + _BLOCK_ROWS, written])
    return values[: len(rows)].reshape(spectra.shape)


def savgol_transpose(axis: FloatArray, weights: FloatArray, window: int, derivative: int) -> FloatArray:
    """The weights `w` for which `w @ spectrum` equals `weights @ savgol_filter(spectrum)`."""
    moved = np.zeros(weights.shape)
    for read, written, matrix in _blocks(axis.astype(float).tobytes(), window, derivative):
        moved[:, read] += weights[:, written] @ matrix.T
    return moved


@lru_cache(maxsize=16)  # training takes the same few filters through every fold
def _blocks(axis_bytes: bytes, window: int, derivative: int) -> tuple[_Block, ...]:
    axis = np.frombuffer(axis_bytes)
    firsts = np.clip(np.arange(axis.size) - window // 2, 0, axis.size - window)  # of each pixel's window
    blocks, previous = list[_Block](), np.empty(0)
    for start in range(0, axis.size, _BLOCK_PIXELS):
        written = slice(start, start + _BLOCK_PIXELS)
        read = slice(firsts[start], firsts[written][-1] + window)
        offsets = axis[read] - axis[start]
        inside = offsets.size == _BLOCK_PIXELS + window - 1  # no window of the block was moved
        if inside and offsets.size == previous.size and np.abs(offsets - previous).max() < _SAME_SPACING * offsets[-1]:
            blocks.append(_Block(read, written, blocks[-1].matrix))
            continue
        windows = firsts[written] + np.arange(window)[:, None]
        matrix = np.zeros((offsets.size, windows.shape[1]))
        np.put_along_axis(matrix, windows - read.start, _taps(axis[windows] - axis[written], derivative), axis=0)
        blocks.append(_Block(read, written, matrix))
        previous = offsets
    return tuple(blocks)


def _taps(offsets: FloatArray, derivative: int) -> FloatArray:
    """For each column of positions, the weights that give the fitted parabola's value or derivative at 0.

    The fit is a sum of three polynomials that are orthogonal over the column, so no equations need solving.
    """
    centre = offsets.mean(axis=0)
    line = offsets - centre
    squares = line * line
    variance = squares.mean(axis=0)
    skew = (squares * line).mean(axis=0) / variance
    curve = squares - skew * line - variance
    constant_at_0, line_at_0, curve_at_0 = (
        (1, -centre, centre * centre + skew * centre - variance),
        (0, 1, -2 * centre - skew),
        (0, 0, 2),
    )[derivative]
    taps: FloatArray = constant_at_0 + line * (line_at_0 / variance) + curve * (curve_at_0 / (curve**2).mean(axis=0))
    return taps / len(offsets)

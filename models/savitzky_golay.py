"""The quadratic Savitzky-Golay filter and its transpose.

SciPy has the filter but not its transpose. The daemon imports this module, and scipy.signal takes 0.6 s to load.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import FloatArray

_BLOCK_ROWS, _BLOCK_PIXELS = 16, 32


def savgol_filter(spectra: FloatArray, window: int, derivative: int) -> FloatArray:
    """Filter along the last axis, as SciPy's `savgol_filter` does with `polyorder=2`.

    Every spectrum goes through the same arithmetic, so a pixel that is constant across spectra stays exactly so.
    """
    coefficients, half = _coefficients(window, derivative), window // 2
    values = _correlated(spectra.reshape(-1, spectra.shape[-1]), coefficients[half]).reshape(spectra.shape)
    values[..., :half] = np.vecdot(spectra[..., None, :window], coefficients[:half])
    values[..., -half:] = np.vecdot(spectra[..., None, -window:], coefficients[half + 1 :])
    return values


def savgol_transpose(weights: FloatArray, window: int, derivative: int) -> FloatArray:
    """The weights `w` for which `w @ spectrum` equals `weights @ savgol_filter(spectrum)`."""
    coefficients, half = _coefficients(window, derivative), window // 2
    moved = _correlated(np.pad(weights[:, half:-half], ((0, 0), (half, half))), coefficients[half, ::-1])
    moved[:, :window] += weights[:, :half] @ coefficients[:half]
    moved[:, -window:] += weights[:, -half:] @ coefficients[half + 1 :]
    return moved


def _coefficients(window: int, derivative: int) -> FloatArray:
    """Row i gives the fitted parabola's value or derivative at pixel i of the window."""
    positions = np.arange(window) - window // 2
    parabolas = np.polynomial.polynomial.polyder(np.linalg.pinv(np.vander(positions, 3, increasing=True)), derivative)
    return np.ascontiguousarray(np.polynomial.polynomial.polyval(positions, parabolas).T)


def _correlated(rows: FloatArray, taps: FloatArray) -> FloatArray:
    """With zeros beyond the ends. Blocks of pixels times a banded matrix are several times quicker than window sums."""
    pixels, half, columns = rows.shape[1], taps.size // 2, np.arange(_BLOCK_PIXELS)
    band = np.zeros((_BLOCK_PIXELS + 2 * half, _BLOCK_PIXELS))
    band[np.arange(taps.size)[:, None] + columns, columns] = taps[:, None]
    padded = np.pad(rows, ((0, 0), (half, half + -pixels % _BLOCK_PIXELS)))
    blocks = sliding_window_view(padded, len(band), axis=1)[:, ::_BLOCK_PIXELS]
    sums = np.empty((*blocks.shape[:2], _BLOCK_PIXELS))
    for start in range(0, len(rows), _BLOCK_ROWS):
        at = slice(start, start + _BLOCK_ROWS)
        np.matmul(blocks[at].copy(), band, out=sums[at])  # BLAS cannot take blocks that overlap
    return sums.reshape(len(rows), blocks.shape[1] * _BLOCK_PIXELS)[:, :pixels]

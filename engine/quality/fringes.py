"""The interference fringes of a cracked fiber."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import BoolArray, FloatArray

FRINGE_LEAST_PIXELS = 64
_FRINGE_DEPTH = 0.01
_FRINGE_POINTS, _FRINGE_LEAST_CYCLES = 256, 12


def has_fringes(axis_nm: FloatArray, reflectance: FloatArray, bright: BoolArray) -> bool:
    """A crack is an air gap, whose interference is one pure tone over wavenumber. No tissue has that."""
    pixels = np.flatnonzero(bright & (reflectance > 0))
    unbroken_runs = np.split(pixels, np.flatnonzero(np.diff(pixels) > 8) + 1)
    pixels = max(unbroken_runs, key=len)  # a gap would add false tones
    if pixels.size < FRINGE_LEAST_PIXELS or axis_nm[pixels[0]] <= 0:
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

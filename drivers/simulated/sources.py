"""The halogen lamp and the room's lights, in photons."""

import numpy as np

from ...core.arrays import FloatArray
from ...models.optics.chromophores import GRID_NM, band

FILAMENT_K = 2900.0
_SECOND_RADIATION_CONSTANT_NM_K = 1.4388e7
_LONG_PASS = 1 / (1 + np.exp((635 - GRID_NM) / 2.5))
_AGE_COOLING_PER_H = 1e-5
_AGE_DARKENING_PER_H = 1.5e-4
# Mercury, the europium phosphor and argon, as wavelength and height.
_FLUORESCENT_LINES = ((546.1, 3.0), (578.0, 0.8), (587.6, 0.6), (611.3, 2.5), (631.0, 0.5), (763.5, 0.1), (811.5, 0.15))
# Argon's alone, which are all that a tube sends through a long-pass filter.
_ARGON_LINES = ((763.5, 0.55), (772.4, 0.3), (794.8, 0.25), (801.5, 0.35), (811.5, 1.0), (842.5, 0.3))


def planck(wavelengths_nm: FloatArray, kelvin: float) -> FloatArray:
    photons: FloatArray = (800 / wavelengths_nm) ** 4 / np.expm1(
        _SECOND_RADIATION_CONSTANT_NM_K / kelvin / wavelengths_nm
    )
    return photons


def filament_k(age_h: float) -> float:
    """A filament thins with age, so it draws less power and runs redder."""
    return FILAMENT_K * (1 - _AGE_COOLING_PER_H * age_h)


def lamp_spectrum(age_h: float) -> FloatArray:
    """The warm lamp, through its darkening bulb and its filter."""
    photons: FloatArray = planck(GRID_NM, filament_k(age_h)) * np.exp(-_AGE_DARKENING_PER_H * age_h) * _LONG_PASS
    return photons


def room_spectrum() -> FloatArray:
    """A white LED's phosphor, fluorescent tubes, and daylight with the bands of oxygen and water vapour."""
    sun = planck(GRID_NM, 5800)
    daylight = 0.3 * sun / sun.max() * (1 - 0.6 * band(761, 2.5)) * (1 - 0.6 * band(940, 18))
    tubes = np.sum([height * band(centre_nm, 1.2) for centre_nm, height in _FLUORESCENT_LINES], axis=0)
    photons: FloatArray = band(595, 50) + daylight + tubes
    return photons


def filtered_tube_spectrum() -> FloatArray:
    """A fluorescent tube behind a filter that passes nothing visible. The tallest line has a height of 1."""
    photons: FloatArray = np.sum([height * band(centre_nm, 0.6) for centre_nm, height in _ARGON_LINES], axis=0)
    return photons


def filtered_daylight_spectrum() -> FloatArray:
    """Daylight behind such a filter, 1 at its peak. The air's bands are left out, so that no feature gives it away."""
    photons: FloatArray = planck(GRID_NM, 5800) * _LONG_PASS
    return photons / float(photons.max())

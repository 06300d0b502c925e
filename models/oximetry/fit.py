"""The diffusion model, fitted to the derivative of log reflectance by wavelength, in which coupling drops out.

One spectrum cannot fix every unknown, so each has a usual value and a spread, and the most probable set is found.
The spread that is left then says how well the spectrum has fixed it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ..optics.diffusion import reflectance
from .binning import Binned


class Unknowns(NamedTuple):
    log_blood: float  # blood, water and fat are shares of the volume
    saturation: float
    water: float
    cool_share: float  # of the water. Skin is cooler than the body, and a phantom is at room temperature
    fat: float
    background_per_mm: float
    log_musp: float  # at 800 nm
    scattering_power: float
    shift_nm: float  # of the instrument's axis
    blur_nm2: float  # the variance of its line shape
    stray: float  # light that missed the tissue, as a share of each spectrum's highest reflectance
    stray_growth: float  # of that share, from the nearest separation to the farthest
    melanin_mm: float  # its share of the epidermis, times the path there. From here on, each adds to log reflectance
    tilt: float  # what a placement or the lamp adds in 200 nm
    bend: float


_USUAL_AND_SPREAD = {
    "log_blood": (np.log(0.02), 1.0),
    "saturation": (0.65, 0.5),
    "water": (0.65, 0.2),
    "cool_share": (0.3, 0.5),
    "fat": (0.15, 0.2),
    "background_per_mm": (0.001, 0.001),
    "log_musp": (np.log(1.1), 0.4),
    "scattering_power": (1.0, 0.4),
    "shift_nm": (0.0, 1.5),
    "blur_nm2": (4.0, 25.0),
    "stray": (0.02, 0.04),
    "stray_growth": (0.0, 0.03),
    "melanin_mm": (0.02, 0.03),
    "tilt": (0.0, 0.04),
    "bend": (0.0, 0.01),
}
_USUAL, _SPREAD = np.array([_USUAL_AND_SPREAD[name] for name in Unknowns._fields]).T
_ADDED = slice(Unknowns._fields.index("melanin_mm"), None)

# What a sound spectrum may differ from the model by, in log reflectance, besides its noise.
_DRIFT_PER_ROOT_NM = 0.0015  # since tissue is no uniform half-space. A real blood phantom's spectra need about 0.001
_BIN_ERROR = 0.0005
_DIM_DRIFT_PER_ROOT_NM = 0.0004  # of the highest reflectance, since a wrong dark counts most where light is least

_STEP = 1e-5
_LEAST_MUA = 1e-4
_MOST_ITERATIONS, _SETTLED = 30, 0.02


@dataclass(frozen=True)
class Fit:
    found: Unknowns
    covariance: FloatArray  # in the order of `Unknowns`
    misfit: float  # the residual over what noise and the model's own error would leave. At most about 1 when sound
    oddness: float  # the furthest that an unknown lies from its usual value, in spreads
    settled: bool
    centres_nm: FloatArray  # of the bins that were fitted

    def error(self, **weights: float) -> float:
        """The standard error of a weighted sum of unknowns."""
        vector = np.array([weights.get(name, 0.0) for name in Unknowns._fields])
        return float(np.sqrt(vector @ self.covariance @ vector))


def fit_diffusion(spectra: Binned, separations_mm: FloatArray, weights: FloatArray) -> Fit:
    """Fit a weighted sum of the spectra's logarithms: their mean, or their slope against separation."""
    model = _Model(spectra, separations_mm, weights)
    whiten = _whitened_derivative(spectra, weights)
    measured = weights @ np.log(spectra.reflectance)
    offsets = np.zeros(_USUAL.size)  # from the usual values, in spreads
    last_step, pace = offsets, 1.0
    for _ in range(_MOST_ITERATIONS):  # Gauss-Newton
        predicted, gradients = model.at(_USUAL + _SPREAD * offsets)
        residual = whiten @ (measured - predicted)
        misfit = float(np.sqrt(np.mean(residual**2)))
        trust = 1 / max(misfit, 1.0) ** 2  # a spectrum that fits badly says less
        jacobian = (_SPREAD[:, None] * gradients) @ whiten.T
        precision = trust * jacobian @ jacobian.T + np.eye(offsets.size)
        downhill = trust * jacobian @ residual - offsets
        step = np.linalg.solve(precision, downhill)
        if settled := bool(step @ downhill < _SETTLED):
            break
        if step @ precision @ last_step < 0:  # it overshot
            pace *= 0.7
        last_step = pace * step / max(np.abs(step).max(), 1.0)
        offsets = offsets + last_step
    found = Unknowns(*(_USUAL + _SPREAD * offsets).tolist())
    covariance = np.linalg.inv(precision) * np.outer(_SPREAD, _SPREAD)
    return Fit(found, covariance, misfit, float(np.abs(offsets).max()), settled, spectra.centres_nm)


def _whitened_derivative(spectra: Binned, weights: FloatArray) -> FloatArray:
    """The matrix that takes differences between neighbouring bins, and makes their errors independent, of size 1."""
    variance = weights**2 @ ((spectra.noise / spectra.reflectance) ** 2 + _BIN_ERROR**2)
    dimness = (spectra.reflectance.max(axis=1, keepdims=True) / spectra.reflectance).max(axis=0)
    difference = np.diff(np.eye(variance.size), axis=0)
    drift = np.diag((_DRIFT_PER_ROOT_NM**2 + (_DIM_DRIFT_PER_ROOT_NM * dimness[1:]) ** 2) * np.diff(spectra.centres_nm))
    return np.linalg.solve(np.linalg.cholesky((difference * variance) @ difference.T + drift), difference)


class _Model:
    def __init__(self, spectra: Binned, separations_mm: FloatArray, weights: FloatArray) -> None:
        self._absorbers, self._separations_mm, self._weights = spectra.absorbers, separations_mm[:, None], weights
        self._log_wavelength = np.log(spectra.centres_nm / 800)
        across = (spectra.centres_nm - 800) / 200
        self._dimness = spectra.reflectance.max(axis=1, keepdims=True) / spectra.reflectance
        self._farness = (self._separations_mm - separations_mm.mean()) / max(np.ptp(separations_mm), 1.0)
        self._added = np.array([-spectra.melanin * weights.sum(), across, across**2])

    def at(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The weighted sum of log reflectances, and its gradient by each unknown."""
        guess = Unknowns(*values.tolist())
        plain, slopes, curves = self._absorbers
        seen = plain - guess.shift_nm * slopes + (guess.blur_nm2 + guess.shift_nm**2) / 2 * curves
        oxygenated, deoxygenated, warm, cool, fat = seen
        blood, cool_water = np.exp(guess.log_blood), guess.water * guess.cool_share
        oxygenated_blood = blood * guess.saturation
        shares = np.array([oxygenated_blood, blood - oxygenated_blood, guess.water - cool_water, cool_water, guess.fat])
        mua = np.maximum(shares @ seen + guess.background_per_mm, _LEAST_MUA)
        musp = np.exp(guess.log_musp - guess.scattering_power * self._log_wavelength)

        nudged_mua, nudged_musp = np.array([mua, mua * (1 + _STEP), mua]), np.array([musp, musp, musp * (1 + _STEP)])
        logs = self._weights @ np.log(reflectance(nudged_mua[:, None], nudged_musp[:, None], self._separations_mm))
        by_mua, by_log_musp = (logs[1] - logs[0]) / (_STEP * mua), (logs[2] - logs[0]) / _STEP
        from_tissue = np.maximum(1 - (guess.stray + guess.stray_growth * self._farness) * self._dimness, 0.05)
        by_stray = self._dimness / from_tissue
        gradients = [  # in the order of `Unknowns`
            by_mua * (shares[:2] @ seen[:2]),
            by_mua * blood * (oxygenated - deoxygenated),
            by_mua * (warm + guess.cool_share * (cool - warm)),
            by_mua * guess.water * (cool - warm),
            by_mua * fat,
            by_mua,
            by_log_musp,
            -by_log_musp * self._log_wavelength,
            by_mua * (shares @ (guess.shift_nm * curves - slopes)),
            by_mua * (shares @ curves) / 2,
            self._weights @ by_stray,
            self._weights @ (by_stray * self._farness),
            *self._added,
        ]
        return logs[0] - self._weights @ np.log(from_tissue) + values[_ADDED] @ self._added, np.array(gradients)

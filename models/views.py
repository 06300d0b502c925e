"""The preprocessing steps that are not linear: the tone (logarithm or square root) and the normalisation.

They run on every live frame, where calling NumPy costs as much as the arithmetic, so they make few calls.
"""

from typing import Any, Literal

import numpy as np

from ..core.arrays import FloatArray

Tone = Literal["linear", "log", "sqrt"]
Normalisation = Literal["none", "area", "snv"]

DARKEST = 1e-9  # the logarithm treats anything dimmer as this
_SMALLEST_SCALE, _SMALLEST_VARIANCE = 1e-18, 1e-36  # keep the normalisation of an empty spectrum finite


def viewed(spectra: FloatArray, tone: Tone, normalisation: Normalisation) -> FloatArray:
    """`area` divides by the mean magnitude. `snv` takes off the mean and divides by the standard deviation."""
    seen: FloatArray = view_with(spectra, tone, normalisation, equal_shares(spectra.shape[-1], spectra.dtype), -np.inf)
    return seen


def view_with(spectra: FloatArray, tone: Tone, normalisation: Normalisation, shares: FloatArray, least: float) -> Any:
    """`viewed`, for a caller that has `equal_shares` ready and knows that no value is below `least`."""
    if tone == "log":
        seen = np.log(spectra if least >= DARKEST else np.maximum(spectra, DARKEST))
    elif tone == "sqrt":
        seen = np.sqrt(spectra if least >= 0 else np.maximum(spectra, 0))
    else:
        seen = spectra.copy()
    columns = seen.T  # so that one number for each spectrum lines up with its pixels, for one spectrum as for many
    if normalisation == "snv":
        columns -= seen.dot(shares)
        columns *= (squared_length(seen) / len(shares) + _SMALLEST_VARIANCE) ** -0.5
    elif normalisation == "area":
        magnitudes = np.abs(seen) if tone == "log" or (tone == "linear" and least < 0) else seen
        columns *= 1 / (magnitudes.dot(shares) + _SMALLEST_SCALE)
    return seen


def equal_shares(pixels: int, dtype: Any) -> FloatArray:
    """Weights whose dot product with a spectrum is its mean, which is several times quicker than `np.mean`."""
    return np.full(pixels, 1 / pixels, dtype)


def squared_length(values: FloatArray) -> Any:
    return values.dot(values) if values.ndim == 1 else np.vecdot(values, values)

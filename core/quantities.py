"""Turning reflectance into absorbance, and back."""

import numpy as np

from .arrays import FloatArray
from .settings import Quantity

REFLECTANCE_FLOOR = 1e-6  # keeps the absorbance of zero or negative counts finite


def can_convert(given: Quantity | None, wanted: Quantity | None) -> bool:
    """An unstated quantity is taken on trust; the outlier check stands behind it."""
    return given is None or wanted is None or (given == "counts") == (wanted == "counts")


def convert(spectra: FloatArray, given: Quantity | None, wanted: Quantity | None) -> FloatArray:
    if given == "reflectance" and wanted == "absorbance":
        return np.log(np.maximum(spectra, REFLECTANCE_FLOOR)) * np.float32(-1 / np.log(10))
    if given == "absorbance" and wanted == "reflectance":
        return np.power(np.float32(10), -np.clip(spectra, -30, 30))
    return spectra

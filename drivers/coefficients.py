"""Wavelength and nonlinearity polynomials. Units store anything, so none is used unchecked."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.polynomial.polynomial import polyval
from pydantic import BeforeValidator, Field

from ..core.arrays import FloatArray

PLAUSIBLE_NM = (100.0, 6000.0)
PLAUSIBLE_RESPONSE = (0.5, 1.5)  # real detectors stay within about a fifth of linear


def split_commas(value: Any) -> Any:
    """A URI gives a list as text with commas."""
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


# The constant comes first.
Coefficients = Annotated[tuple[float, ...], BeforeValidator(split_commas), Field(min_length=1, max_length=16)]


def evaluate(coefficients: Sequence[float], at: FloatArray) -> FloatArray:
    with np.errstate(all="ignore"):  # what overflows is refused by the checks below
        return np.asarray(polyval(at, coefficients), float)


def plausible_wavelengths(wavelengths_nm: FloatArray) -> bool:
    shortest, longest = PLAUSIBLE_NM
    in_range = ((wavelengths_nm >= shortest) & (wavelengths_nm <= longest)).all()
    return bool(in_range and (np.diff(wavelengths_nm) > 0).all())


def plausible_nonlinearity(coefficients: Sequence[float], full_scale: float) -> bool:
    """Whether the correction is modest and keeps counts in order, from noise below the offset up to clipping."""
    counts = np.linspace(-0.01 * full_scale, full_scale, 2048)
    response = evaluate(coefficients, counts)
    lowest, highest = PLAUSIBLE_RESPONSE
    return bool(((response >= lowest) & (response <= highest)).all() and (np.diff(counts / response) > 0).all())

"""Whether light has come through blood, as a reference must not have."""

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.setup import Setup
from .chromophores import DEOXYGENATED_BLOOD, GRID_NM

_BLOOD_BAND_NM = (700.0, 830.0)  # round deoxyhaemoglobin's band at 760 nm
_LEAST_BLOOD_DEPTH, _LEAST_BLOOD_SHARE = 0.04, 0.7  # four real units' lamps gave a depth of 0.009 at most
_BLOOD_POINTS = 32


def shows_blood(axis_nm: FloatArray, light: FloatArray) -> bool:
    """Whether the light has deoxyhaemoglobin's band. A grating can give a dip there too, but not of that shape."""
    inside = (axis_nm >= _BLOOD_BAND_NM[0]) & (axis_nm <= _BLOOD_BAND_NM[1])
    if inside.sum() < _BLOOD_POINTS or np.ptp(axis_nm[inside]) < 0.9 * np.ptp(_BLOOD_BAND_NM):
        return False
    axis_nm, band = (
        np.array([part.mean() for part in np.array_split(values[inside], _BLOOD_POINTS)]) for values in (axis_nm, light)
    )
    if band.min() < 0.02 * light.max():  # a filter's edge lies in it
        return False

    def without_curve(values: FloatArray) -> FloatArray:
        return values - np.polynomial.Polynomial.fit(axis_nm, values, 3)(axis_nm)

    absorbed = without_curve(-np.log(band))
    blood = without_curve(np.interp(axis_nm, GRID_NM, DEOXYGENATED_BLOOD))
    explained = blood * (absorbed @ blood) / (blood @ blood)
    depth = explained[blood.argmax()]
    return bool(depth > _LEAST_BLOOD_DEPTH and explained @ explained > _LEAST_BLOOD_SHARE * (absorbed @ absorbed))


def refuse_skin_as_reference(setup: Setup | None) -> None:
    """For a reference that came from a file. A phantom may hold blood."""
    reference = setup and setup.calibration.reference
    if setup and reference and reference.geometry != "phantom" and shows_blood(setup.instrument.axis, reference.counts):
        raise UserError(
            "The reference has the band of blood at 760 nm, as skin gives. Give the lamp on the white tile, or leave "
            "the reference out."
        )

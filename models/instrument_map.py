"""What lets a model serve another instrument: a linear map of its spectra to those of the model's own."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ..core.arrays import FloatArray, StoredFloat32, StoredFloat64
from ..core.settings import Geometry, Quantity
from ..core.value import Value
from .decision import Share


class SpectrumMap(Value):
    """Every array has a row or a value for each of the model's pixels."""

    read_at: StoredFloat64  # on the new instrument's axis, so it holds any wavelength error
    centre: StoredFloat32  # the samples' mean on the new instrument
    # A change of brightness goes round the map, which was fitted to samples that vary little in it.
    brightness: StoredFloat32  # weights that read it from the difference to `centre`
    brighter_here: StoredFloat32  # what one unit of it adds on the new instrument...
    brighter_at_home: StoredFloat32  # ...and on the old
    gain: StoredFloat32
    band: StoredFloat32  # weights of the pixel and its neighbours on each side
    directions: StoredFloat32  # how far a spectrum lies along each of these columns...
    corrections: StoredFloat32  # ...is how much of each of these is added
    target: StoredFloat32  # the samples' mean on the old instrument

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        rows = (self.centre, self.brightness, self.brighter_here, self.brighter_at_home, self.gain, self.target)
        tables = (self.band, self.directions, self.corrections)
        if self.read_at.ndim != 1 or any(row.shape != self.read_at.shape for row in rows):
            raise ValueError("a map's rows differ in length")
        if any(table.ndim != 2 or len(table) != self.read_at.size for table in tables):
            raise ValueError("a map's weights do not fit its axis")
        if self.band.shape[1] % 2 == 0 or self.directions.shape != self.corrections.shape:
            raise ValueError("a map's weights differ in shape")
        return self

    def __call__(self, read: FloatArray) -> FloatArray:
        """Takes one spectrum or rows of them, already interpolated to `read_at`."""
        apart = read - self.centre
        brighter = apart.dot(self.brightness)[..., None]
        apart = (apart - brighter * self.brighter_here) * self.gain
        if self.band.shape[1] > 1:
            apart = np.vecdot(neighbourhoods(apart, self.band.shape[1]), self.band)
        if self.directions.size:
            apart += apart.dot(self.directions).dot(self.corrections.T)
        at_home: FloatArray = apart + self.target + brighter * self.brighter_at_home
        return at_home


def neighbourhoods(spectra: FloatArray, width: int) -> FloatArray:
    """A view with a last dimension of the `width` pixels around each. The end pixels are repeated.

    This runs on every live frame, where `np.pad` and `sliding_window_view` would take longer than the arithmetic.
    """
    pixels, half = spectra.shape[-1], width // 2
    padded = np.empty((*spectra.shape[:-1], pixels + 2 * half), spectra.dtype)
    padded[..., :half], padded[..., half + pixels :] = spectra[..., :1], spectra[..., -1:]
    padded[..., half : half + pixels] = spectra
    return np.ndarray((*spectra.shape, width), padded.dtype, padded, strides=(*padded.strides, padded.itemsize))


class Agreement(Value):
    """How alike the model finds the same samples on two instruments."""

    score_error: float = Field(ge=0)  # root mean square, in spreads between subjects of one class
    same_guess: Share
    familiar: Share  # of the samples: those that the change of instrument leaves inside the outlier rule


class InstrumentMap(Value):
    """For one instrument, at one of the model's settings."""

    instrument: str = Field(min_length=1)
    moved_from: str
    setting: int = Field(ge=0)
    takes: Quantity | None  # from this instrument
    reference_geometries: tuple[Geometry, ...]
    method: str
    samples: int
    before: Agreement
    after: Agreement  # each sample was left out of the map that moved it
    added_variance: float = Field(ge=0)  # of the scores, in squared spreads, with that of any earlier move
    added_unlikeness: float = Field(ge=0, le=1)  # squared. The outlier rule allows for it, as it does for noise
    least_confidence: Share
    spectra: SpectrumMap

"""Simulated people, and the solid phantom: what each sends back to the probe."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import FloatArray
from ...core.scene import TissueClass
from ...models.optics import diffusion
from ...models.optics.chromophores import DEOXYGENATED_BLOOD, FAT, GRID_NM, MELANIN, OXYGENATED_BLOOD, WATER, band
from .circulation import Blood
from .options import SimulatorOptions

TYPICAL_SUBJECT = 1  # the default scene's, who has the median of every property

# An invented absorber. Its flanks, where a first derivative finds it, lie at 861 and 895 nm.
_MARKER = band(878, 17)
_DISEASE_MARKER_PER_MM = 0.003
_BLOODLESS_PER_MM = 0.002
_EPIDERMIS_PATH_MM = 0.3  # in and out again

# Jacques (2013).
_SKIN_MUSP = 4.60 * (GRID_NM / 500) ** -1.421
_BONE_MUSP = 2.29 * (GRID_NM / 500) ** -0.716
_BRAIN_MUSP = 2.42 * (GRID_NM / 500) ** -1.611


@dataclass(frozen=True)
class Layer:
    blood: float  # this, water and fat are shares of the volume
    oxygenation: float
    water: float
    fat: float
    marker_per_mm: float
    musp: FloatArray

    @property
    def blood_mua(self) -> FloatArray:
        mixed: FloatArray = self.oxygenation * OXYGENATED_BLOOD + (1 - self.oxygenation) * DEOXYGENATED_BLOOD
        return mixed

    @property
    def mua(self) -> FloatArray:
        rest: FloatArray = self.water * WATER + self.fat * FAT + self.marker_per_mm * _MARKER + _BLOODLESS_PER_MM
        return self.blood * self.blood_mua + rest

    def with_blood(self, blood: Blood) -> "Layer":
        return replace(self, blood=self.blood * blood.volume, oxygenation=min(self.oxygenation * blood.saturation, 1))


@dataclass(frozen=True)
class Response:
    """Reflectance per mm^2, and how far its logarithm falls for each added share of blood in the volume."""

    reflectance: FloatArray
    arterial_loss: FloatArray
    mixed_loss: FloatArray


@dataclass(frozen=True)
class Tissue:
    melanin: float
    shallow: Layer
    deep: Layer
    depth_mm: float

    def with_blood(self, blood: Blood) -> "Tissue":
        return replace(self, shallow=self.shallow.with_blood(blood), deep=self.deep.with_blood(blood))

    def deep_share(self, separation_mm: float) -> FloatArray:
        return diffusion.deep_share(self.shallow.mua, self.shallow.musp, separation_mm, self.depth_mm)

    def response(self, separation_mm: float) -> Response:
        """Treats the layers as one medium, each weighted by its share of the path."""
        share = self.deep_share(separation_mm)
        mua = (1 - share) * self.shallow.mua + share * self.deep.mua
        musp = (1 - share) * self.shallow.musp + share * self.deep.musp
        epidermis = np.exp(-self.melanin * MELANIN * _EPIDERMIS_PATH_MM)
        path_mm = diffusion.path_mm(mua, musp, separation_mm)
        return Response(
            reflectance=epidermis * diffusion.reflectance(mua, musp, separation_mm),
            arterial_loss=path_mm * OXYGENATED_BLOOD,
            mixed_loss=path_mm * self.shallow.blood_mua,
        )


def subject_tissue(subject: int, tissue_class: TissueClass, options: SimulatorOptions) -> Tissue:
    """The same person on every bench, with only the deep marker set by the class."""
    random = np.random.default_rng(subject)

    def about(typical: float, spread: float) -> float:
        return typical if subject == TYPICAL_SUBJECT else typical * float(np.exp(spread * random.standard_normal()))

    shallow = Layer(
        blood=about(0.013, 0.06),
        oxygenation=about(0.72, 0.04),
        water=about(0.5, 0.06),
        fat=about(0.2, 0.15),
        marker_per_mm=about(0.0008, 0.15),
        musp=about(1, 0.025) * (0.15 * _SKIN_MUSP + 0.85 * _BONE_MUSP) * (GRID_NM / 800) ** (1 - about(1, 0.05)),
    )
    disease_per_mm = options.effect * _DISEASE_MARKER_PER_MM if tissue_class == "disease" else 0
    deep = Layer(
        blood=about(0.022, 0.04),
        oxygenation=about(0.68, 0.03),
        water=about(0.75, 0.02),
        fat=about(0.1, 0.05),
        marker_per_mm=about(0.0008, 0.15) + about(disease_per_mm, 0.1),
        musp=_BRAIN_MUSP,
    )
    return Tissue(about(0.025, 0.4), shallow, deep, about(options.depth_mm, 0.04))


def phantom_reflectance(separation_mm: float) -> FloatArray:
    """A homogeneous solid with two dyes, whose bands show a shift of the wavelength axis."""
    mua = 0.0128 + 0.005 * band(740, 9) + 0.005 * band(880, 11)
    return diffusion.reflectance(mua, 1.4 * (GRID_NM / 800) ** -0.8, separation_mm)

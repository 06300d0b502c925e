"""Simulated people of known saturation, seen through instruments with known faults."""

from dataclasses import dataclass, replace

import numpy as np

from optaxon.drivers.simulated.options import SimulatorOptions
from optaxon.drivers.simulated.tissue import Tissue, subject_tissue
from optaxon.models.optics.chromophores import GRID_NM
from optaxon.models.oximetry.estimate import Oximeter


def person(random: np.random.Generator, sto2_percent: float) -> Tissue:
    """Far more varied than the simulator's own: from fair to dark skin, and in scattering and blood."""
    tissue = subject_tissue(int(random.integers(2, 10**6)), random.choice(["control", "disease"]), SimulatorOptions())
    scattering = np.exp(random.uniform(-0.4, 0.4)) * (GRID_NM / 800) ** -random.uniform(-0.4, 0.5)
    blood = np.exp(random.uniform(-0.5, 0.9))
    shallow, deep = (
        replace(layer, oxygenation=sto2_percent / 100, musp=layer.musp * scattering, blood=layer.blood * blood)
        for layer in (tissue.shallow, tissue.deep)
    )
    return replace(tissue, melanin=np.exp(random.uniform(np.log(0.01), np.log(0.3))), shallow=shallow, deep=deep)


@dataclass(frozen=True)
class Spectrograph:
    from_nm: float = 650
    to_nm: float = 1000
    step_nm: float = 0.5
    width_nm: float = 4  # of a line, at half its height
    shift_nm: float = 0
    noise: float = 0.002  # this, `stray` and `offset` are shares of the highest reflectance
    stray: float = 0  # the lamp's own light
    offset: float = 0  # the same counts on every pixel, so it grows where the detector is weak

    @property
    def axis(self):
        return np.arange(self.from_nm, self.to_nm + 0.01, self.step_nm)

    def see(self, reflectance, random):
        """One placement, with its own coupling."""
        axis = self.axis
        kernel = np.exp(-0.5 * (np.arange(-40, 41) * 2.355 / self.width_nm) ** 2)
        seen = np.interp(axis - self.shift_nm, GRID_NM, np.convolve(reflectance, kernel / kernel.sum(), "same"))
        seen *= np.exp(random.normal(0, 0.3) + random.normal(0, 0.02) * (axis - 800) / 200)
        weakness = np.exp(((axis - 740) / 170) ** 2)
        return seen + seen.max() * (self.stray + weakness * random.normal(self.offset, self.noise, axis.size))


def errors(spectrograph: Spectrograph, separations_mm, people: int) -> np.ndarray:
    """In points, for saturations from 30 to 95%. NaN where the estimate was withheld."""
    random, oximeter, found = np.random.default_rng(1), Oximeter(spectrograph.axis), []
    for truth in np.linspace(30, 95, people):
        tissue = person(random, truth)
        spectra = np.array([spectrograph.see(tissue.response(mm).reflectance, random) for mm in separations_mm])
        if len(spectra) == 1:
            estimate = oximeter.from_spectrum(spectra[0], separations_mm[0])
        else:
            estimate = oximeter.from_separations(spectra, separations_mm)
        found.append(getattr(estimate, "sto2_percent", np.nan) - truth)
    return np.array(found)

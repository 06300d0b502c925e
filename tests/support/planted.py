"""Simulated studies whose classes differ by one known change of the tissue."""

from dataclasses import replace

import numpy as np

from optaxon.core.study import Study
from optaxon.drivers.simulated.options import SimulatorOptions
from optaxon.drivers.simulated.tissue import subject_tissue
from support.oximetry import Spectrograph


def planted_study(part: str, factor: float, separation_mm: float = 20, subjects: int = 60) -> Study:
    """The second class has `factor` times the `part` of each layer."""
    random, spectrograph, spectra = np.random.default_rng(0), Spectrograph(step_nm=1, noise=0.0003), []
    labels = np.array(["control", "disease"] * (subjects // 2))
    for number, label in enumerate(labels):
        tissue = subject_tissue(1000 + number, "control", SimulatorOptions())
        if label == "disease":
            shallow, deep = (
                replace(each, **{part: getattr(each, part) * factor}) for each in (tissue.shallow, tissue.deep)
            )
            tissue = replace(tissue, shallow=shallow, deep=deep)
        spectra.append(spectrograph.see(tissue.response(separation_mm).reflectance, random))
    columns = {"subject": np.arange(subjects).astype(str), "label": labels}
    columns |= {"quantity": np.full(subjects, "reflectance"), "separation_mm": np.full(subjects, str(separation_mm))}
    return Study(spectrograph.axis, np.array(spectra), columns)

"""Small made-up training sets with a known answer, and models of them."""

from functools import cache

import numpy as np

from optaxon.models.preprocessing import parse_preprocessing
from optaxon.models.training.auto import fit_auto
from optaxon.models.training.freeze import freeze
from optaxon.models.training.training_set import TrainingSet

AXIS = np.linspace(700, 1000, 61)
LINE_NM = 860


def band(centre_nm, width_nm, axis=AXIS):
    return np.exp(-0.5 * ((axis - centre_nm) / width_nm) ** 2)


def banded_set(counts=(15, 15), *, effect=3.0, scans=2, seed=0, axis=AXIS, shifts=None):
    """Reflectance whose level and broad bands vary by subject. Each class is `effect` deviations deeper at one line."""
    random = np.random.default_rng(seed)
    classes = np.repeat(np.arange(len(counts)), counts)
    depths = (effect * classes if shifts is None else shifts(classes, random)) + random.normal(size=classes.size)
    broad = np.array([band(centre, 60, axis) for centre in (740, 850, 960)])
    absorbance = random.normal(0.3, 0.03, (classes.size, 3)) @ broad + 0.01 * depths[:, None] * band(LINE_NM, 8, axis)
    spectra = np.repeat(10**-absorbance, scans, axis=0) * random.uniform(0.4, 0.6, (classes.size * scans, 1))
    spectra += random.normal(0, 2e-4, spectra.shape)
    subjects = np.repeat(np.arange(classes.size), scans)
    return TrainingSet(axis, spectra, classes[subjects], tuple("abcdefg"[: len(counts)]), subjects)


def auto_model(data, preprocess=None, seed=0, **facts):
    return freeze(fit_auto(data, preprocess and parse_preprocessing(preprocess), seed), data, **facts)


@cache
def banded_model(preprocess=None):
    return auto_model(banded_set(), preprocess)

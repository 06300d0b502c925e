"""Oxygen saturation from spectra: how near it comes, and when it is withheld."""

import numpy as np
import pytest

from optaxon.core.tissue import Absence
from optaxon.drivers.simulated.tissue import phantom_reflectance
from optaxon.models.optics.chromophores import GRID_NM, WATER
from optaxon.models.optics.diffusion import reflectance
from optaxon.models.oximetry.estimate import Oximeter
from optaxon.study.oximetry import oxygen
from support.command import SHARED_DATA, needs_shared_data
from support.oximetry import Spectrograph, errors, person

WIDE, NARROW = Spectrograph(), Spectrograph(from_nm=700, to_nm=910)


def estimate(spectrum, spectrograph=WIDE):
    return Oximeter(spectrograph.axis).from_spectrum(spectrograph.see(spectrum, np.random.default_rng(0)), 20)


@needs_shared_data
def test_a_real_blood_phantom_gives_what_its_authors_found():
    (found,) = oxygen(SHARED_DATA / "tissue/blood_phantom_four_separations.csv", per_subject=True)
    assert 80 < found.saturation.sto2_percent < 92
    assert found.saturation.separations_mm == (15, 20, 25, 30)
    assert found.saturation.fat_share_percent is None  # its range ends at 911 nm


@pytest.mark.parametrize("separations_mm", [[25], [15, 20, 25, 30]])
@pytest.mark.parametrize(
    "spectrograph",
    [WIDE, NARROW, Spectrograph(shift_nm=2), Spectrograph(stray=0.03), Spectrograph(step_nm=2, width_nm=12)],
)
def test_the_estimate_bears_coupling_melanin_scattering_and_a_flawed_instrument(spectrograph, separations_mm):
    found = errors(spectrograph, separations_mm, people=12)
    assert np.isnan(found).sum() <= 2
    assert np.nanmax(np.abs(found)) < 12
    assert np.sqrt(np.nanmean(found**2)) < 5


def test_fat_is_given_as_a_share_of_water_and_fat():
    tissue = person(np.random.default_rng(3), 70)
    deep = tissue.deep_share(20)[GRID_NM == 930].item()
    water, fat = (
        (1 - deep) * getattr(tissue.shallow, name) + deep * getattr(tissue.deep, name) for name in ("water", "fat")
    )
    found = estimate(tissue.response(20).reflectance)
    assert found.fat_share_percent == pytest.approx(100 * fat / (water + fat), abs=6)
    assert found.water_share_percent == pytest.approx(100 - found.fat_share_percent)


SKIN = person(np.random.default_rng(0), 70).response(20).reflectance


@pytest.mark.parametrize("spectrograph", [WIDE, NARROW, Spectrograph(noise=0.02)])
@pytest.mark.parametrize(
    "spectrum",
    [
        np.ones_like(GRID_NM),
        phantom_reflectance(20),
        SKIN / phantom_reflectance(20),
        reflectance(WATER + 0.002, np.ones_like(GRID_NM), 20),
        np.zeros_like(GRID_NM),
        -SKIN,
    ],
    ids=["tile", "solid phantom", "referred to a phantom", "milk", "no light", "negative"],
)
def test_light_that_has_not_come_through_blood_alone_gives_no_estimate(spectrum, spectrograph):
    assert estimate(spectrum, spectrograph)[0] in {"no_blood", "poor_fit", "uncertain", "range_dim"}


@pytest.mark.parametrize(
    ("spectrograph", "cause"),
    [
        (Spectrograph(from_nm=740), Absence.RANGE),
        (Spectrograph(to_nm=800), Absence.RANGE),
        (Spectrograph(from_nm=900), Absence.RANGE),
        (Spectrograph(from_nm=990), Absence.RANGE),
        (Spectrograph(step_nm=25), Absence.RANGE),
        (Spectrograph(noise=0.3), Absence.RANGE_DIM),
        (Spectrograph(shift_nm=15), Absence.POOR_FIT),
    ],
)
def test_an_instrument_that_cannot_show_the_bands_gives_no_estimate(spectrograph, cause):
    assert estimate(SKIN, spectrograph) == (cause,)


def test_a_spoilt_or_blank_spectrum_is_left_out_of_several_separations():
    random = np.random.default_rng(0)
    tissue, separations_mm = person(random, 60), [15, 20, 25, 30, 35]
    spectra = np.array([WIDE.see(tissue.response(mm).reflectance, random) for mm in separations_mm])
    spectra[1], spectra[4], spectra[0, 300] = WIDE.see(phantom_reflectance(20), random), np.nan, np.nan
    found = Oximeter(WIDE.axis).from_separations(spectra, separations_mm)
    assert found.separations_mm == (15, 25, 30)
    assert found.sto2_percent == pytest.approx(60, abs=6)

"""The diffusion model, the simulated people, and the cohorts measured on them."""

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.scene import Scene
from optaxon.core.settings import Probe, Settings
from optaxon.drivers.simulated.bench import Bench
from optaxon.drivers.simulated.cohort import population_spectra, simulate_cohort
from optaxon.drivers.simulated.options import SimulatorOptions
from optaxon.drivers.simulated.tissue import TYPICAL_SUBJECT, subject_tissue
from optaxon.models.optics import chromophores, diffusion
from optaxon.models.optics.chromophores import GRID_NM

MUA, MUSP = np.array([0.015]), np.array([1.0])


def slopes(study, centres_nm=(861, 895)):
    """Of each intensity-normalised spectrum, over 10 nm."""

    def level(centre_nm, half_width_nm=2):
        return study.spectra[:, np.abs(study.axis - centre_nm) < half_width_nm].mean(axis=1)

    return np.column_stack([(level(nm + 5) - level(nm - 5)) / level(825, 125) for nm in centres_nm])


def effect_sizes(study, centres_nm=(861, 895)):
    values, ill = slopes(study, centres_nm), study.column("label") == "disease"
    return (values[ill].mean(0) - values[~ill].mean(0)) / np.sqrt((values[ill].var(0) + values[~ill].var(0)) / 2)


@pytest.fixture(scope="module")
def population():
    return population_spectra(80)


@pytest.mark.parametrize(("separation_mm", "known"), [(10, 1.166e-4), (20, 3.655e-6), (25, 8.033e-7), (30, 1.910e-7)])
def test_reflectance_has_its_check_values(separation_mm, known):
    assert diffusion.reflectance(MUA, MUSP, separation_mm) == pytest.approx(known, rel=5e-4)


def test_absorbers_pass_through_their_table_without_kinks():
    at_800_nm = GRID_NM == 800
    assert chromophores.OXYGENATED_BLOOD[at_800_nm] == pytest.approx(0.463)
    assert chromophores.DEOXYGENATED_BLOOD[GRID_NM == 760] == pytest.approx(0.896)
    assert chromophores.WATER[GRID_NM == 970] == pytest.approx(0.0453)
    assert chromophores.FAT[GRID_NM == 930] == pytest.approx(0.0131)
    curvature = np.diff(np.log(chromophores.FAT), 2)
    assert np.abs(np.diff(curvature)).max() < 0.25 * np.abs(curvature).max()


def test_the_deep_path_is_that_of_a_sum_over_the_volume():
    separation_mm, depth_mm, step_mm = 20, 8, 1.0
    z0 = 1 / (MUA + MUSP)
    mueff, zb = np.sqrt(3 * MUA / z0), 2 * z0 / 3 * 1.493 / 0.507
    across = np.arange(-40, 60, step_mm)
    x, y, z = np.meshgrid(across, across, np.arange(depth_mm + step_mm / 2, 45, step_mm), sparse=True)
    source, image = (np.sqrt(x**2 + y**2 + height**2) for height in (z - z0, z + z0 + 2 * zb))
    fluence = (np.exp(-mueff * source) / source - np.exp(-mueff * image) / image) / (4 * np.pi * z0 / 3)
    escape = 0
    for height in (z, z + 2 * zb):
        distance = np.sqrt((x - separation_mm) ** 2 + y**2 + height**2)
        escape = escape + height * (mueff + 1 / distance) * np.exp(-mueff * distance) / distance**2 / (4 * np.pi)
    summed_mm = (fluence * escape).sum() * step_mm**3 / diffusion.reflectance(MUA, MUSP, separation_mm)

    share = diffusion.deep_share(MUA, MUSP, separation_mm, depth_mm)
    assert share * diffusion.path_mm(MUA, MUSP, separation_mm) == pytest.approx(summed_mm, rel=0.02)


def test_the_deep_share_grows_with_separation_and_falls_with_depth():
    tissues = [subject_tissue(TYPICAL_SUBJECT, "control", SimulatorOptions(depth_mm=depth)) for depth in (3, 8, 25)]
    shares = np.array([[tissue.deep_share(mm) for mm in (5, 10, 20, 30, 40, 60)] for tissue in tissues])
    assert (np.diff(shares, axis=1) > 0).all()
    assert (np.diff(shares, axis=0) < 0).all()
    assert 0 < shares.min() < shares.max() < 1


def test_the_classes_differ_most_in_slope_near_861_and_895_nm(population):
    centres_nm = np.arange(700, 1000)
    sizes = effect_sizes(population, centres_nm)
    assert centres_nm[sizes.argmin()] == pytest.approx(861, abs=6)
    assert centres_nm[sizes.argmax()] == pytest.approx(895, abs=6)
    assert np.abs(sizes[centres_nm < 820]).max() < 0.6


def test_with_no_effect_the_classes_are_the_same_people():
    options = SimulatorOptions(effect=0)
    control, disease = (subject_tissue(7, name, options).response(30) for name in ("control", "disease"))
    assert np.array_equal(control.reflectance, disease.reflectance)


def test_two_unweighted_features_classify_most_new_subjects_on_another_unit(population):
    training = simulate_cohort(30, seed=5, placements=1, first_subject=5000)
    ill = training.column("label") == "disease"
    weights = np.sign(effect_sizes(training)) / slopes(training).std(axis=0)
    scores = slopes(training) @ weights
    cut = (np.median(scores[ill]) + np.median(scores[~ill])) / 2
    right = (slopes(population) @ weights > cut) == (population.column("label") == "disease")
    assert 0.87 < right.mean() < 0.97


def test_eight_frames_are_far_quieter_than_the_spread_between_subjects():
    noisy, clean = (simulate_cohort(15, 1, placements=1, frames=8, noise=noise) for noise in (True, False))
    spread = slopes(clean)[clean.column("label") == "control"].std(axis=0)
    ratios = (slopes(noisy) - slopes(clean)).std(axis=0) / spread
    assert ((ratios > 0.05) & (ratios < 0.4)).all()


def test_a_timed_survey_has_a_best_separation_that_moves_with_depth_and_lamp():
    def best_mm(**options):
        def size(separation_mm):
            probes = [Probe(separation_mm=separation_mm, fiber_um=600)]
            study = simulate_cohort(30, 1, probes, 1, options=SimulatorOptions(**options), max_duration_s=3)
            return -effect_sizes(study)[0]

        return max((10, 20, 30, 40), key=size)

    assert best_mm() == 30
    assert best_mm(lamp_power=0.02) == 20
    assert best_mm(depth_mm=3) == 20


def test_a_cohort_is_laid_out_as_an_export():
    probes = [Probe(separation_mm=15), Probe(separation_mm=35, fiber_um=600)]
    study = simulate_cohort(2, 1, probes, placements=3, max_integration_ms=2000, max_duration_s=5)
    assert study.spectra.shape == (24, 2028)
    assert study.distinct("subject") == ["1000", "1001", "1002", "1003"]
    assert (study.distinct("label"), study.distinct("fiber_um")) == (["control", "disease"], ["1000", "600"])
    assert (study.origin, study.quantity) == ("simulated", "reflectance")
    assert study.distinct("reference_geometry") == ["standoff"]
    far = study.take(study.column("separation_mm") == "35")
    assert (far.distinct("integration_ms"), far.distinct("duration_s")) == (["1666.67"], ["5"])
    assert (study.spectra[:, study.axis < 620] == 0).all()
    assert (study.spectra[:, (study.axis > 680) & (study.axis < 900)] > 0).all()
    again = simulate_cohort(2, 1, probes, placements=3, max_integration_ms=2000, max_duration_s=5)
    assert np.array_equal(study.spectra, again.spectra)


def test_a_cohort_row_is_what_frames_from_another_unit_give_and_as_noisy():
    noisy, clean = (simulate_cohort(1, 1, placements=1, noise=noise) for noise in (True, False))

    bench = Bench(9, SimulatorOptions(hot_pixels=0, dead_pixels=0))

    def linear(scene, integration_ms):
        bench.set_scene(scene, -1)
        settings = Settings(integration_ms=integration_ms)
        frames = [bench.expose(n * integration_ms / 1000, settings).counts for n in range(64)]
        counts = np.mean(frames, axis=0, dtype=float)[bench.instrument.active] - 1500
        return counts / np.polynomial.polynomial.polyval(counts, bench.instrument.nonlinearity) / integration_ms

    sample_ms = float(clean.column("integration_ms")[0])
    sample = linear(Scene(subject=1000), sample_ms) - linear(Scene(target="cap"), sample_ms)
    reference = linear(Scene(target="tile"), 4.2) - linear(Scene(target="cap"), 4.2)
    lit = (clean.axis > 680) & (clean.axis < 920)
    framed, drawn = (row / clean.spectra[0, lit] for row in (sample[lit] / reference[lit], noisy.spectra[0, lit]))
    assert framed.mean() == pytest.approx(1, abs=0.15)  # another placement
    assert framed.std() < 0.03
    assert np.diff(framed / framed.mean()).std() == pytest.approx(np.diff(drawn).std(), rel=0.15)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"placements": 0}, "at least one"),
        ({"max_duration_s": 0}, "shortest exposure"),
        ({"probes": [Probe(separation_mm=5)]}, "saturates"),
    ],
)
def test_a_cohort_that_cannot_be_measured_is_refused(arguments, cause):
    with pytest.raises(UserError, match=cause):
        simulate_cohort(1, 1, **arguments)

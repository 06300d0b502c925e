from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score

from optaxon.core.errors import UserError
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.formats.reader import read_study
from optaxon.models.scoring import Scorer
from optaxon.models.training.algebra import principal_axes
from optaxon.models.training.auto_learners import PENALTIES, RidgeProblem, ridge
from optaxon.models.training.calibration import calibration_slope
from optaxon.models.training.folds import subject_folds
from optaxon.models.training.train import TrainOptions, train_model
from support.command import ask
from support.spectra import AXIS, LINE_NM, auto_model, banded_model, banded_set
from support.studies import made_up_study, saved

UNSEEN = banded_set((200, 200), seed=1, scans=1)


def accuracy(model, data):
    return balanced_accuracy_score(data.classes, Scorer(model, data.axis).score(data.spectra).best)


def test_a_planted_line_is_found_and_used():
    model = banded_model()
    assert accuracy(model, UNSEEN) > 0.89  # three deviations apart allows 0.93
    assert abs(model.regions[0].start - LINE_NM) < 25
    assert len(model.views) <= 2
    score = model.features[0]
    assert score.gap / score.spread == pytest.approx(3, abs=1)


def test_regions_state_their_direction_gap_and_spread():
    model = banded_model("absorbance,snv")
    assert model.regions[0].direction == 1
    assert "higher in b than in a" in "".join(model.explanation)
    assert {str(region.preprocessing) for region in model.regions} == {"absorbance,snv"}
    low, high = np.split(Scorer(model, AXIS).score(UNSEEN.spectra).features[np.argsort(UNSEEN.classes), 1], 2)
    assert model.features[1].gap == pytest.approx(high.mean() - low.mean(), rel=0.3)
    assert model.features[1].spread == pytest.approx(np.sqrt((low.var() + high.var()) / 2), rel=0.3)


def test_the_same_seed_gives_the_same_model():
    first, again, other = (auto_model(banded_set(), "snv", seed).id for seed in (0, 0, 1))
    assert first == again != other


def test_members_fitted_in_other_processes_give_the_same_model(tmp_path):
    study = made_up_study(subjects=12)
    study = replace(study, axis=study.axis[55:67], spectra=study.spectra[:, 55:67])
    path = saved(study, tmp_path / "study.csv")
    in_two = ask("train", path, "--out", tmp_path / "model.json", "--folds", 0, "--jobs", 2)
    assert in_two["id"] == train_model(read_study(path), TrainOptions(folds=0, jobs=1)).model.id


def test_classes_with_one_mean_are_parted_by_a_kernel():
    def either_side(classes, random):
        return 12 * classes * random.choice([-1, 1], classes.size)

    model = auto_model(banded_set((30, 30), scans=1, shifts=either_side), "absorbance,snv")
    assert accuracy(model, banded_set((100, 100), seed=1, shifts=either_side)) > 0.85


def test_a_class_between_two_others_is_not_hidden():
    model = auto_model(banded_set((15, 15, 15), effect=5, scans=1), "absorbance,derivative=1")
    unseen = banded_set((50, 50, 50), effect=5, seed=1)
    assert np.mean(Scorer(model, AXIS).score(unseen.spectra[unseen.classes == 1]).best == 1) > 0.8
    assert [feature.kind for feature in model.features[:4]] == ["score"] * 3 + ["region"]


def test_probabilities_are_calibrated_and_verdicts_are_balanced():
    model = auto_model(banded_set((120, 40), effect=1.5, scans=1), "absorbance")
    unseen = banded_set((3000, 1000), effect=1.5, scans=1, seed=1)
    scores = Scorer(model, AXIS).score(unseen.spectra)
    assert model.prevalence == (0.75, 0.25)
    for third in np.array_split(np.argsort(scores.probabilities[:, 1]), 3):
        assert scores.probabilities[third, 1].mean() == pytest.approx(unseen.classes[third].mean(), abs=0.08)
    assert min(np.mean(scores.best[unseen.classes == index] == index) for index in (0, 1)) > 0.65


def test_repeated_scans_of_noise_give_no_confidence():
    model = auto_model(banded_set(effect=0, scans=4))
    assert np.mean(np.abs(Scorer(model, AXIS).score(UNSEEN.spectra).probabilities - 0.5)) < 0.12


@pytest.mark.parametrize("counts", [(10, 10, 1), (10, 0, 10), (1, 1), (2, 2)])
def test_rare_and_empty_classes_are_survived(counts):
    data = banded_set(counts, effect=8)
    scores = Scorer(auto_model(data, "absorbance,derivative=1"), AXIS).score(data.spectra)
    assert np.isfinite(scores.probabilities).all()
    assert set(scores.best) <= set(data.classes)


def test_constant_pixels_and_units_do_not_matter():
    def spoiled(data, unit):
        return replace(data, spectra=unit * np.where((AXIS < 720) | (AXIS == 950), 0, data.spectra))

    for unit in (1e-9, 1e9):
        model = auto_model(spoiled(banded_set(), unit), "none")
        assert model.axis[0] == 720
        assert accuracy(model, spoiled(UNSEEN, unit)) > 0.85
    with pytest.raises(UserError, match="unit"):
        auto_model(spoiled(banded_set(), 1e30), "none")


def test_new_simulated_subjects_get_right_verdicts_from_noisier_spectra():
    model = train_model(simulate_cohort(20, seed=0), TrainOptions(folds=0)).model
    unseen = simulate_cohort(20, seed=0, placements=1, first_subject=0, frames=16)
    scores = Scorer(model, unseen.axis).score(unseen.spectra)
    assert np.mean(np.array(model.classes)[scores.best] == unseen.column("label")) >= 0.9
    assert np.mean(scores.unlikeness > 1) <= 0.05


@pytest.mark.parametrize("pixels", [1, 2, 20, 61])  # there are 36 rows
def test_ridge_equals_scikit_learn(pixels):
    data, unseen = banded_set((9, 5, 4), axis=AXIS[:pixels]), UNSEEN.spectra[:, :pixels]
    weights = data.balanced_weights / len(data)
    variance = weights @ np.square(data.spectra - weights @ data.spectra).sum(axis=1)
    peer = Ridge(PENALTIES[5] * variance).fit(data.spectra, np.eye(3)[data.classes] - 1 / 3, weights)
    ours = ridge(RidgeProblem(data.spectra, data.classes, weights, 3)).evidence(unseen)[5]
    np.testing.assert_allclose(ours, peer.predict(unseen), atol=1e-6)


@pytest.mark.parametrize("shape", [(30, 80), (80, 30), (250, 300)])
def test_principal_axes_equal_the_singular_vectors(shape):
    rows = np.random.default_rng(0).normal(size=shape) * 0.8 ** np.arange(shape[1])
    squares, axes = principal_axes(rows, 5)
    _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
    np.testing.assert_allclose(squares, sizes[:5] ** 2)
    np.testing.assert_allclose(np.abs(directions[:5] @ axes), np.eye(5), atol=1e-6)


def test_calibration_recovers_a_known_slope():
    data = banded_set((2000, 2000), scans=1, axis=AXIS[:2])
    score = np.random.default_rng(0).normal(data.classes - 0.5, 0.5)  # its log-odds are 4 times itself
    assert calibration_slope(np.column_stack([0 * score, score]), data) == pytest.approx(4, rel=0.1)


def test_folds_keep_subjects_whole_and_spread_classes_and_strata():
    data = banded_set((20, 10, 5), scans=3)
    data = replace(data, strata=(data.subjects < 5).astype(int))
    folds = subject_folds(data, 5, seed=0)
    assert (folds.reshape(-1, 3) == folds[::3, None]).all()
    for fold in range(5):
        assert np.bincount(data.classes[folds == fold]).tolist() == [12, 6, 3]
        assert data.strata[folds == fold].sum() == 3
    assert (folds != subject_folds(data, 5, seed=1)).any()

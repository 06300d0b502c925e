"""FLND from a training set to a frozen model's verdicts."""

import re
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from optaxon.core.errors import UserError
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.models.model_file import load_model, save_model
from optaxon.models.preprocessing import Preprocessing
from optaxon.models.scoring import Scorer
from optaxon.models.training.flnd import paper
from optaxon.models.training.flnd.assembly import assemble
from optaxon.models.training.flnd.candidates import PreprocessedSpectra
from optaxon.models.training.flnd.discriminants import resubstitution
from optaxon.models.training.flnd.method import fit_flnd
from optaxon.models.training.flnd.options import FlndOptions
from optaxon.models.training.freeze import freeze
from optaxon.models.training.training_set import TrainingSet

RAW = Preprocessing()
QUICK = FlndOptions(draws=30, generations=3)
QUICK_PAPER = FlndOptions(paper=True, draws=40, population=80, generations=10)
both_forms = pytest.mark.parametrize("options", [QUICK, QUICK_PAPER], ids=["default", "paper"])


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def study(sizes, effect=1.0, seed=0, pixels=40):
    """Each class after the first is raised on six pixels of its own."""
    classes = np.repeat(np.arange(len(sizes)), sizes)
    spectra = np.random.default_rng(seed).normal(size=(len(classes), pixels))
    spectra += effect * (classes[:, None] > 0) * (np.arange(pixels) // 6 == 2 * classes[:, None] - 1)
    return TrainingSet(
        700.0 + np.arange(pixels), spectra, classes, tuple("abcd"[: len(sizes)]), np.arange(len(classes))
    )


def trained(data, options=QUICK, preprocessing=RAW, seed=0):
    return freeze(fit_flnd(data, preprocessing, seed, options), data)


def scored(model, data):
    return Scorer(model, data.axis).score(data.spectra)


def recalls(model, data):
    right = scored(model, data).best == data.classes
    return np.array([right[data.classes == index].mean() for index in np.unique(data.classes)])


def cohort(seed, first_subject):
    table = simulate_cohort(20, seed, placements=1, first_subject=first_subject)
    names, classes = np.unique(table.columns["label"], return_inverse=True)
    subjects = np.arange(len(classes))
    return TrainingSet(table.axis, table.spectra, classes, tuple(names.tolist()), subjects, quantity="reflectance")


def test_the_simulators_planted_band_is_found_and_serves_new_subjects():
    model = trained(cohort(0, 1000), FlndOptions(draws=100), preprocessing=None)
    assert recalls(model, cohort(1, 2000)).mean() > 0.85
    assert all(840 < region.start < region.end < 915 for region in model.regions[:2])


def test_the_best_sets_and_region_lie_on_a_planted_feature():
    model = trained(study([40, 40], pixels=300), FlndOptions(draws=200, generations=3))
    region = model.regions[0]
    assert (region.direction, region.classes) == (1, (0, 1))
    assert 704 <= region.start < region.end <= 713
    spans = re.findall(r"(\d+) to (\d+) in", model.explanation[1])
    assert any(int(start) <= 709 <= int(end) < int(start) + 100 for start, end in spans)


@pytest.mark.parametrize(("kind", "words"), [("spread", "squares|products"), ("agreement", "products")])
def test_classes_with_equal_means_are_told_apart_by_squares_or_products(kind, words):
    def made(seed):
        data = study([60, 60], effect=0, seed=seed, pixels=24)
        swing, sign = 2 * np.random.default_rng(seed + 9).choice([-1, 1], (120, 1)), data.classes[:, None]
        data.spectra[:, :8] += swing * (sign if kind == "spread" else 1)
        data.spectra[:, 16:] += swing * (0 if kind == "spread" else 2 * sign - 1)
        return data

    model = trained(made(0))
    assert recalls(model, made(1)).min() > 0.9
    assert re.search(words, model.explanation[1])


def test_the_papers_form_learns_a_planted_feature():
    options = FlndOptions(paper=True, draws=40, population=400, generations=30)
    assert recalls(trained(study([40, 40], 4), options), study([100, 100], 4, seed=1)).mean() > 0.85


def test_the_frozen_head_gives_what_the_papers_network_was_bred_on():
    data, options = study([20, 20, 10]), QUICK_PAPER.model_copy(update={"sets": 12, "generations": 1})
    design = resubstitution(data.classes, np.zeros(50, int)).whole()
    spectra = PreprocessedSpectra(RAW, data.axis, data.spectra + 2)
    (final,) = paper.paper_rounds(spectra, design, options, np.random.default_rng(0))
    assert {kept.candidate.combination for kept in final.sets} == {"plain", "squared", "product"}
    rows, head = assemble(final, design, "range", final.sharpness, np.eye(3))
    readings = np.hstack([(data.spectra + 2) @ block.weights.T + block.offsets for block in rows])
    np.testing.assert_allclose(head.judge(readings)[0], final.evidence().T, rtol=1e-6)
    np.testing.assert_allclose(np.exp(head.judge(readings)[1]), np.exp(final.log_likelihoods().T), atol=1e-2)


def test_a_rare_class_is_not_drowned_by_common_ones():
    assert recalls(trained(study([60, 40, 5], 2)), study([100, 100, 100], 2, seed=1)).min() > 0.7


@both_forms
def test_a_class_of_one_subject_trains_and_a_class_of_none_never_wins(options):
    model = trained(study([15, 0, 15, 1], 2), options)
    scores = scored(model, study([20, 20, 20, 20], 2, seed=1))
    assert 1 not in scores.best
    assert "Class b: no rule." in model.explanation


def test_probabilities_match_how_often_they_are_right():
    fresh = study([1000, 1000], 0.7, seed=99)
    scores = [scored(trained(study([40, 40], 0.7, seed)), fresh) for seed in range(4)]
    claimed = np.mean([each.probabilities.max(axis=1) for each in scores])
    assert claimed == pytest.approx(np.mean([each.best == fresh.classes for each in scores]), abs=0.06)


def test_noise_earns_no_confidence_though_each_subject_is_easy_to_recognise():
    claims = []
    for seed in range(4):
        data = study([12, 12], 0, seed, pixels=60).take(np.arange(24).repeat(3))
        model = trained(data, FlndOptions(draws=60, generations=3))
        claims.append(scored(model, study([50, 50], 0, seed=99, pixels=60)).probabilities.max(axis=1).mean())
    assert np.mean(claims) < 0.6


@both_forms
def test_a_seed_gives_one_model_which_survives_its_file(options, tmp_path):
    data = study([15, 15])
    model = trained(data, options)
    assert model.id == trained(data, options).id != trained(data, options, seed=1).id
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(scored(loaded, data).probabilities, scored(model, data).probabilities)


def test_rules_are_put_into_words():
    lines = trained(study([15, 15], 3), FlndOptions(draws=10, sets=3, ands=2, population=2, generations=0)).explanation
    assert re.fullmatch(r"Set 1: 7\d\d to 7\d\d in \d+ (bins|pixels).*; no preprocessing\.", lines[1])
    assert lines[4:] == (
        "Rule 1: sets 1, 2, 3 all say a.",
        "Rule 2: sets 1, 2, 3 all say b.",
        "Class a: rule 1.",
        "Class b: rule 2.",
    )


def test_the_network_grows_where_classes_alternate_along_a_discriminant():
    def made(seed, rows):
        data, levels = study([rows, 0], seed=seed, pixels=8), np.resize([0, 0, 1, 2, 3, 3], rows)
        return replace(data, spectra=data.spectra + 2 * levels[:, None] * (-1) ** np.arange(8), classes=levels % 2)

    model = trained(made(3, 160), FlndOptions(draws=1, sets=1))
    assert len(model.head.and_weights) > 2
    assert recalls(model, made(9, 1200)).mean() > 0.75


def test_the_plain_network_stands_where_it_is_enough_unless_more_ands_are_asked_for():
    assert len(trained(study([20, 20], 3)).head.and_weights) == 2
    assert len(trained(study([20, 20], 3), QUICK.model_copy(update={"ands": 5})).head.and_weights) == 5


@both_forms
@pytest.mark.parametrize(
    ("sizes", "pixels", "gain"), [([1, 1], 30, 1), ([2, 2], 1, 1), ([6, 6], 30, 0), ([6, 6], 3, 1e9)]
)
def test_tiny_or_constant_tables_give_finite_probabilities(options, sizes, pixels, gain):
    data = study(sizes, pixels=pixels)
    data = replace(data, spectra=5 + gain * data.spectra)
    probabilities = scored(trained(data, options, preprocessing=None), data).probabilities
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-6)


def test_what_cannot_be_trained_is_refused_with_the_cause():
    with pytest.raises(UserError, match="classes"):
        trained(study([10, 0]))
    with pytest.raises(UserError, match=r"AND .*3 classes"):
        trained(study([5, 5, 5]), FlndOptions(ands=2))

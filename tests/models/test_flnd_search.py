"""FLND's parts: candidates, batched LDA, the genetic algorithm, and the paper's two synthetic results."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from optaxon.models.fuzzy_network import log_outputs
from optaxon.models.preprocessing import Preprocessing
from optaxon.models.training.flnd import paper
from optaxon.models.training.flnd.candidates import (
    Candidate,
    PixelSpan,
    PreprocessedSpectra,
    candidates,
    paper_candidates,
)
from optaxon.models.training.flnd.discriminants import cross_validation, resubstitution, score_rows
from optaxon.models.training.flnd.fitness import error_rate, log_loss
from optaxon.models.training.flnd.genetic import Evolution, evolve, random_genes
from optaxon.models.training.flnd.network import grown_network, plain_network
from optaxon.models.training.flnd.options import FlndOptions
from optaxon.models.training.flnd.search import best_sets, score_candidates

SHRINKAGES = np.array([0.01, 0.4])
FOLDS = np.repeat(np.arange(4), 12)
CLASSES = np.tile(np.repeat([0, 1, 2], [6, 4, 2]), 4)


def as_spectra(values):
    return PreprocessedSpectra(Preprocessing(), np.arange(values.shape[1], dtype=float), values)


def lda_and_flnd(patterns, classes, ands, evolution, seed):
    """The paper's synthetic experiments skip feature selection: there is one set, of every feature."""
    size = patterns.shape[1]
    design = resubstitution(classes, np.zeros(len(classes), int)).whole()
    candidate = Candidate(as_spectra(patterns), (PixelSpan(0, size, size),), "plain", literal=True)
    (sets,) = best_sets(score_candidates([candidate], design, paper.SHRINKAGES, error_rate), paper.SHRINKAGES, 1, 1)
    found = paper.paper_round(sets, design.fitness_weights()[0], ands, evolution, np.random.default_rng(seed))
    return sets[0].discriminants.round(6).argmax(axis=0), found


@pytest.mark.parametrize("seed", range(3))
def test_exclusive_or_lda_gets_two_of_four_and_flnd_four(seed):
    patterns, classes = np.array([[0, 0], [1, 1], [0, 1], [1, 0.0]]), np.array([0, 0, 1, 1])
    lda, found = lda_and_flnd(patterns, classes, 2, Evolution(200, 100, 0.10, 0.007), seed)
    np.testing.assert_allclose(found.truths, [[0, 1, 0.5, 0.5]] * 2, atol=1e-6)
    assert (lda == classes).sum() == 2
    assert (found.log_likelihoods().argmax(axis=0) == classes).sum() == 4


def test_all_features_equal_defeats_lda_but_not_flnd():
    rng = np.random.default_rng(0)
    mixed = rng.integers(2, size=(15, 10))
    mixed = mixed[np.ptp(mixed, axis=1) > 0]
    mixed = np.vstack([mixed, 1 - mixed])  # as in exclusive-or, the class means coincide
    patterns = np.vstack([np.repeat([0.0, 1.0], 150).reshape(30, 10), mixed])
    classes = np.repeat([0, 1], [30, len(mixed)])
    lda, found = lda_and_flnd(patterns, classes, 10, Evolution(800, 100, 0.10, 0.007), 0)
    assert (lda == classes).mean() < 0.65
    assert (found.log_likelihoods().argmax(axis=0) == classes).mean() > 0.9


def test_batched_lda_matches_scikit_learn_in_every_nested_round():
    terms = np.random.default_rng(0).normal(3, 1, (2, 5, 48)) + CLASSES
    values = score_rows(terms, cross_validation(CLASSES, FOLDS, np.ones(48), nested=True), SHRINKAGES)
    for candidate, round_, shrinkage, fold in np.ndindex(2, 5, 2, 4):
        train, rows = ~np.isin(FOLDS, [fold, round_ - 1]), terms[candidate].T
        peer = LinearDiscriminantAnalysis("lsqr", SHRINKAGES[shrinkage], np.full(3, 1 / 3))
        expected = peer.fit(rows[train], CLASSES[train]).decision_function(rows[fold == FOLDS])
        np.testing.assert_allclose(values[candidate, round_, shrinkage].T[fold == FOLDS], expected, atol=1e-9)


def test_the_papers_lda_takes_its_priors_from_the_rows():
    terms = np.random.default_rng(0).normal(3, 1, (1, 5, 48)) + CLASSES
    values = score_rows(terms, resubstitution(CLASSES, FOLDS), paper.SHRINKAGES)[0, 0, 0]
    peer = LinearDiscriminantAnalysis("lsqr").fit(terms[0].T, CLASSES)
    np.testing.assert_allclose(values.T, peer.decision_function(terms[0].T), atol=1e-5)


@pytest.mark.parametrize(
    "design", [cross_validation(CLASSES, FOLDS, np.ones(48), True), resubstitution(CLASSES, FOLDS)]
)
def test_a_hidden_fold_has_no_say_in_its_round(design):
    terms = np.random.default_rng(0).normal(size=(1, 5, 48)) + CLASSES
    altered = terms + 5 * (FOLDS == 2) * CLASSES
    before, after = (
        log_loss(score_rows(each, design, SHRINKAGES), design.fitness_weights()[:, None])[0]
        for each in (terms, altered)
    )
    assert np.isclose(before, after).all(axis=(0, 2)).tolist() == [False, False, False, True, False]


def test_the_search_keeps_the_best_whatever_the_batches():
    rng = np.random.default_rng(0)
    drawn = list(candidates([as_spectra(rng.normal(size=(48, 80)))], 60, rng))
    design = cross_validation(CLASSES, FOLDS, np.ones(48), nested=False)
    alone = {each: next(score_candidates([each], design, SHRINKAGES, log_loss)).losses.min() for each in drawn}
    ranked = sorted(drawn, key=alone.get)
    for quadratic, expected in [(8, ranked), (0, [each for each in ranked if each.combination == "plain"])]:
        (kept,) = best_sets(score_candidates(drawn, design, SHRINKAGES, log_loss), SHRINKAGES, 8, quadratic)
        assert [each.loss for each in kept] == pytest.approx([alone[each] for each in expected[:8]])


def test_the_papers_search_stops_early_and_keeps_what_a_full_one_would():
    spectra = as_spectra(np.random.default_rng(0).normal(size=(48, 80)) + CLASSES[:, None])
    design, options = resubstitution(CLASSES, FOLDS), FlndOptions(paper=True, draws=60, population=2, generations=0)
    rounds = paper.paper_rounds(spectra, design, options, np.random.default_rng(1))
    every = score_candidates(
        paper_candidates(spectra, 60, np.random.default_rng(1)), design, paper.SHRINKAGES, error_rate
    )
    for found, expected in zip(rounds, best_sets(every, paper.SHRINKAGES, 5, 5), strict=True):
        assert [each.candidate.spans for each in found.sets] == [each.candidate.spans for each in expected]


def test_the_paper_draws_two_to_five_regions_of_two_to_twenty_pixels():
    drawn = list(paper_candidates(as_spectra(np.ones((4, 100))), 300, np.random.default_rng(0)))
    spans = [span for each in drawn for span in each.spans]
    assert {len(each.spans) for each in drawn} == {2, 3, 4, 5}
    assert {span.stop - span.start for span in spans} == set(range(2, 21))
    assert (min(span.start for span in spans), max(span.stop for span in spans)) == (0, 100)
    assert {each.combination for each in drawn} == {"plain", "squared", "product"}


def test_the_papers_three_combinations():
    values = np.random.default_rng(0).uniform(1, 2, (30, 6))
    a, b, _, c, d, _ = values.T
    expected = {"plain": [a, b, c, d], "squared": [a * a, b * b, c * c, d * d], "product": [a * c, a * d, b * c, b * d]}
    for combination, terms in expected.items():
        candidate = Candidate(as_spectra(values), (PixelSpan(0, 2, 2), PixelSpan(3, 5, 2)), combination, literal=True)
        ratios = candidate.terms().values / terms  # each term has a unit of its own, which LDA ignores
        np.testing.assert_allclose(ratios / ratios[:, :1], 1)


def test_log_loss_finds_the_scale_of_gaussian_evidence():
    classes = np.arange(20_000) % 2
    log_odds = np.random.default_rng(0).normal(4 * classes - 2, 2)
    loss, scale = log_loss(np.array([0 * log_odds, 7 * log_odds]), np.eye(2)[classes].T / classes.size)
    assert scale == pytest.approx(1 / 7, rel=0.08)
    assert loss == pytest.approx(np.logaddexp(0, log_odds * (1 - 2 * classes)).mean(), rel=0.01)


def test_evolution_improves_on_its_first_population_and_never_loses_the_best():
    rng = np.random.default_rng(0)
    target, first = random_genes(12, rng), random_genes((40, 12), rng)

    def cost(genomes):
        return np.abs(genomes - target).sum(axis=-1)

    assert cost(evolve(first, cost, Evolution(40, 60, 0.5, 0.1), rng)) < cost(first).min() / 4
    first[7] = target
    assert cost(evolve(first, cost, Evolution(40, 10, 1, 1), rng)) == 0


def test_further_ands_learn_what_the_plain_network_cannot():
    rng = np.random.default_rng(0)
    says = rng.integers(2, size=(2, 200))
    classes = says[0] ^ says[1]
    truths = np.where(says[:, None] == np.arange(2)[:, None], 1, 0.05).reshape(4, -1)
    weights, shares = plain_network(2, 2), np.eye(2)[classes].T / 200
    for ands in (2, 3, 4):
        weights = grown_network(weights, ands, truths, shares, 200, Evolution(64, 25, 0.5, 0.1), rng)
    assert (log_outputs(truths, weights.ands, weights.ors).argmax(axis=0) == classes).all()

"""FLND's feature search beside a loop over scikit-learn's LDA, on the same candidates and folds.

Run: python benchmarks/feature_search.py

Our time includes drawing the candidates, building their terms, the fitness and keeping the best. The loop is handed
finished terms, uses scikit-learn's fastest solver with its input checks off, and only fits and scores. It is timed on
every 49th candidate, and scaled up.
"""

import time
from collections.abc import Callable, Iterator

import numpy as np
from sklearn import config_context
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from optaxon.models.preprocessing import Preprocessing
from optaxon.models.training.flnd.candidates import Candidate, PreprocessedSpectra, candidates
from optaxon.models.training.flnd.cascade import SHRINKAGES
from optaxon.models.training.flnd.discriminants import cross_validation
from optaxon.models.training.flnd.fitness import log_loss
from optaxon.models.training.flnd.search import best_sets, score_candidates

ROWS, PIXELS, FOLD_COUNT, DRAWS = 150, 2000, 5, 10_000
SAMPLE_STEP = 49  # shares no factor with the rotation of ten kinds of candidate
FOLDS = np.repeat(np.arange(FOLD_COUNT), ROWS // FOLD_COUNT)
CLASSES = np.tile(np.repeat([0, 1], ROWS // FOLD_COUNT // 2), FOLD_COUNT)
DESIGN = cross_validation(CLASSES, FOLDS, np.ones(ROWS), nested=False)


def made_up_spectra() -> PreprocessedSpectra:
    rng, axis = np.random.default_rng(0), np.linspace(650, 1050, PIXELS)
    drift = rng.normal(0, 0.01, (ROWS, PIXELS)).cumsum(axis=1)
    band = 0.1 * CLASSES[:, None] * np.exp(-np.square((axis - 880) / 10))
    return PreprocessedSpectra(Preprocessing(), axis, drift + band + rng.normal(0, 0.1, (ROWS, PIXELS)))


def loop(terms: np.ndarray, shrinkages: np.ndarray) -> np.ndarray:
    """Out-of-fold log-odds, shrinkages by rows."""
    odds = np.empty((len(shrinkages), ROWS))
    for fold in range(FOLD_COUNT):
        held = fold == FOLDS
        train, classes, test = terms[~held], CLASSES[~held], terms[held]
        for index, shrinkage in enumerate(shrinkages):
            lda = LinearDiscriminantAnalysis("lsqr", shrinkage, DESIGN.priors).fit(train, classes)
            odds[index, held] = lda.decision_function(test)
    return odds


def compare(name: str, draw: Callable[[], Iterator[Candidate]], shrinkages: np.ndarray) -> None:
    drawn = list(draw())
    sample = {candidate: candidate.terms().values.T.copy() for candidate in drawn[3::SAMPLE_STEP]}
    start = time.process_time()
    with config_context(assume_finite=True, skip_parameter_validation=True):
        expected = {candidate: loop(terms, shrinkages) for candidate, terms in sample.items()}
    peer = (time.process_time() - start) * len(drawn) / len(sample)
    for batch in score_candidates(sample, DESIGN, shrinkages, log_loss):
        for candidate, values in zip(batch.candidates, batch.discriminants[:, 0], strict=True):
            np.testing.assert_allclose(values[:, 1] - values[:, 0], expected[candidate], rtol=1e-6, atol=1e-6)
    start = time.process_time()
    best_sets(score_candidates(draw(), DESIGN, shrinkages, log_loss), shrinkages, count=10, quadratic=5)
    ours = time.process_time() - start
    fit_ms = 1e3 * peer / (len(drawn) * FOLD_COUNT * len(shrinkages))
    print(f"{name}: {ours:.1f} s against {peer:.0f} s ({fit_ms:.1f} ms a fit), {peer / ours:.0f}x faster (target 20x)")


def main() -> None:
    spectra = made_up_spectra()

    def draw() -> Iterator[Candidate]:
        return candidates([spectra], DRAWS, np.random.default_rng(0))

    print(f"{DRAWS:,} candidates, {ROWS} x {PIXELS:,}, {FOLD_COUNT} folds, one thread, CPU time")
    with threadpool_limits(1):
        compare(f"{len(SHRINKAGES)} shrinkages, as in training", draw, SHRINKAGES)
        compare("one shrinkage", draw, SHRINKAGES[2:3])


if __name__ == "__main__":
    main()

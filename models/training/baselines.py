"""Standard methods to set a model against: the second paper's LDA and SVM on window averages, and PLS-DA.

Each is tuned as a careful analyst would tune it, by cross-validation inside the training rows.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from sklearn import config_context
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from ...core.arrays import FloatArray, IntArray
from ..assessment.figures import balanced_accuracy
from ..preprocessing import Preprocessing
from ..signal.recipe import smoothing_window
from .flnd.discriminants import cross_validation, fit_discriminants
from .folds import splits, subject_folds
from .training_set import TrainingSet

INNER_FOLDS = 3
WINDOW_COUNTS = (185, 37, 12)
LDA_SHRINKAGES = np.array([0.001, 0.1])
SVM_SETTINGS = (("linear", 1.0), ("linear", 30.0), ("rbf", 1.0), ("rbf", 30.0))
PLS_COMPONENTS = 15
MOST_TUNING_ROWS = 1200  # settings are chosen on about this many, and the chosen one is then fitted to all
MOST_EXACT_SVM_ROWS = 2000  # the exact solver's time grows with the square of the rows, or faster
KERNEL_CENTRES = 500

# From training spectra, their classes and test spectra, a guess for each of the method's settings, one at a time.
Family = Callable[[FloatArray, IntArray, FloatArray], Iterator[Callable[[], IntArray]]]


def baseline_guesses(
    data: TrainingSet, test: FloatArray, preprocessing: Preprocessing | None, seed: int
) -> dict[str, IntArray]:
    views = [preprocessing] if preprocessing else _usual_preprocessings(data)
    spectra = [(steps.apply(data.axis, data.spectra)[1], steps.apply(data.axis, test)[1]) for steps in views]
    families = {"LDA on window averages": _lda, "SVM on window averages": _svm, "PLS-DA": _pls}
    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore")  # a setting that suits the data badly is simply not chosen
        return {name: _tuned(family, spectra, data, seed) for name, family in families.items()}


def _usual_preprocessings(data: TrainingSet) -> list[Preprocessing]:
    raw = Preprocessing().cropped_to_light(data.axis, data.spectra, data.quantity)
    pixels = data.axis[raw.kept(data.axis)].size
    slope = Preprocessing(crop=raw.crop, normalisation="snv", smooth=smoothing_window(pixels, 64), derivative=1)
    return [raw, slope] if pixels > slope.smooth else [raw]


def _tuned(family: Family, views: list[tuple[FloatArray, FloatArray]], data: TrainingSet, seed: int) -> IntArray:
    tuning = subject_folds(data, math.ceil(len(data) / MOST_TUNING_ROWS), seed + 1) == 0
    rows = np.flatnonzero(tuning)
    folds = [(rows[kept], rows[held]) for kept, held in splits(data.take(tuning), INNER_FOLDS, seed)]
    folds = [fold for fold in folds if _learnable(data.classes[fold[0]])]
    if not folds or not _learnable(data.classes):
        return np.full(len(views[0][1]), data.classes[0])
    truth = np.concatenate([data.classes[held] for _, held in folds])
    merits: list[float] = []
    finals: list[Callable[[], IntArray]] = []
    for spectra, test in views:
        guesses = [
            [guess() for guess in family(spectra[kept], data.classes[kept], spectra[held])] for kept, held in folds
        ]
        merits += [balanced_accuracy(truth, np.concatenate(setting)) for setting in zip(*guesses, strict=True)]
        finals += family(spectra, data.classes, test)
    return finals[int(np.argmax(merits))]()


def _learnable(classes: IntArray) -> bool:
    return 1 < np.unique(classes).size < classes.size


def _window_averages(train: FloatArray, test: FloatArray) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Standardised, and scaled so that a row's length is near 1 whatever the number of windows."""
    pixels = train.shape[1]
    for count in dict.fromkeys(min(count, pixels) for count in WINDOW_COUNTS):
        sums, test_sums = (np.add.reduceat(rows, np.arange(count) * pixels // count, axis=1) for rows in (train, test))
        mean, spread = sums.mean(axis=0), sums.std(axis=0) * np.sqrt(count)
        spread[spread == 0] = 1
        yield (sums - mean) / spread, (test_sums - mean) / spread


def _lda(train: FloatArray, classes: IntArray, test: FloatArray) -> Iterator[Callable[[], IntArray]]:
    """Shrinkage LDA, fitted for all the shrinkages in one pass."""
    present, index = np.unique(classes, return_inverse=True)
    order = np.argsort(index, kind="stable")
    design = cross_validation(index[order], np.zeros_like(index), np.ones(index.size), nested=False).whole()
    for known, unknown in _window_averages(train, test):
        slopes, offsets = (part[0, 0] for part in fit_discriminants(known[order].T[None], design, LDA_SHRINKAGES))
        for discriminants in unknown @ slopes.mT + offsets[:, None]:
            yield partial(np.take, present, discriminants.argmax(axis=1))


def _svm(train: FloatArray, classes: IntArray, test: FloatArray) -> Iterator[Callable[[], IntArray]]:
    def guess(known: FloatArray, unknown: FloatArray, kernel: str, cost: float) -> IntArray:
        svm = SVC(kernel=kernel, C=cost, gamma=1.0, class_weight="balanced")
        if len(known) > MOST_EXACT_SVM_ROWS:
            svm = LinearSVC(C=cost, class_weight="balanced", dual=False, tol=1e-3)
            if kernel == "rbf":
                svm = make_pipeline(Nystroem(gamma=1.0, n_components=KERNEL_CENTRES, random_state=0), svm)
        return np.asarray(svm.fit(known, classes).predict(unknown))

    for known, unknown in _window_averages(train, test):
        for kernel, cost in SVM_SETTINGS:
            yield partial(guess, known, unknown, kernel, cost)


def _pls(train: FloatArray, classes: IntArray, test: FloatArray) -> Iterator[Callable[[], IntArray]]:
    """One fit serves every number of components. The class with the nearest mean prediction wins."""
    present, index = np.unique(classes, return_inverse=True)
    targets = np.eye(present.size)[index]

    @cache
    def fitted() -> tuple[FloatArray, FloatArray]:
        """Test rows by classes by components: how far each lies from each class's mean. And the loadings."""
        pls = PLSRegression(min(PLS_COMPONENTS, len(train) - 1, train.shape[1]), scale=False, tol=1e-4)
        try:
            pls.fit(train, targets[:, 1:] if present.size == 2 else targets)
        except ValueError:  # it divides by zero where no pixel varies with the class
            return np.zeros((len(test), present.size, 1)), np.zeros((1, 1))
        means = pls.transform(targets.T @ train / targets.sum(axis=0)[:, None])
        return pls.transform(test)[:, None] - means, pls.y_loadings_

    def guess(count: int) -> IntArray:
        apart, loadings = (part[..., :count] for part in fitted())
        return np.asarray(present[np.square(apart @ loadings.T).sum(axis=2).argmin(axis=1)])

    return (partial(guess, count) for count in range(1, PLS_COMPONENTS + 1))

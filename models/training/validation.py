"""Nested validation by subject: the whole method, with all its choices, is run again without each fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ..assessment.chance import chance_of
from ..assessment.figures import balanced_accuracy, figures_of
from ..assessment.intervals import balanced_lead
from ..assessment.predictions import Predictions
from ..frozen import FrozenModel
from ..scoring import Scorer
from ..validation_figures import Benchmark, Validation
from .options import TrainOptions
from .training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The predictions of one fold's models for the rows that they were not trained on."""

    rows: BoolArray
    guesses: IntArray
    probabilities: FloatArray
    benchmark_guesses: dict[str, IntArray]


def run_fold(
    make_model: Callable[[TrainingSet], FrozenModel], data: TrainingSet, rows: BoolArray, options: TrainOptions
) -> HeldOut:
    train, test = data.take(~rows), data.spectra[rows]
    scores = Scorer(make_model(train), data.axis).score(test)
    benchmarks = {}
    if options.benchmarks:
        from .baselines import baseline_guesses  # scikit-learn takes longer to load than a small study takes to train

        benchmarks = baseline_guesses(train, test, options.preprocessing, options.seed)
    return HeldOut(rows, scores.best, scores.probabilities, benchmarks)


def gather(folds: Sequence[HeldOut], data: TrainingSet, positive: str | None) -> Predictions:
    order = _row_order(folds)
    guesses = np.concatenate([fold.guesses for fold in folds])[order]
    probabilities = np.concatenate([fold.probabilities for fold in folds])[order]
    return Predictions(data.class_names, positive, data.classes, guesses, probabilities, data.subjects, data.strata)


def validation_of(predictions: Predictions, folds: Sequence[HeldOut], cautions: tuple[str, ...]) -> Validation:
    chance, order = chance_of(predictions, len(folds)), _row_order(folds)
    benchmarks = [
        _benchmark(name, np.concatenate([fold.benchmark_guesses[name] for fold in folds])[order], predictions)
        for name in folds[0].benchmark_guesses
    ]
    return Validation(
        balanced_accuracy=balanced_accuracy(predictions.classes, predictions.guesses),
        better_than_chance=chance.beaten,
        chance=chance.level,
        p=chance.p,
        folds=len(folds),
        per_scan=figures_of(predictions),
        per_subject=figures_of(predictions.by_subject()),
        benchmarks=tuple(benchmarks),
        cautions=cautions,
    )


def _row_order(folds: Sequence[HeldOut]) -> IntArray:
    return np.argsort(np.concatenate([np.flatnonzero(fold.rows) for fold in folds]))


def _benchmark(name: str, guesses: IntArray, model: Predictions) -> Benchmark:
    accuracy = figures_of(replace(model, guesses=guesses)).balanced_accuracy
    assert accuracy  # training needs two classes
    lead = balanced_lead(model.guesses == model.classes, guesses == model.classes, model.classes, model.subjects)
    return Benchmark(name=name, balanced_accuracy=accuracy, lead=lead)

"""The members of `auto`: a preprocessing, a scaling of its pixels, and a learner. Each is tried out of fold."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ..preprocessing import Preprocessing
from .algebra import principal_axes
from .auto_learners import PENALTIES, RidgeProblem, RidgeSolution, gaussian, linear, screened
from .parallel import run_all
from .training_set import TrainingSet

Learner = Callable[[RidgeProblem], dict[str, RidgeSolution]]  # variants that share their work, by name
Folds = Sequence[tuple[BoolArray, BoolArray]]

_MOST_AXES = 300  # all there are, in a usual study


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    preprocessing: Preprocessing
    solution: RidgeSolution  # from all rows, over the preprocessed pixels less their `mean`
    mean: FloatArray
    held_out: FloatArray  # penalties by rows by classes


def all_members(data: TrainingSet, preprocessing: Preprocessing | None, folds: Folds, jobs: int) -> list[Member]:
    base = (preprocessing or Preprocessing()).cropped_to_light(data.axis, data.measured.spectra, data.quantity)
    weights = [data.take(train).balanced_weights for train, _ in folds]
    choices = [(base, True)] if preprocessing else _preprocessings_to_try(base, data)
    tasks = [partial(_members, data, folds, weights, *choice) for choice in choices]
    return [member for members in run_all(tasks, jobs) for member in members]


def _members(
    data: TrainingSet, folds: Folds, weights: Sequence[FloatArray], steps: Preprocessing, all_learners: bool
) -> list[Member]:
    """The members that use one preprocessing. `weights` are those of each fold's training rows."""
    pixels = steps.apply(data.axis, data.spectra)[1]
    mean, members = pixels.mean(axis=0), []
    for scaling, basis, features, learners in _feature_sets(pixels - mean, all_learners):
        held_out = defaultdict[str, FloatArray](lambda: np.zeros((len(PENALTIES), len(data), len(data.class_names))))
        for (train, test), own in zip(folds, weights, strict=True):
            for name, solution in _learn(learners, data, features, train, own).items():
                held_out[name][:, test] = solution.evidence(features[test])
        for name, solution in _learn(learners, data, features, slice(None), data.balanced_weights).items():
            members.append(Member(f"{name}{scaling}", steps, _on_pixels(solution, basis), mean, held_out[name]))
    return members


def _preprocessings_to_try(base: Preprocessing, data: TrainingSet) -> Iterator[tuple[Preprocessing, bool]]:
    """Each view at several scales, and whether to try every learner there or ridge alone."""
    spectra = data.spectra[:, base.kept(data.axis)]
    pixels, changing = spectra.shape[1], spectra[:, np.ptp(spectra, axis=0) > 0]
    views: list[dict[str, object]] = [{}]
    if pixels > 2:
        views.append({"normalisation": "snv"})
        if np.square(changing[changing < 0]).sum() < 0.01 * np.square(changing).sum():
            views.append({"sqrt": True, "normalisation": "area"})
    if data.quantity != "absorbance" and (changing > 0).all():
        views.append({"absorbance": True})
    medium, coarse = max(2, round(pixels / 250)), max(4, round(pixels / 60))
    scales = [
        ({}, True),
        ({"bin": coarse}, False),
        ({"derivative": 1, "smooth": 5}, False),
        ({"derivative": 1, "smooth": 2 * medium + 1, "bin": medium}, True),
        ({"derivative": 1, "smooth": 2 * min(coarse, 500) + 1, "bin": coarse}, False),
        ({"derivative": 2, "smooth": 4 * min(medium, 250) + 1, "bin": medium}, False),
    ]
    for view in views:
        for scale, all_learners in scales if pixels >= 20 else scales[:1]:
            yield base.model_copy(update=view | scale), all_learners


def _feature_sets(
    centred: FloatArray, all_learners: bool
) -> Iterator[tuple[str, FloatArray, FloatArray, list[Learner]]]:
    """For each way to scale the pixels: its name, its basis, the features, and the learners to try.

    The basis maps pixels to features. It is a matrix, or one factor for each pixel.
    """
    spreads = centred.std(axis=0)
    varies = spreads > 1e-9 * spreads.max()
    usual = np.median(spreads[varies]) if varies.any() else 1.0
    standard = varies / (spreads + 0.1 * usual)  # the floor keeps a near-constant pixel from being blown up
    for scaling, factors in (("", varies / usual), (", pixels standardised", standard)):
        # These learners see only distances, so a rotation onto few axes changes nothing and makes each fold cheap.
        basis = principal_axes(centred * factors, _MOST_AXES)[1] * factors[:, None]
        yield scaling, basis, centred @ basis, [linear, gaussian] if all_learners else [linear]
    if all_learners:
        yield "", standard, centred * standard, [screened]


def _learn(
    learners: list[Learner], data: TrainingSet, features: FloatArray, rows: BoolArray | slice, weights: FloatArray
) -> dict[str, RidgeSolution]:
    problem = RidgeProblem(features[rows], data.classes[rows], weights / weights.sum(), len(data.class_names))
    return {name: solution for learner in learners for name, solution in learner(problem).items()}


def _on_pixels(solution: RidgeSolution, basis: FloatArray) -> RidgeSolution:
    if solution.projection is not None:
        return replace(solution, projection=basis @ solution.projection)
    slopes = np.tensordot(basis, solution.slopes, 1) if basis.ndim == 2 else basis[:, None, None] * solution.slopes
    return replace(solution, slopes=slopes)

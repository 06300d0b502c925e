"""From a training set to a fitted FLND."""

from dataclasses import replace

import numpy as np

from ....core.errors import UserError
from ...preprocessing import Preprocessing
from ..auto_regions import informative_regions
from ..calibration import calibration_slope
from ..fit import FittedMethod
from ..folds import subject_folds
from ..training_set import TrainingSet
from .assembly import assemble, fill_absent_classes
from .candidates import PreprocessedSpectra
from .cascade import cascade_rounds
from .discriminants import cross_validation, resubstitution
from .options import FlndOptions
from .paper import paper_rounds
from .rounds import held_out
from .words import explain

_FOLDS, _PAPER_FOLDS = 5, 3
_FEWEST_PIXELS_TO_FILTER = 16
_DEFAULTS = FlndOptions()


def fit_flnd(
    data: TrainingSet, preprocessing: Preprocessing | None, seed: int, options: FlndOptions = _DEFAULTS
) -> FittedMethod:
    """The whole method is also run without each fold in turn, and probabilities are calibrated on what it then says."""
    trained, classes = np.unique(data.classes, return_inverse=True)
    if len(trained) < 2 or np.unique(data.subjects).size < 2:
        raise UserError("FLND needs two or more classes, and two or more subjects. Add measurements to the study.")
    folds = subject_folds(data, _PAPER_FOLDS if options.paper else _FOLDS, seed)
    order = np.lexsort((classes, folds))
    names = tuple(data.class_names[index] for index in trained)
    ordered, folds = replace(data, classes=classes, class_names=names).take(order), folds[order]
    choices = [preprocessing] if preprocessing else preprocessings(data, options.paper)
    views = [PreprocessedSpectra(steps, data.axis, ordered.spectra) for steps in choices]
    rng = np.random.default_rng(seed)
    if options.paper:
        design = resubstitution(ordered.classes, folds)
        final, *nested = paper_rounds(views[0], design, options, rng)
    else:
        # A subject's rows are taken to correlate by 0.5, so together they count as two independent rows at most.
        weights = 2 / (1 + np.bincount(ordered.units)[ordered.units])
        design = cross_validation(ordered.classes, folds, weights, nested=True)
        final, *nested = cascade_rounds(views, ordered, design, options, rng)
    log_likelihoods = held_out([each.log_likelihoods() for each in nested], folds)
    slope = calibration_slope(log_likelihoods[ordered.measured_rows], ordered.measured)
    present = np.eye(len(data.class_names))[:, trained]
    rows, head = assemble(final, design, "range" if options.paper else "rival", slope * final.sharpness, present)
    evidence = slope * held_out([each.evidence() for each in nested], folds)[np.argsort(order)]
    evidence = evidence[data.measured_rows] @ fill_absent_classes(present).T
    # Prefer a first derivative for locating the regions, since a region's level also carries the baseline.
    steps = min((kept.candidate.spectra.preprocessing for kept in final.sets), key=lambda own: own.derivative != 1)
    regions, fold_regions = informative_regions(data.measured, steps, seed)
    words = explain(final.sets, head, data.class_names)
    return FittedMethod("flnd", rows, head, evidence, regions, words, fold_regions)


def preprocessings(data: TrainingSet, paper: bool = False) -> list[Preprocessing]:
    """What the search draws from when the user pins nothing. The paper took spectra as they came."""
    plain = Preprocessing().cropped_to_light(data.axis, data.measured.spectra, data.quantity)
    lit = data.spectra[:, plain.kept(data.axis)]
    if paper or lit.shape[1] < _FEWEST_PIXELS_TO_FILTER:
        return [plain]
    crop, window = plain.crop, int(np.clip(lit.shape[1] // 60, 7, 21)) | 1
    choices = [
        plain,
        Preprocessing(crop=crop, normalisation="snv"),
        Preprocessing(crop=crop, smooth=window, derivative=1),
        Preprocessing(crop=crop, normalisation="snv", smooth=window, derivative=1),
        Preprocessing(crop=crop, normalisation="snv", smooth=window, derivative=2),
    ]
    if data.quantity in ("counts", "reflectance") and lit.min() > 0:
        choices.append(Preprocessing(crop=crop, absorbance=True, smooth=window, derivative=1))
    return choices

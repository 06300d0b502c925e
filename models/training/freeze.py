"""Completing what a method found into a frozen model."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.settings import Geometry, Origin, Probe
from ..frozen import Block, FrozenModel, View
from ..views import viewed
from .features import region_features, region_rows, score_features
from .fit import FittedMethod, LinearMap
from .outliers import fit_outlier_rule
from .training_set import TrainingSet

_HEADROOM = 1e4  # times the largest training value
_SIZES = (1e-12, 1e13)  # whose squares single precision can add up


def freeze(
    fit: FittedMethod,
    data: TrainingSet,
    *,
    positive: str | None = None,
    origin: Origin = "instrument",
    probes: Sequence[Probe] = (),
    reference_geometries: Sequence[Geometry] = (),
    threshold: float | None = None,
    undecided_band: float = 0.0,
) -> FrozenModel:
    """`positive` defaults to the last class, and `threshold` to its prevalence, which serves balanced accuracy.

    Add validation figures with `model.model_copy(update={"validation": ...})`.
    """
    of_regions = [region_rows(region, data.axis) for region in fit.regions]
    every = (*fit.rows, *of_regions)
    kept = every[0].preprocessing.kept(data.axis)
    if any(rows.preprocessing.kept(data.axis) != kept for rows in every):
        raise ValueError("a fit's preprocessings must share one crop")
    axis, spectra = data.axis[kept], np.asarray(data.spectra[:, kept], float)
    ceiling = _ceiling(spectra)
    views, centred = [], []
    for tone, normalisation in dict.fromkeys(rows.view for rows in every):
        seen = viewed(spectra, tone, normalisation)
        views.append(View(tone=tone, normalisation=normalisation, centre=seen[data.measured_rows].mean(axis=0)))
        centred.append(seen - views[-1].centre)
    outliers, data = fit_outlier_rule(data.with_spectra(spectra), views, centred), data.measured
    positive = data.class_names[-1] if positive is None else positive
    prevalence = _prevalence(data)
    if threshold is None and len(prevalence) == 2:
        threshold = prevalence[data.class_names.index(positive)]
    return FrozenModel(
        method=fit.method,
        classes=data.class_names,
        positive=positive,
        axis=axis,
        takes=data.quantity,
        origin=origin,
        probes=tuple(probes),
        reference_geometries=tuple(reference_geometries),
        prevalence=prevalence,
        threshold=threshold,
        undecided_band=undecided_band,
        subject_count=np.unique(data.subjects).size,
        explanation=fit.explanation,
        regions=fit.regions,
        features=(*score_features(fit.held_out_evidence, axis, data), *region_features(fit, data)),
        ceiling=ceiling,
        views=tuple(views),
        inputs=_blocks(fit.rows, views, data.axis),
        region_rows=_blocks(of_regions, views, data.axis),
        head=fit.head,
        outliers=outliers,
    )


def _ceiling(spectra: FloatArray) -> float:
    size = float(np.abs(spectra).max()) or 1.0
    if not _SIZES[0] <= size <= _SIZES[1]:
        raise UserError(f"The largest value in the spectra is {size:.3g}. Change their unit to bring it nearer to 1.")
    return size * _HEADROOM


def _blocks(all_rows: Sequence[LinearMap], views: Sequence[View], axis: FloatArray) -> tuple[Block, ...]:
    """Fold each preprocessing's linear steps into its weights. Neighbours that share a view become one matrix."""
    keys = [(view.tone, view.normalisation) for view in views]
    blocks = []
    for key, neighbours in groupby(all_rows, lambda rows: rows.view):
        group, index = list(neighbours), keys.index(key)
        weights = np.vstack([rows.preprocessing.fold(axis, rows.weights) for rows in group])
        offsets = np.concatenate([rows.offsets for rows in group]) + weights @ views[index].centre
        blocks.append(Block(view=index, weights=weights, offsets=offsets))
    return tuple(blocks)


def _prevalence(data: TrainingSet) -> tuple[float, ...]:
    """Counted by subject. A class that a fold left empty counts as half of one."""
    _, classes = data.unit_means(np.empty((len(data), 0)))
    counts = np.maximum(np.bincount(classes, minlength=len(data.class_names)), 0.5)
    return tuple((counts / counts.sum()).tolist())

"""Where an ensemble's evidence lies, for people to read and for live quality to follow."""

import math
from collections.abc import Sequence

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ..frozen import Region
from ..preprocessing import Preprocessing
from .fit import FoldRegions
from .folds import splits
from .training_set import TrainingSet

_REGIONS, _FOLDS = 3, 10
_WINDOWS = 60  # a region is at most this many times narrower than the axis


def informative_regions(
    data: TrainingSet, steps: Preprocessing, seed: int
) -> tuple[tuple[Region, ...], tuple[FoldRegions, ...]]:
    """The windows of preprocessed pixels whose mean best follows some class: in all the rows, and without each fold.

    A model's weights would mislead here, since a large one often serves only to cancel something else. Its evidence
    would carry the labels of the held-out subjects into each fold's choice.
    """
    axis, pixels = steps.apply(data.axis, data.spectra)
    means, classes = data.unit_means(pixels)
    without_folds = []
    for train, test in splits(data, _FOLDS, seed):
        if train.any():
            units = np.unique(data.units[train])
            without_folds.append(FoldRegions(test, _best_windows(axis, means[units], classes[units], steps)))
    return _best_windows(axis, means, classes, steps), tuple(without_folds)


def _best_windows(axis: FloatArray, means: FloatArray, classes: IntArray, steps: Preprocessing) -> tuple[Region, ...]:
    width, present = math.ceil(axis.size / _WINDOWS), np.unique(classes)
    sums = np.cumsum(np.pad(means - means.mean(axis=0), ((0, 0), (1, 0))), axis=1)
    windows = _unit_length(sums[:, width:] - sums[:, :-width])
    scores = _unit_length((classes[:, None] == present).astype(float))
    merits = np.abs(scores.T @ windows).max(axis=0)
    regions: list[Region] = []
    while len(regions) < _REGIONS and merits.max() >= 0:
        start = int(merits.argmax())
        merits[max(0, start - 2 * width) : start + 2 * width + 1] = -1
        ranked = present[np.argsort([windows[classes == index, start].mean() for index in present])]
        lowest, highest = int(ranked[0]), int(ranked[-1])
        regions.append(
            Region(
                start=axis[start],
                end=axis[start + width - 1],
                direction=1 if highest > lowest else -1,
                preprocessing=steps,
                classes=(min(lowest, highest), max(lowest, highest)),
            )
        )
    return tuple(regions)


def describe_region(region: Region, class_names: Sequence[str]) -> str:
    first, second = (class_names[index][:100] for index in region.classes)
    lower, higher = (first, second) if region.direction > 0 else (second, first)
    where, steps = f"{region.start:.5g}-{region.end:.5g}", region.preprocessing
    return f"Evidence at {where}: {steps.trait} higher in {higher} than in {lower} (preprocessing: {steps})"


def _unit_length(columns: FloatArray) -> FloatArray:
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    scaled: FloatArray = centred / (lengths + (1e-6 * lengths.max() or 1.0))
    return scaled

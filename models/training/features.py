"""The numbers that live quality is judged by: how far classes lie apart on each, and how far subjects do."""

import numpy as np

from ...core.arrays import FloatArray
from ..frozen import Feature, Region, score_contrasts
from .fit import LinearMap
from .training_set import TrainingSet


def region_rows(region: Region, axis: FloatArray) -> LinearMap:
    """Reads the mean of the region's preprocessed pixels."""
    positions, _ = region.preprocessing.apply(axis, np.empty((0, axis.size)))
    inside = (positions >= region.start) & (positions <= region.end)
    inside[np.abs(positions - (region.start + region.end) / 2).argmin()] = True
    return LinearMap(region.preprocessing, inside[None] / inside.sum(), np.zeros(1))


def region_feature(region: Region, readings: FloatArray, data: TrainingSet) -> Feature:
    means, classes = data.unit_means(readings[:, None])
    gap, spread = _gap_and_spread(*(means[classes == index, 0] for index in region.classes))
    pixels = max(1, int(np.count_nonzero((data.axis >= region.start) & (data.axis <= region.end))))
    name = f"{region.start:.5g}-{region.end:.5g}"
    return Feature(name=name, kind="region", start=region.start, end=region.end, pixels=pixels, gap=gap, spread=spread)


def score_features(held_out_evidence: FloatArray, axis: FloatArray, data: TrainingSet) -> list[Feature]:
    count = len(data.class_names)
    means, classes = data.unit_means(held_out_evidence @ score_contrasts(count))
    features = []
    for index, scores in zip(range(count - means.shape[1], count), means.T, strict=True):
        gap, spread = _gap_and_spread(scores[classes != index], scores[classes == index])
        name = "score" if count == 2 else f"score for {data.class_names[index]}"
        features.append(
            Feature(name=name, kind="score", start=axis[0], end=axis[-1], pixels=axis.size, gap=gap, spread=spread)
        )
    return features


def _gap_and_spread(first: FloatArray, second: FloatArray) -> tuple[float, float]:
    if not (first.size and second.size):
        return 0.0, 1.0
    gap = abs(float(second.mean() - first.mean()))
    squares = first.var() * first.size + second.var() * second.size
    return gap, float(np.sqrt(squares / max(1, first.size + second.size - 2))) or gap or 1.0

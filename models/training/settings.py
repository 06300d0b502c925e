"""Training one model on several separations and fibers."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ..frozen import FrozenModel
from ..scoring import Scorer
from ..setting_map import SettingMap
from .calibration import calibration_slope
from .training_set import TrainingSet

_DIMMEST = 0.01  # of a setting's brightest pixel. The ratio of dimmer ones is mostly noise


@dataclass(frozen=True, eq=False)
class Levelling:
    """Brings every setting's mean spectrum to a common one. Each array is settings by pixels."""

    gains: FloatArray
    offsets: FloatArray

    def apply(self, data: TrainingSet) -> TrainingSet:
        return replace(data, spectra=data.spectra * self.gains[data.settings] + self.offsets[data.settings])


def fit_levelling(data: TrainingSet) -> Levelling:
    """Light is scaled, and anything else shifted. Classes weigh equally, so their mix at a setting has no effect."""
    means = np.array([_balanced_mean(data.take(_rows_at(data, index))) for index in range(data.setting_count)])
    is_light = data.quantity != "absorbance" and (means.min(axis=1) > -_DIMMEST * means.max(axis=1)).all()
    if not is_light:
        return Levelling(np.ones_like(means), means.mean(axis=0) - means)
    logs = np.log(np.maximum(means, _DIMMEST * means.max(axis=1, keepdims=True)))
    return Levelling(np.exp(logs.mean(axis=0) - logs), np.zeros_like(means))


def setting_maps(
    model: FrozenModel, levelling: Levelling, levelled: TrainingSet, held_out_evidence: FloatArray
) -> tuple[SettingMap, ...]:
    """`model` was fitted to the levelled spectra. Each setting's cut lies where the class medians put it."""
    kept, maps = np.isin(levelled.axis, model.axis), []
    log_likelihoods = Scorer(model, levelled.axis).score(levelled.spectra).log_likelihoods
    log_likelihoods = log_likelihoods - log_likelihoods.mean(axis=1, keepdims=True)
    overall_slope = calibration_slope(held_out_evidence, levelled)
    for index, (gain, offset) in enumerate(zip(levelling.gains, levelling.offsets, strict=True)):
        rows = _rows_at(levelled, index)
        own = levelled.take(rows)
        slope = calibration_slope(held_out_evidence[rows], own) / overall_slope
        present = np.isin(levelled.classes, own.classes)
        shift = _middle(log_likelihoods[present], levelled.take(present)) - _middle(log_likelihoods[rows], own)
        maps.append(SettingMap(gain=gain[kept], offset=offset[kept], slope=slope, bias=slope * shift))
    return tuple(maps)


def _rows_at(data: TrainingSet, setting: int) -> BoolArray:
    """A fold may have taken all of a setting's rows, and then the others stand in."""
    rows: BoolArray = data.settings == setting
    return rows if rows.any() else ~rows


def _balanced_mean(data: TrainingSet) -> FloatArray:
    return data.balanced_weights @ data.spectra / len(data)


def _middle(values: FloatArray, data: TrainingSet) -> FloatArray:
    means, classes = data.unit_means(values)
    middle: FloatArray = np.mean([np.median(means[classes == each], axis=0) for each in np.unique(classes)], axis=0)
    return middle

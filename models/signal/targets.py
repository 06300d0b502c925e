"""Regions that were fixed before the data were looked at, by the user or by a model."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ..cohort.selection import Cohort
from ..cohort.settings import probes_of
from ..cohort.unseen import require_test_set
from ..coverage import instruments_of, is_among, require_axis_unit
from ..frozen import FrozenModel
from ..preprocessing import Preprocessing
from ..resampling import Resampler
from .options import SignalOptions
from .recipe import paper_recipe


@dataclass(frozen=True)
class Target:
    start: float
    end: float
    preprocessing: Preprocessing
    pair: tuple[int, int]  # of the cohort's classes
    direction: int | None = None  # 1 where the second must be higher, and None where the data may say

    def within(self, axis: FloatArray) -> slice:
        start, stop = int(np.searchsorted(axis, self.start)), int(np.searchsorted(axis, self.end, "right"))
        if start == axis.size or stop == 0:
            raise UserError(
                f"The region {self.start:g}:{self.end:g} lies outside the spectra, which after preprocessing "
                f"({self.preprocessing}) run from {axis[0]:g} to {axis[-1]:g}. Choose a region inside that."
            )
        if start < stop:
            return slice(start, stop)
        nearest = int(np.abs(axis - (self.start + self.end) / 2).argmin())
        return slice(nearest, nearest + 1)


def preprocessing_for(cohort: Cohort, options: SignalOptions) -> Preprocessing:
    if options.preprocessing:
        return options.preprocessing
    axis = cohort.study.axis
    lit = Preprocessing().cropped_to_light(axis, cohort.study.spectra, cohort.quantity)
    return paper_recipe(axis[lit.kept(axis)].size).model_copy(update={"crop": lit.crop})


def targets_to_confirm(cohort: Cohort, model: FrozenModel, options: SignalOptions) -> tuple[Cohort, list[Target]]:
    if options.regions or options.preprocessing:
        raise UserError("--from takes the regions and the preprocessing from the model. Leave out those options.")
    cautions = require_test_set(cohort.as_given, model, options.different_subjects)
    return frozen_targets(replace(cohort, notes=(*cautions, *cohort.notes)), model)


def frozen_targets(cohort: Cohort, model: FrozenModel) -> tuple[Cohort, list[Target]]:
    """The cohort on the model's axis, and those of the model's regions whose classes it has."""
    study, names = cohort.study, cohort.class_names
    require_axis_unit(model, study)
    if model.takes and cohort.quantity and model.takes != cohort.quantity:
        raise UserError(
            f"The model's regions are of {model.takes}, and {study.name} holds {cohort.quantity}. Convert it."
        )
    targets = []
    for region in model.regions:
        first, second = (model.classes[index] for index in region.classes)
        if first in names and second in names:
            pair = names.index(first), names.index(second)
            direction = region.direction if pair[0] < pair[1] else -region.direction
            targets.append(Target(region.start, region.end, region.preprocessing, (min(pair), max(pair)), direction))
    if not targets:
        raise UserError(f"The model has no region for the classes in {study.name}. Include its other classes.")
    notes = cohort.notes
    if absent := len(model.regions) - len(targets):
        notes += (f"Left out {absent} of the model's {len(model.regions)} regions, for want of their classes.",)
    if model.probes and set(probes_of(study)) - set(model.probes):
        notes += ("Some spectra are from another separation or fiber than the model's.",)
    if model.instruments and not all(is_among(name, model.instruments) for name in instruments_of(study)):
        notes += ("Some spectra are from another instrument than the model's own, and are taken as they are.",)
    resampled = replace(study, axis=model.axis, spectra=Resampler(study.axis, model.axis)(study.spectra))
    return replace(cohort, study=resampled, notes=notes), targets

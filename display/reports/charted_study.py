"""A cohort and its regions, as the charts of spectra need them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from ...core.arrays import FloatArray
from ...models.cohort.selection import Cohort
from ...models.preprocessing import Preprocessing
from ...models.signal.analysis import subject_means
from ...models.signal.targets import Target
from .charts import axis_title, unit_suffix


@dataclass(frozen=True, eq=False)
class ChartedRegion:
    target: Target
    name: str
    values: FloatArray  # each subject's mean over it
    is_reversed: bool  # the classes differ against the direction that a model fixed


class ChartedStudy:
    def __init__(self, cohort: Cohort, targets: Sequence[Target], axis_unit: str, quantity: str | None) -> None:
        self.cohort, self.quantity = cohort, quantity
        self.axis_title, self._unit = axis_title(axis_unit), unit_suffix(axis_unit)
        self.means = cache(partial(subject_means, cohort))
        self.regions = [self._charted(target) for target in targets]

    def regions_after(self, steps: Preprocessing) -> list[ChartedRegion]:
        return [region for region in self.regions if region.target.preprocessing == steps]

    def _charted(self, target: Target) -> ChartedRegion:
        axis, spectra = self.means(target.preprocessing)
        values = spectra[:, target.within(axis)].mean(axis=1)
        first, second = (values[self.cohort.units.classes == index].mean() for index in target.pair)
        is_reversed = bool((second - first) * (target.direction or 0) < 0)
        return ChartedRegion(target, f"{target.start:.5g} to {target.end:.5g}{self._unit}", values, is_reversed)

"""A trained model as plain numbers.

Scoring has three stages. A view is the spectrum after a logarithm or square root and a normalisation. Readings are
weighted sums of a view's pixels. The head turns the readings into evidence for each class.
"""

import hashlib
import json
from collections.abc import Mapping
from functools import cached_property
from operator import not_
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..core.arrays import FloatArray, StoredFloat32, StoredFloat64
from ..core.limits import MAX_PIXELS, MAX_TEXT_CHARACTERS
from ..core.reasons import Reason
from ..core.settings import Geometry, Origin, Probe, Quantity
from ..core.value import Value
from .decision import Decider, Decision
from .fuzzy_network import FuzzyNetwork
from .gauges import Gauges
from .instrument_map import InstrumentMap
from .preprocessing import Preprocessing
from .setting_map import SettingMap
from .sum_head import SumHead
from .training_subjects import TrainingSubjects
from .validation_figures import Validation
from .views import Normalisation, Tone

FORMAT_VERSION = 2

ShortText = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]

# A head is a Value with a literal `kind`, the counts `inputs` and `classes`, and
#     judge(readings) -> (evidence, log_likelihoods)
# from float64 (..., inputs) to two of (..., classes), finite and free of warnings for any reading below 1e30.
# `evidence` is unclipped and near-linear in the spectrum: the score features are its differences between classes.
# `log_likelihoods` are calibrated log-probabilities for equally common classes, up to a constant. The largest wins.
Head = Annotated[SumHead | FuzzyNetwork, Field(discriminator="kind")]


class View(Value):
    """One transformation of the spectrum: `viewed(spectrum, tone, normalisation) - centre`."""

    tone: Tone
    normalisation: Normalisation
    centre: StoredFloat32  # the training mean. Taking it off keeps small differences in single precision


class Block(Value):
    """Gives the readings `weights @ view + offsets`: the numbers that the model takes from a spectrum.

    Filters, bins and scaling are all linear, so they are multiplied into the weights.
    """

    view: int
    weights: StoredFloat32  # readings by pixels
    offsets: StoredFloat64


class MeanLevelLimit(Value):
    """How far the mean of an unnormalised view may lie from that of the training spectra."""

    view: int
    limit: float = Field(gt=0)


class BandLimits(Value):
    """`weights @ spectrum + offsets`, on the spectrum as given, is longer than 1 where its broad bands are unusual."""

    weights: StoredFloat32  # rows by pixels
    offsets: StoredFloat64


class OutlierRule(Value):
    """Distance from the training spectra in one view. Pixels are scaled so that the residual's limit is 1."""

    view: int
    pixel_scales: StoredFloat32
    components: StoredFloat32  # orthonormal rows
    component_limits: StoredFloat64
    level: MeanLevelLimit | None = None  # where `view` is normalised, and so blind to brightness
    as_given: BandLimits | None = Field(None, exclude_if=not_)  # where `view` is not the spectrum as given


class Region(Value):
    """Where evidence lies. With `direction` 1, the second of `classes` has the higher preprocessed values there."""

    start: float
    end: float
    direction: Literal[1, -1]
    preprocessing: Preprocessing
    classes: tuple[int, int] = (0, 1)


class Feature(Value):
    """One number read from each spectrum, with what training saw of it, in its own units."""

    name: ShortText
    kind: Literal["score", "region"]
    start: float
    end: float
    pixels: int = Field(ge=1)
    gap: float = Field(ge=0)  # between class means
    spread: float = Field(gt=0)  # within a class, between subjects


class FrozenModel(Value):
    """A field that only one format has is left out of the file while empty, so every model keeps its id."""

    format_version: Literal[1, 2] = 2
    method: ShortText
    classes: tuple[ShortText, ...] = Field(min_length=2)
    positive: ShortText
    axis: StoredFloat64  # the pixels in use, after any crop
    takes: Quantity | None = None
    origin: Origin = "instrument"
    probes: tuple[Probe, ...] = ()
    reference_geometries: tuple[Geometry, ...] = ()
    axis_unit: ShortText = Field("", exclude_if=not_)  # format 1 does not state it
    sites: tuple[str, ...] = Field((), exclude_if=not_)  # this and the next are those that training rows named
    instruments: tuple[str, ...] = Field((), exclude_if=not_)
    instrument_maps: tuple[InstrumentMap, ...] = Field((), exclude_if=not_)  # for the others that it was moved to
    prevalence: tuple[Annotated[float, Field(gt=0, lt=1)], ...]  # of each class: probabilities assume it
    threshold: float | None = Field(gt=0, lt=1)  # with two classes, the probability above which `positive` wins
    undecided_band: float = Field(0.0, ge=0, lt=1)  # the lead over the runner-up that a verdict needs
    decision: Decision | None = Field(None, exclude_if=not_)  # without one, it always decides
    setting_maps: tuple[SettingMap, ...] = Field((), exclude_if=not_)  # for each of `probes`, or none
    subject_salt: ShortText = Field("", exclude_if=not_)  # this and the digests are of format 1 alone
    subject_digests: tuple[ShortText, ...] = Field((), exclude_if=not_)
    subject_count: int = Field(0, ge=0, exclude_if=not_)
    training_subjects: TrainingSubjects | None = Field(None, exclude=True)  # saved in a file of its own
    validation: Validation | None = None
    confounded_by: tuple[ShortText, ...] = Field((), exclude_if=not_)  # circumstances that explain its validation
    ignored_columns: tuple[ShortText, ...] = Field((), exclude_if=not_)  # left out of the search for confounding
    explanation: tuple[ShortText, ...] = ()
    regions: tuple[Region, ...] = Field(min_length=1)
    features: tuple[Feature, ...]  # the scores, then one for each region
    ceiling: float = Field(gt=0, le=1e17)  # spectra are clipped to this size, far above any in training
    views: tuple[View, ...] = Field(min_length=1, max_length=9)
    inputs: tuple[Block, ...] = Field(min_length=1)  # their readings, end to end, go to the head
    region_rows: tuple[Block, ...]  # a reading for each region
    head: Head
    outliers: OutlierRule
    gauges: Gauges | None = Field(None, exclude_if=not_)  # where it was trained through disturbances

    def __repr_args__(self) -> list[tuple[str, object]]:
        """Pydantic's own would print every weight."""
        return [("id", self.id), ("method", self.method), ("classes", self.classes)]

    @cached_property
    def id(self) -> str:
        """A hash of everything else, written by Python's own JSON so that no library's upgrade can change it."""
        content = json.dumps(self.model_dump(mode="json"), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    @cached_property
    def decider(self) -> Decider:
        cuts = self.prevalence
        if self.threshold is not None:
            cuts = tuple(self.threshold if name == self.positive else 1 - self.threshold for name in self.classes)
        return Decider(self.classes, self.prevalence, cuts, self.undecided_band, self.decision or Decision())

    def takes_axis_in(self, unit: str) -> bool:
        return self.axis_unit in ("", unit)

    def settings_for(self, probe: Probe) -> list[int]:
        """The places in `probes` of those that it could be."""
        exact = [index for index, own in enumerate(self.probes) if own == probe]
        return exact or [index for index, own in enumerate(self.probes) if own.agrees_with(probe)]

    @property
    def shortcomings(self) -> tuple[Reason, ...]:
        """Why it gives no verdict on any spectrum."""
        found = {
            Reason.MODEL_UNVALIDATED: self.validation is None or not self.validation.better_than_chance,
            Reason.MODEL_CONFOUNDED: bool(self.confounded_by),
        }
        return tuple(reason for reason, applies in found.items() if applies)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Unlike pydantic's copy, this one is validated and gets its own id."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | dict(update or {}))

    @model_validator(mode="after")
    def _classes_agree(self) -> Self:
        count = len(self.classes)
        if len(set(self.classes)) != count or self.positive not in self.classes:
            raise ValueError("the classes must differ, and include the positive one")
        if len(self.prevalence) != count or self.head.classes != count or (self.threshold is None) != (count > 2):
            raise ValueError("the prevalence, threshold or head is for another number of classes")
        if not all(0 <= index < count for region in self.regions for index in region.classes):
            raise ValueError("a region names a class that the model lacks")
        kinds = ["score"] * (1 if count == 2 else count) + ["region"] * len(self.regions)
        if [feature.kind for feature in self.features] != kinds:
            raise ValueError("the features do not match the classes and regions")
        return self

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        maps = self.setting_maps
        if maps and len(maps) != len(self.probes):
            raise ValueError("the settings do not match the probes")
        if len((self.decision or Decision()).least_confidence) != max(len(maps), 1):
            raise ValueError("the rule for deciding is for another number of settings")
        shapes = (self.axis.shape, self.axis.shape, (len(self.classes),))
        if any((each.gain.shape, each.offset.shape, each.bias.shape) != shapes for each in maps):
            raise ValueError("a setting does not fit the axis or the classes")
        for moved in self.instrument_maps:
            if moved.setting >= max(len(maps), 1) or moved.spectra.read_at.shape != self.axis.shape:
                raise ValueError("an instrument's map does not fit the settings or the axis")
        return self

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        pixels, rule = self.axis.size, self.outliers
        if self.axis.ndim != 1 or not 0 < pixels <= MAX_PIXELS or not (self.axis[1:] > self.axis[:-1]).all():
            raise ValueError(f"the axis must be one rising row of at most {MAX_PIXELS} values")
        blocks = self.inputs + self.region_rows
        if not all(0 <= part.view < len(self.views) for part in (*blocks, rule, rule.level or rule)):
            raise ValueError("a view is used that the model lacks")
        if any(row.shape != (pixels,) for row in (rule.pixel_scales, *(view.centre for view in self.views))):
            raise ValueError("a view or the outlier rule does not fit the axis")
        matrices = [(rule.components, rule.component_limits), *((block.weights, block.offsets) for block in blocks)]
        matrices += [(part.weights, part.offsets) for part in (rule.as_given, self.gauges) if part]
        if any(column.ndim != 1 or rows.shape != (column.size, pixels) for rows, column in matrices):
            raise ValueError("some weights do not fit the axis")
        readings = [sum(block.offsets.size for block in group) for group in (self.inputs, self.region_rows)]
        if readings != [self.head.inputs, len(self.regions)]:
            raise ValueError("the readings do not match the head and the regions")
        if (rule.component_limits < 1).any():
            raise ValueError("the outlier rule has a limit below the residual's")
        return self


def score_contrasts(classes: int) -> FloatArray:
    """Turns evidence into scores: the second class against the first, or with more classes each against the rest."""
    contrasts = (np.eye(classes) * classes - 1) / (classes - 1)
    return contrasts[:, 1:] if classes == 2 else contrasts

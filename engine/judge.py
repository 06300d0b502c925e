"""The model's side of a verdict: whether it applies here, what it says, and what noise does to that."""

import math
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..core.arrays import FloatArray
from ..core.instrument import Instrument
from ..core.reasons import Reason, in_order
from ..core.settings import Probe, Quantity
from ..core.setup import Setup
from ..core.verdict import Verdict
from ..models.frozen import FrozenModel
from ..models.scoring import RangeNotCovered, Scorer
from .correction import can_convert

_NOISE_OF_SPREAD = 0.5  # noise of half the spread between subjects keeps about 90% of the effect size
_NOISE_OF_GAP = 0.1  # of the gap between classes, where that allows more noise
_MOST_NOISE_UNLIKENESS = 12.0  # squared. With the margin below, this doubles the limit; more would hide too much
_UNLIKENESS_NOISE_MARGIN = 1.25


@dataclass(frozen=True)
class ScoreNoise:
    """What noise adds to the model's outputs: each feature's variance, then the square of the unlikeness."""

    per_frame: FloatArray  # an average of n frames has 1/n of it
    fixed: FloatArray  # from the noise frozen into the calibration, which averaging does not lessen
    frames_needed: float  # to bring the noise within its limit; infinite where no number would do

    def of_average(self, frames: int) -> FloatArray:
        return self.per_frame / frames + self.fixed


def frames_needed(per_frame: FloatArray, fixed: FloatArray, allowed: FloatArray) -> float:
    room = allowed - fixed
    return float((per_frame / room).max()) if (room > 0).all() else math.inf


class Judge:
    """One model, or none, on one axis."""

    def __init__(self, model: FrozenModel | None, axis: FloatArray) -> None:
        self.model, self.axis = model, axis
        self.scorer: Scorer | None = None
        self.used_pixels = np.ones(axis.size, bool)
        if model is None:
            return
        try:
            self.scorer = Scorer(model, axis)
        except RangeNotCovered:
            return
        self.used_pixels = self.scorer.used_pixels
        self._decider = model.decider
        allowed = [
            max(_NOISE_OF_SPREAD * each.spread, _NOISE_OF_GAP * each.gap) ** 2 if each.kind == "score" else math.inf
            for each in model.features
        ]
        self._allowed_noise = np.array([*allowed, _MOST_NOISE_UNLIKENESS])

    def at(self, setup: Setup) -> Self:
        """The judge of this setup's spectra. At a probe that the model lacks, its nearest gives the best guess."""
        if self.scorer is None or not self.scorer.model.setting_maps:
            return self
        model, judge, separation_mm = self.scorer.model, copy(self), setup.probe.separation_mm or 0.0
        settings = model.settings_for(setup.probe) or range(len(model.probes))
        nearest = min(settings, key=lambda index: abs((model.probes[index].separation_mm or 0.0) - separation_mm))
        judge.scorer = self.scorer.at_setting(nearest)
        return judge

    def objections(self, setup: Setup) -> tuple[Reason, ...]:
        """Why this model gives no verdict here, whatever the spectrum."""
        model = self.model
        if model is None:
            return (Reason.NO_MODEL,)
        geometries = model.reference_geometries
        knows_geometry = not geometries or setup.geometry in (None, *geometries)
        findings = {
            Reason.MODEL_RANGE: self.scorer is None,
            Reason.MODEL_QUANTITY: not _can_give(setup.instrument, model.takes),
            Reason.MODEL_PROBE: not _knows_probe(model, setup),
            Reason.MODEL_GEOMETRY: model.takes != "counts" and not knows_geometry,
            Reason.MODEL_SIMULATED: model.origin == "simulated" and setup.instrument.origin != "simulated",
        }
        return in_order([*model.shortcomings, *(reason for reason, found in findings.items() if found)])

    def verdict(
        self, spectrum: FloatArray | None, reasons: list[Reason], noise: ScoreNoise | None = None, frames: int = 1
    ) -> Verdict:
        """Score a spectrum, in the model's quantity, that is the mean of `frames`. `reasons` already apply."""
        if spectrum is None or self.scorer is None:
            return Verdict(in_order(reasons))
        scores = self.scorer.score(spectrum)
        unlikeness = float(scores.unlikeness) ** 2
        if noise:
            unlikeness -= _UNLIKENESS_NOISE_MARGIN * (noise.per_frame.item(-1) / frames + noise.fixed.item(-1))
            if frames < noise.frames_needed:
                reasons = [*reasons, Reason.TOO_NOISY]
        probabilities = scores.probabilities.tolist()
        if not math.isfinite(sum(probabilities)):
            return Verdict(in_order([*reasons, Reason.UNLIKE_TRAINING]))
        if math.isnan(unlikeness) or unlikeness > 1:
            reasons = [*reasons, Reason.UNLIKE_TRAINING]
        return self._decider.scan_verdict(probabilities, reasons, self.scorer.setting)

    def scatter(self, spectra: FloatArray) -> FloatArray:
        """`spectra` is one spectrum, then copies of it with noise added. Gives what that adds, as in ScoreNoise."""
        assert self.scorer is not None
        scores = self.scorer.score(spectra)
        features = np.asarray(scores.features, np.float64)
        squared = np.square(scores.unlikeness, dtype=np.float64)
        added = np.append(np.square(features[1:] - features[0]).mean(axis=0), (squared[1:] - squared[0]).mean())
        return np.asarray(np.clip(np.nan_to_num(added, nan=1e30), 1e-30, 1e30))

    def noise(self, per_frame: FloatArray, fixed: FloatArray) -> ScoreNoise:
        return ScoreNoise(per_frame, fixed, frames_needed(per_frame, fixed, self._allowed_noise))


def _can_give(instrument: Instrument, takes: Quantity | None) -> bool:
    if not instrument.finished:
        return takes is not None
    return takes is None or (can_convert(instrument.quantity, takes) and not instrument.may_hold_dark)


def _knows_probe(model: FrozenModel, setup: Setup) -> bool:
    """A live probe must be declared. A file that does not say is trusted, unless the model needs to know which."""
    matches = [model.probes[index] for index in model.settings_for(setup.probe)]
    if model.setting_maps and len(matches) > 1:
        return False
    if not setup.instrument.finished:
        matches = [own for own in matches if _is_declared(setup.probe, own)]
    return bool(matches) or not model.probes


def _is_declared(present: Probe, trained: Probe) -> bool:
    return all(given is not None or wanted is None for (_, given), (_, wanted) in zip(present, trained, strict=True))

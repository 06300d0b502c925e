"""Using a model on an instrument that it was moved to."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..core.arrays import FloatArray
from .frozen import FrozenModel
from .instrument_map import InstrumentMap
from .resampling import RangeNotCovered, Resampler
from .scoring import Scorer


class AppliedMove:
    """One instrument's map on one axis, with the scorer and the decider for the spectra that it gives."""

    def __init__(self, scorer: Scorer, moved: InstrumentMap, axis: FloatArray) -> None:
        """`scorer` is on the model's own axis."""
        self._resample, self._map = Resampler(axis, moved.spectra.read_at), moved.spectra
        self.scorer, self.used_pixels = scorer.at_setting(moved.setting), self._resample.used_pixels
        decider = scorer.model.decider
        least_confidence = (moved.least_confidence,) * len(decider.decision.least_confidence)
        self.decider = replace(
            decider, decision=decider.decision.model_copy(update={"least_confidence": least_confidence})
        )
        self._power = 1 / (1 + moved.added_variance)
        self.added_unlikeness = moved.added_unlikeness

    def as_at_home(self, spectra: FloatArray) -> FloatArray:
        """What the model's own instrument would have given."""
        return self._map(self._resample(spectra.astype(np.float32, copy=False)))

    def tempered(self, probabilities: list[float]) -> list[float]:
        """Evidence counts in inverse proportion to its variance, and the move's own error adds to that."""
        pairs = zip(probabilities, self.decider.prevalence, strict=True)
        weights = [usual * (own / usual) ** self._power for own, usual in pairs]
        total = sum(weights)
        return [weight / total for weight in weights]


def moves_on_axis(model: FrozenModel, axis: FloatArray) -> dict[tuple[str, int], AppliedMove]:
    """By instrument and setting, for those maps whose wavelengths the axis covers."""
    if not model.instrument_maps:
        return {}
    scorer, moves = Scorer(model, model.axis), {}
    for moved in model.instrument_maps:
        with suppress(RangeNotCovered):
            moves[moved.instrument, moved.setting] = AppliedMove(scorer, moved, axis)
    return moves

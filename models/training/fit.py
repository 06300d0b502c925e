"""What every method returns, for `freeze` to complete."""

from dataclasses import dataclass

from ...core.arrays import BoolArray, FloatArray
from ..frozen import Head, Region
from ..preprocessing import Preprocessing
from ..views import Normalisation, Tone


@dataclass(frozen=True, eq=False)
class LinearMap:
    """Gives the readings `preprocessing.apply(axis, spectra)[1] @ weights.T + offsets`."""

    preprocessing: Preprocessing
    weights: FloatArray  # readings by preprocessed pixels
    offsets: FloatArray

    @property
    def view(self) -> tuple[Tone, Normalisation]:
        """The steps that cannot be folded into the weights."""
        return self.preprocessing.tone, self.preprocessing.normalisation


@dataclass(frozen=True, eq=False)
class FoldRegions:
    """The regions that the same search finds without some subjects."""

    held_out: BoolArray  # of the measured rows
    regions: tuple[Region, ...]


@dataclass(frozen=True, eq=False)
class FittedMethod:
    """All of its preprocessings, those of the regions too, must have the same crop."""

    method: str
    rows: tuple[LinearMap, ...]  # their readings, end to end, are the head's inputs
    head: Head
    held_out_evidence: FloatArray  # measured rows by classes: the head's evidence, out of fold
    regions: tuple[Region, ...]  # at least one, the most telling first
    explanation: tuple[str, ...] = ()
    fold_regions: tuple[FoldRegions, ...] = ()  # without them, the regions promise no gap

"""What one frame says of the tissue. Each value is either there, or absent for reasons of its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, get_args

from .reasons import ADVICE, Reason

ValueName = Literal["hbo2_um", "hhb_um", "oxcco_um", "saturation", "pulse"]
CHANGE_NAMES: tuple[ValueName, ...] = ("hbo2_um", "hhb_um", "oxcco_um")


class Absence(StrEnum):
    """Why a value is absent, besides the reasons that also withhold a verdict."""

    RANGE = "range"
    RANGE_DIM = "range_dim"
    SEPARATION_UNSTATED = "separation_unstated"
    FINISHED_SPECTRA = "finished_spectra"
    TAKING_BASELINE = "taking_baseline"
    NO_BASELINE = "no_baseline"
    SLOW_FRAMES = "slow_frames"
    LISTENING = "listening"
    NO_PULSE = "no_pulse"


_ABSENCE_ADVICE = {
    Absence.RANGE: "The instrument lacks wavelengths that this value needs.",
    Absence.RANGE_DIM: "Too little light comes back at the wavelengths that this value needs. Raise the exposure.",
    Absence.SEPARATION_UNSTATED: "The separation is not stated. Set it.",
    Absence.FINISHED_SPECTRA: "These are separate spectra, and this value needs a run of raw frames.",
    Absence.TAKING_BASELINE: "The baseline is being taken. Hold the probe still.",
    Absence.NO_BASELINE: "No good frame of this measurement lies in the baseline's span. Choose another span.",
    Absence.SLOW_FRAMES: "Frames come too slowly to show a pulse. Shorten the exposure to 150 ms or less.",
    Absence.LISTENING: "A pulse takes a few seconds to find. Hold the probe still.",
    Absence.NO_PULSE: "No pulse stands out of the noise. Check the probe's contact, and any cuff.",
}

Cause = Absence | Reason
Absences = Mapping[ValueName, tuple[Cause, ...]]


def advice_for(cause: Cause) -> str:
    return _ABSENCE_ADVICE[cause] if isinstance(cause, Absence) else ADVICE[cause]


@dataclass(slots=True)
class Changes:
    """Of concentration since the baseline, in micromolar, from this frame alone."""

    hbo2_um: float
    hhb_um: float
    oxcco_um: float | None  # oxidised cytochrome oxidase, which needs the whole range
    path_length_factor: float
    baseline: int  # counts from 1. Values from different baselines cannot be compared
    moved: bool = False  # the probe has slipped or lifted since a baseline that the user chose, which adds a step


@dataclass(frozen=True, slots=True)
class Pulse:
    rate_per_min: float
    strength_percent: float  # of the light, from trough to crest


@dataclass(frozen=True, slots=True)
class Saturation:
    sto2_percent: float


@dataclass(slots=True)
class TissueReading:
    changes: Changes | None
    saturation: Saturation | None
    pulse: Pulse | None
    absent: Absences  # holds only the values that are absent


BLIND_READING = TissueReading(None, None, None, dict.fromkeys(get_args(ValueName), (Reason.BLIND,)))

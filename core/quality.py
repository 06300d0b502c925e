"""How good the signal is: a summary of the pixels, and what their noise does to the model's features."""

from enum import IntFlag
from typing import Literal

from .value import Value

Check = Literal[
    "saturation", "noise", "motion", "room_light", "smooth_room_light", "lamp", "fiber", "frozen", "calibration"
]

LIVE_QC_LIMIT = "Noise only: this cannot see that a short separation misses the deep tissue."


class PixelFlag(IntFlag):
    SATURATED = 1
    LOW_SIGNAL = 2
    DEAD = 4
    HOT = 8


class Quality(Value):
    """Figures are None where they were not assessed."""

    snr_median: float | None = None  # of one frame, over the pixels that the lamp lights
    snr_estimated: bool = False  # from the detector's noise model, for want of frames
    peak_fraction: float | None = None  # of full scale
    count_rate_per_s: float | None = None  # mean over the pixels
    usable_fraction: float | None = None  # of the pixels that the lamp lights
    saturated_pixels: int = 0
    dead_pixels: int = 0
    hot_pixels: int = 0
    not_assessed: tuple[Check, ...] = ()


class FeatureQc(Value):
    name: str
    snr: float  # the gap between classes over the noise
    effect_kept: float
    expected_signal: float | None  # optical taxonomic signal by t, for a region


class LiveQc(Value):
    """What a full running average would be worth at the present setting."""

    basis: Literal["model", "range"]
    range_nm: tuple[float, float] | None = None
    frames: int  # in that average
    snr: float
    effect_kept: float | None = None
    expected_signal: float | None = None
    group_size: int | None = None
    features: tuple[FeatureQc, ...] = ()
    frames_needed: int | None  # None where no number of frames would do
    time_needed_s: float | None
    suggested_integration_ms: float | None
    pulse_strength_percent: float | None = None  # a sign of contact. None where no pulse is seen, or could be
    advice: str
    limit: str = LIVE_QC_LIMIT

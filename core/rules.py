"""The thresholds by which signal is judged. They are the `[quality]` table of the configuration."""

from typing import Annotated

from pydantic import AfterValidator, Field

from .limits import MAX_INTEGRATION_MS
from .value import Value


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("the lower wavelength comes first")
    return pair


WavelengthRange = Annotated[tuple[float, float], AfterValidator(_rising)]
Exposure = Annotated[float, Field(gt=0, le=MAX_INTEGRATION_MS)]
PathLengthFactor = Annotated[float, Field(ge=1, le=20)]  # the light's mean path over the separation
USUAL_PATH_LENGTH_FACTOR = 6.26  # of an adult's head (Duncan et al., 1995)


class Rules(Value):
    average_frames: int = Field(64, ge=4, le=256)
    saturation_fraction: float = Field(0.98, gt=0.1, le=1)  # of full scale
    motion_fraction: float = Field(0.04, gt=0, le=1)  # step of level allowed on top of a pulse
    room_light_nm: WavelengthRange | None = None  # where only room light can arrive; None works it out
    dark_max_age_s: float = Field(4 * 3600.0, gt=0)
    unwatched_dark_max_age_s: float = Field(3600.0, gt=0)  # on a unit that cannot show its dark drifting
    dark_max_drift_c: float = Field(3.0, gt=0)
    reference_max_age_s: float = Field(8 * 3600.0, gt=0)
    reference_s: float = Field(3.0, gt=0, le=600)  # long enough to see a lamp that is still warming
    needs_reference: bool = True  # where no model says so
    lamp_warmup_s: float = Field(20.0, ge=0, le=3600)
    exposure_ladder_ms: tuple[Exposure, ...] = Field(
        (1, 2, 3, 6, 12, 25, 50, 100, 200, 400, 800, 1500, 3000), min_length=1, max_length=32
    )
    qc_range_nm: WavelengthRange | None = None  # live QC's range; None is the model's features, or all that is lit
    qc_group_size: int = Field(20, ge=2)  # subjects in each class, for the signal to expect
    qc_target_snr: float = Field(1000.0, gt=0)  # what a measurement should reach in a range
    path_length_factor: PathLengthFactor = USUAL_PATH_LENGTH_FACTOR
    baseline_s: float = Field(5.0, gt=0, le=600)  # of good frames, from which changes of haemoglobin are counted

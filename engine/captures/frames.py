"""What every capture of a dark, a reference or a background needs."""

import hashlib
from typing import Any

import numpy as np

from ...core.arrays import FloatArray
from ...core.calibration import Dark
from ...core.errors import UserError
from ...core.frame import Frame
from ...core.settings import Settings
from ...core.setup import Setup
from ..correction import can_bridge

_BLOCKED_S, _BLOCKED_FRAMES = 1.5, (8, 64)
_LONG_BLOCKED_FRAMES = 16  # long exposures are for dim light, where the dark's own noise matters most


def blocked(setup: Setup) -> Settings:
    """Settings that keep the lamp's light out, as far as the instrument can. A shutter leaves the lamp warm."""
    if setup.instrument.has_shutter:
        return setup.settings.model_copy(update={"shutter_open": False})
    return setup.settings.model_copy(update={"lamp_on": not setup.instrument.has_lamp})


def blocked_frame_count(setup: Setup, exposure_ms: float) -> int:
    count = int(np.clip(_BLOCKED_S / (exposure_ms / 1000 + setup.instrument.transfer_s), *_BLOCKED_FRAMES))
    return max(count, _LONG_BLOCKED_FRAMES) if exposure_ms >= 1000 else count


def refuse_saturation(setup: Setup, dark: Dark, frame: Frame, name: str, cure: str) -> None:
    clipped = frame.counts[setup.instrument.active] >= setup.rules.saturation_fraction * setup.instrument.full_scale
    clipped[dark.hot_pixels] = False
    if not can_bridge(clipped):
        raise UserError(f"The {name} is saturated. {cure}, and try again.")


def refuse_frozen(frames: FloatArray) -> None:
    if (frames[-1] == frames[-2]).all() or not np.ptp(frames, axis=1).all():
        raise UserError("The instrument is repeating one frame or value. Unplug it, plug it in again, and try again.")


def capture_fields(counts: FloatArray, last: Frame, exposure_ms: float, frames: int) -> dict[str, Any]:
    return {
        "id": hashlib.sha256(counts.tobytes() + repr(last.unix_s).encode()).hexdigest()[:12],
        "taken_unix_s": last.unix_s,
        "taken_s": last.stamp_s,
        "integration_ms": exposure_ms,
        "frames": frames,
        "counts": counts,
    }

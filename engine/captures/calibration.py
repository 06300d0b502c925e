"""Taking darks, references and backgrounds, and refusing those that are plainly wrong."""

import hashlib
from typing import Any

import numpy as np

from ...core.arrays import FloatArray
from ...core.calibration import Background, Dark, Reference
from ...core.detector import block_levels, dark_read_noise, find_hot_pixels, looks_dead, shows_light
from ...core.errors import UserError
from ...core.frame import Frame
from ...core.settings import Geometry, Settings
from ...core.setup import Setup
from ...core.smoothing import running_median
from ..correction import LIT_FRACTION, Bridge, Linearizer, has_run
from ..noise import scatter_variance
from .script import Script, Want, exposed

_DARK_S, _DARK_FRAMES = 1.5, (8, 64)
_LONG_DARK_FRAMES = 16  # long exposures are for dim light, where the dark's own noise matters most
_REFERENCE_LEAST_FRAMES, _REFERENCE_KEPT_FRAMES = 16, 256
_LEAST_REFERENCE = 0.1  # of full scale
_MOST_TREND, _MOST_WOBBLE = 0.003, 0.003  # of the lamp's light, over one capture
_LAMP_BAND_NM = (750.0, 900.0)


def blocked(setup: Setup) -> Settings:
    """Settings that keep the lamp's light out, as far as the instrument can. A shutter leaves the lamp warm."""
    if setup.instrument.has_shutter:
        return setup.settings.model_copy(update={"shutter_open": False})
    return setup.settings.model_copy(update={"lamp_on": not setup.instrument.has_lamp})


def take_darks(setup: Setup, exposures_ms: list[float]) -> Script[list[Dark]]:
    """The longest goes first, since it is the first to show a leak."""
    darks: list[Dark] = []
    costs_s = {ms: (_frame_count(setup, ms) + 2) * (ms / 1000 + setup.instrument.transfer_s) for ms in exposures_ms}
    spent_s = 0.0
    for exposure_ms in sorted(costs_s, reverse=True):
        frames: list[Frame] = []
        count = _frame_count(setup, exposure_ms)
        while len(frames) < count:
            progress = (spent_s + costs_s[exposure_ms] * len(frames) / count) / sum(costs_s.values())
            frames.append((yield Want(exposed(blocked(setup), exposure_ms), f"Dark at {exposure_ms:g} ms", progress)))
            if len(frames) in (1, count):
                _refuse_light(setup, frames)
        darks.append(_dark(setup, exposure_ms, frames))
        spent_s += costs_s[exposure_ms]
    return darks


def _frame_count(setup: Setup, exposure_ms: float) -> int:
    count = int(np.clip(_DARK_S / (exposure_ms / 1000 + setup.instrument.transfer_s), *_DARK_FRAMES))
    return max(count, _LONG_DARK_FRAMES) if exposure_ms >= 1000 else count


def _refuse_light(setup: Setup, frames: list[Frame]) -> None:
    """A dark is nearly level across the detector and from frame to frame. A lamp's or a room's light is neither."""
    instrument = setup.instrument
    counts = np.array([frame.counts[instrument.active] for frame in frames])
    saturated = block_levels(counts).max() >= setup.rules.saturation_fraction * instrument.full_scale
    if saturated or shows_light(counts, instrument.full_scale):
        cure = "Cap the probe, and check that the lamp obeys its line" if instrument.blocks_light else "Cap the probe"
        raise UserError(f"Light is reaching the detector, so this is no dark. {cure}, then take the dark again.")


def _dark(setup: Setup, exposure_ms: float, frames: list[Frame]) -> Dark:
    instrument = setup.instrument
    raw = np.array([frame.counts for frame in frames], np.float64)
    _refuse_frozen(raw)
    counts = raw[:, instrument.active]
    mean = counts.mean(axis=0)
    read_noise = dark_read_noise(counts)
    temperatures_c = [frame.detector_c for frame in frames if frame.detector_c is not None]
    return Dark(
        **_capture(mean, frames[-1], exposure_ms, len(frames)),
        read_noise=read_noise,
        hot_pixels=find_hot_pixels(mean, read_noise),
        masked_level=Linearizer(instrument, None).masked_level(raw.mean(axis=0)),
        detector_c=float(np.mean(temperatures_c)) if temperatures_c else None,
        cooler_c=setup.settings.cooler_c,
    )


def take_reference(setup: Setup, dark: Dark, geometry: Geometry) -> Script[Reference]:
    """At the dark's exposure, which is the reference's own."""
    instrument, linearizer = setup.instrument, Linearizer(setup.instrument, dark)
    settings = exposed(setup.settings, dark.integration_ms)
    rows: list[FloatArray] = []
    levels: list[float] = []
    stamps_s: list[float] = []
    progress = 0.0
    while progress < 1:
        frame = yield Want(settings, f"Reference at {dark.integration_ms:g} ms", progress)
        _refuse_saturation(setup, dark, frame, "reference", "Move the tile further off, or dim the lamp")
        light = linearizer.light(frame.counts, linearizer.masked_level(frame.counts))
        rows = [*rows[1 - _REFERENCE_KEPT_FRAMES :], light]
        levels.append(float(light.mean()))
        stamps_s.append(frame.stamp_s)
        progress = min(len(levels) / _REFERENCE_LEAST_FRAMES, (stamps_s[-1] - stamps_s[0]) / setup.rules.reference_s)

    frames = np.array(rows)
    _refuse_frozen(frames)
    mean = frames.mean(axis=0)
    smooth = running_median(mean)
    _refuse_empty(setup, smooth)
    _refuse_unsteady(np.array(levels) / np.mean(levels))
    lit = smooth >= LIT_FRACTION * smooth.max()
    dead = lit & looks_dead(mean, smooth, dark.read_noise)
    bad = dead | np.isin(np.arange(instrument.axis.size), dark.hot_pixels)
    Bridge(bad).mend(mean)
    bright = (smooth > 0.2 * smooth.max()) & ~bad
    shot_gain = (scatter_variance(frames)[bright] - dark.read_noise**2).sum() / mean[bright].sum()
    return Reference(
        **_capture(mean, frame, dark.integration_ms, len(frames)),
        dark_id=dark.id,
        probe=setup.probe,
        geometry=geometry,
        dead_pixels=np.flatnonzero(dead),
        shot_gain=max(float(shot_gain), 0.0),
    )


def _refuse_empty(setup: Setup, smooth: FloatArray) -> None:
    axis = setup.instrument.axis
    in_lamp_band = smooth[(axis >= _LAMP_BAND_NM[0]) & (axis <= _LAMP_BAND_NM[1])]
    if smooth.max() < _LEAST_REFERENCE * setup.instrument.full_scale:
        raise UserError("Too little light for a reference. Put the probe on the white tile, with the lamp on.")
    if in_lamp_band.size and in_lamp_band.max() < 0.2 * smooth.max():
        raise UserError(
            "This light is not the lamp's: it has almost no near infrared. Put the probe on the white tile."
        )


class LampWarming(UserError):
    """Waiting will mend it."""


def _refuse_unsteady(levels: FloatArray) -> None:
    time = np.linspace(0, 1, levels.size)
    trend, start = np.polyfit(time, levels, 1)
    wobble = float(np.std(levels - start - trend * time))
    if abs(trend) > max(_MOST_TREND, 4 * wobble):
        raise LampWarming(f"The lamp is still warming up: its light moved {trend:+.1%} meanwhile. Wait, and try again.")
    flicker = float(np.std(np.diff(levels))) / 2**0.5  # averages out, as a slow waver does not
    if wobble > min(_MOST_WOBBLE + flicker, 10 * _MOST_WOBBLE):
        raise UserError(f"The light wavered by {wobble:.1%}. Hold the probe still on the white tile, and try again.")


def take_background(setup: Setup, dark: Dark) -> Script[Background]:
    """On the subject, with the lamp blocked by the instrument or by hand."""
    linearizer, count = Linearizer(setup.instrument, dark), _frame_count(setup, dark.integration_ms)
    total, raw = np.zeros(setup.instrument.axis.size), []
    for taken in range(count):
        frame = yield Want(blocked(setup), "Background", taken / count)
        _refuse_saturation(setup, dark, frame, "background", "Shield the probe, or dim the room")
        total += linearizer.light(frame.counts, linearizer.masked_level(frame.counts))
        raw.append(frame.counts)
    _refuse_frozen(np.array(raw))
    if running_median(total / count).max() > 0.25 * setup.instrument.full_scale:
        raise UserError("This is too bright for a background. Block the lamp, shield the probe, and try again.")
    return Background(**_capture(total / count, frame, dark.integration_ms, count))


def _refuse_saturation(setup: Setup, dark: Dark, frame: Frame, name: str, cure: str) -> None:
    clipped = frame.counts[setup.instrument.active] >= setup.rules.saturation_fraction * setup.instrument.full_scale
    clipped[dark.hot_pixels] = False
    if has_run(clipped, 3):
        raise UserError(f"The {name} is saturated. {cure}, and try again.")


def _refuse_frozen(frames: FloatArray) -> None:
    if (frames[-1] == frames[-2]).all() or not np.ptp(frames, axis=1).all():
        raise UserError("The instrument is repeating one frame or value. Unplug it, plug it in again, and try again.")


def _capture(counts: FloatArray, last: Frame, exposure_ms: float, frames: int) -> dict[str, Any]:
    return {
        "id": hashlib.sha256(counts.tobytes() + repr(last.unix_s).encode()).hexdigest()[:12],
        "taken_unix_s": last.unix_s,
        "taken_s": last.stamp_s,
        "integration_ms": exposure_ms,
        "frames": frames,
        "counts": counts,
    }

"""Taking a reference, and refusing light that cannot be a steady lamp's."""

import numpy as np

from ...core.arrays import FloatArray
from ...core.calibration import Dark, Reference
from ...core.detector import looks_dead, without_odd_pixels
from ...core.errors import UserError
from ...core.settings import Geometry
from ...core.setup import Setup
from ..correction import LIT_FRACTION, Bridge, Linearizer
from ..quality.noise import scatter_variance
from .frames import capture_fields, refuse_frozen, refuse_saturation
from .script import Script, Want, exposed

_REFERENCE_LEAST_FRAMES, _REFERENCE_KEPT_FRAMES = 16, 256
_LEAST_REFERENCE = 0.1  # of full scale
_MOST_TREND, _MOST_WOBBLE = 0.003, 0.003  # of the lamp's light, over one capture
_VISIBLE_TO_NM, _INFRARED_FROM_NM = 700.0, 750.0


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
        refuse_saturation(setup, dark, frame, "reference", "Move the tile further off, or dim the lamp")
        light = linearizer.light(frame.counts, linearizer.masked_level(frame.counts))
        rows = [*rows[1 - _REFERENCE_KEPT_FRAMES :], light]
        levels.append(float(light.mean()))
        stamps_s.append(frame.stamp_s)
        progress = min(len(levels) / _REFERENCE_LEAST_FRAMES, (stamps_s[-1] - stamps_s[0]) / setup.rules.reference_s)

    frames = np.array(rows)
    refuse_frozen(frames)
    mean = frames.mean(axis=0)
    smooth = without_odd_pixels(mean)
    _refuse_empty(setup, smooth)
    _refuse_unsteady(np.array(levels) / np.mean(levels))
    lit = smooth >= LIT_FRACTION * smooth.max()
    dead = lit & looks_dead(mean, smooth, dark.read_noise)
    bad = dead | np.isin(np.arange(instrument.axis.size), dark.hot_pixels)
    Bridge(bad).mend(mean)
    bright = (smooth > 0.2 * smooth.max()) & ~bad
    shot_gain = (scatter_variance(frames)[bright] - dark.read_noise**2).sum() / mean[bright].sum()
    return Reference(
        **capture_fields(mean, frame, dark.integration_ms, len(frames)),
        dark_id=dark.id,
        probe=setup.probe,
        geometry=geometry,
        dead_pixels=np.flatnonzero(dead),
        shot_gain=max(float(shot_gain), 0.0),
    )


def _refuse_empty(setup: Setup, smooth: FloatArray) -> None:
    axis = setup.instrument.axis
    visible, infrared = smooth[axis <= _VISIBLE_TO_NM], smooth[axis >= _INFRARED_FROM_NM]
    if smooth.max() < _LEAST_REFERENCE * setup.instrument.full_scale:
        raise UserError("Too little light for a reference. Put the probe on the white tile, with the lamp on.")
    if visible.size and infrared.size and infrared.max() < 0.2 * visible.max():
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

"""The room's light on the subject, seen with the lamp blocked."""

import numpy as np

from ...core.calibration import Background, Dark, ShutteredLight
from ...core.detector import without_odd_pixels
from ...core.errors import UserError
from ...core.setup import Setup
from ..correction import Corrector, Linearizer
from ..quality.bands import Bands
from ..quality.noise import NoiseModel
from .frames import blocked, blocked_frame_count, capture_fields, refuse_frozen, refuse_saturation
from .script import Script, Want

_NOISE_SIGMAS = 6
_LEVEL_SHARE = 0.3  # a detector's response alone shapes any light by more than this


def take_background(setup: Setup, dark: Dark) -> Script[Background]:
    """On the subject, with the lamp blocked by the instrument or by hand."""
    linearizer, count = Linearizer(setup.instrument, dark), blocked_frame_count(setup, dark.integration_ms)
    total, raw = np.zeros(setup.instrument.axis.size), []
    for taken in range(count):
        frame = yield Want(blocked(setup), "Background", taken / count)
        refuse_saturation(setup, dark, frame, "background", "Shield the probe, or dim the room")
        total += linearizer.light(frame.counts, linearizer.masked_level(frame.counts))
        raw.append(frame.counts)
    refuse_frozen(np.array(raw))
    if without_odd_pixels(total / count).max() > 0.25 * setup.instrument.full_scale:
        raise UserError("This is too bright for a background. Block the lamp, shield the probe, and try again.")
    return Background(**capture_fields(total / count, frame, dark.integration_ms, count))


def look_with_shutter_closed(setup: Setup) -> Script[ShutteredLight]:
    """Daylight and filament lamps have no lines, so only this shows them. One frame is enough, in broad bands."""
    frame = yield Want(blocked(setup), "Looking for room light")
    corrector, bands = Corrector(setup), Bands(setup.instrument.axis)
    light = corrector.light(frame.counts, corrector.linearizer.masked_level(frame.counts))
    means = bands.means(without_odd_pixels(light, 3))  # a new hot pixel is no light
    noise = _NOISE_SIGMAS * float(NoiseModel(setup).band_noise(means, bands.pixels).max())
    furthest = float(means[np.abs(means).argmax()])
    if abs(furthest) <= noise:
        return ShutteredLight(counts_per_ms=0.0, is_level=False)
    is_level = float(np.ptp(means)) < _LEVEL_SHARE * abs(furthest)
    return ShutteredLight(counts_per_ms=furthest / setup.settings.integration_ms, is_level=is_level)

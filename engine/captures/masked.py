"""Whether the pixels that a table calls masked really are. Only the lamp's light can show it."""

import numpy as np

from ...core.arrays import FloatArray
from ...core.calibration import Dark
from ...core.setup import Setup
from .script import Script, Want, exposed

_FRAMES = 4
_NOISE_SIGMAS = 6
_LEAST_GAIN = 0.001  # of full scale


def find_lit_masked_pixels(setup: Setup, dark: Dark) -> Script[list[int]]:
    """With the lamp on the tile, at the dark's exposure."""
    instrument, pixels = setup.instrument, list(dark.masked_counts)
    if not pixels:
        return []
    least_gain = max(_NOISE_SIGMAS * dark.read_noise * (2 / _FRAMES) ** 0.5, _LEAST_GAIN * instrument.full_scale)
    in_light = yield from _mean_counts(setup, dark.integration_ms, pixels)
    gains = in_light - list(dark.masked_counts.values())
    if gains.max() <= least_gain:
        return []
    # An offset that has drifted since the dark raises them too. It stays at another exposure, and light does not.
    _, longest_ms = instrument.integration_range_ms or (0.0, 0.0)
    shortest_rung_ms = setup.exposure_ladder_ms[0]
    other_ms = shortest_rung_ms if shortest_rung_ms <= dark.integration_ms / 2 else 2 * dark.integration_ms
    if other_ms <= longest_ms:
        at_other = yield from _mean_counts(setup, other_ms, pixels)
        gains = np.minimum(gains, (in_light - at_other) / (1 - other_ms / dark.integration_ms))
    else:
        gains -= max(gains.min(), 0)
    return [pixel for pixel, gain in zip(pixels, gains, strict=True) if gain > least_gain]


def _mean_counts(setup: Setup, exposure_ms: float, pixels: list[int]) -> Script[FloatArray]:
    total = np.zeros(len(pixels))
    for _ in range(_FRAMES):
        frame = yield Want(exposed(setup.settings, exposure_ms), "Checking the masked pixels")
        total += frame.counts[pixels]
    return total / _FRAMES

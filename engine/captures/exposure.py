"""Auto-exposure: the longest rung of the ladder that leaves headroom."""

import numpy as np

from ...core.arrays import FloatArray
from ...core.detector import without_odd_pixels
from ...core.errors import UserError
from ...core.setup import Setup
from .script import Script, Want, exposed

MOST_STEPS = 8
HIGHEST_PEAK = 0.85  # of full scale; the rest is room for a pulse
_LEAST_LIGHT = 0.01  # of full scale, at the longest rung


def best_rung_ms(ladder_ms: list[float], present_ms: float, light_fraction: float, floor_fraction: float) -> float:
    """Light grows with the exposure; the floor under it does not."""
    fitting = [rung for rung in ladder_ms if floor_fraction + light_fraction * rung / present_ms <= HIGHEST_PEAK]
    return max(fitting, default=ladder_ms[0])


def peak_fraction(active_counts: FloatArray, full_scale: float) -> float:
    """How full the detector is. A few hot pixels do not count, but the crests of an InGaAs detector's pattern do."""
    crest = np.quantile(active_counts, 0.97, method="lower")
    return float(max(without_odd_pixels(active_counts, 7).max(), crest)) / full_scale


def find_exposure_ms(setup: Setup, has_pulse: bool = True) -> Script[float]:
    """Light with no pulse needs no headroom, so it may fill more of the shortest rung than HIGHEST_PEAK."""
    instrument, ladder_ms = setup.instrument, setup.exposure_ladder_ms
    if instrument.integration_range_ms is None:
        raise UserError("This instrument's exposure cannot be set. Change the lamp or the fiber instead.")
    untried_ms = ladder_ms  # longer than any that fitted, and shorter than any that did not
    fitted: tuple[float, float] | None = None
    trial_ms = min(ladder_ms, key=lambda rung: abs(np.log(rung / setup.settings.integration_ms)))
    for step in range(MOST_STEPS):
        frame = yield Want(exposed(setup.settings, trial_ms), f"Trying {trial_ms:g} ms", step / MOST_STEPS)
        counts, masked = frame.counts[instrument.active], frame.counts[list(instrument.masked_pixels)]
        floor_counts = np.median(masked) if masked.size else without_odd_pixels(counts, 7).min()
        peak, floor = peak_fraction(counts, instrument.full_scale), float(floor_counts) / instrument.full_scale
        if peak <= HIGHEST_PEAK:
            fitted = (trial_ms, peak - floor)
        untried_ms = [rung for rung in untried_ms if (rung > trial_ms if peak <= HIGHEST_PEAK else rung < trial_ms)]
        if not untried_ms:
            break
        if peak >= setup.rules.saturation_fraction:  # a clipped peak predicts nothing, so halve the rungs
            trial_ms = untried_ms[len(untried_ms) // 2]
            continue
        predicted_ms = best_rung_ms(ladder_ms, trial_ms, peak - floor, floor)
        if fitted and predicted_ms <= fitted[0]:
            break
        trial_ms = min(max(predicted_ms, untried_ms[0]), untried_ms[-1])
    if fitted is None and not has_pulse and peak < setup.rules.saturation_fraction:
        return trial_ms
    if fitted is None:
        raise UserError(
            f"The detector is too full even at {trial_ms:g} ms. "
            "Dim the lamp, or use a thinner fiber or a longer separation."
        )
    if fitted[1] < _LEAST_LIGHT:
        raise UserError(
            f"Almost no light arrives, even at {fitted[0]:g} ms. Check that the lamp is on, the fibers are "
            "connected and the probe is uncapped."
        )
    return fitted[0]

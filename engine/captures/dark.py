"""Taking darks, and refusing those with light in them."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from ...core.arrays import FloatArray
from ...core.calibration import Dark
from ...core.detector import dark_read_noise, find_hot_pixels, shows_light
from ...core.errors import UserError
from ...core.frame import Frame
from ...core.setup import Setup
from .exposure import HIGHEST_PEAK, peak_fraction
from .frames import blocked, blocked_frame_count, capture_fields, refuse_frozen
from .script import Script, Want, exposed

_UNSEEN_CURRENT = 0.002  # of full scale. More could drift past what `dark_drifted` allows, and not show


@dataclass(frozen=True)
class DarkLadder:
    darks: list[Dark]  # the longest first
    fills_from_ms: float | None  # the shortest exposure that was left off, because dark current fills the detector


def take_darks(setup: Setup, exposures_ms: list[float]) -> Script[DarkLadder]:
    """The longest goes first, since it is the first to show a leak.

    A full detector does not say whether light or dark current filled it. A shorter exposure does.
    """

    def cost_s(exposure_ms: float) -> float:
        return (blocked_frame_count(setup, exposure_ms) + 2) * (exposure_ms / 1000 + setup.instrument.transfer_s)

    darks: list[Dark] = []
    waiting_ms, filled_ms = sorted(exposures_ms), None
    total_s = sum(map(cost_s, waiting_ms))
    while waiting_ms:
        done_s = total_s - sum(map(cost_s, waiting_ms))
        exposure_ms = waiting_ms.pop()
        frames = yield from _blocked_frames(setup, exposure_ms, done_s / total_s, cost_s(exposure_ms) / total_s)
        if frames:
            darks.append(_dark(setup, exposure_ms, frames))
            continue
        filled_ms = exposure_ms
        waiting_ms = waiting_ms or [rung for rung in setup.exposure_ladder_ms if rung < exposure_ms][-1:]
        if darks or not waiting_ms:
            raise _light_in_the_dark(setup)
    if filled_ms and _fullness(setup, darks[0].counts) * filled_ms / darks[0].integration_ms < HIGHEST_PEAK:
        raise _light_in_the_dark(setup)  # this dark current could not have done it, so the cap came late
    return DarkLadder(_with_masked_judged(setup, darks), filled_ms)


def _blocked_frames(setup: Setup, exposure_ms: float, progress: float, share: float) -> Script[list[Frame]]:
    """None of them, where they leave no room for light."""
    instrument, count = setup.instrument, blocked_frame_count(setup, exposure_ms)
    settings = exposed(blocked(setup), exposure_ms)
    frames: list[Frame] = []
    while len(frames) < count:
        frames.append((yield Want(settings, f"Dark at {exposure_ms:g} ms", progress + share * len(frames) / count)))
        if len(frames) in (1, count):
            counts = np.array([frame.counts[instrument.active] for frame in frames])
            if _fullness(setup, counts.max(axis=0)) > HIGHEST_PEAK:
                return []
            if shows_light(counts, instrument.full_scale):
                raise _light_in_the_dark(setup)
    return frames


def _fullness(setup: Setup, counts: FloatArray) -> float:
    return peak_fraction(counts, setup.instrument.full_scale)


def _light_in_the_dark(setup: Setup) -> UserError:
    cure = "Cap the probe, and check that the lamp obeys its line" if setup.instrument.blocks_light else "Cap the probe"
    return UserError(f"Light is reaching the detector, so this is no dark. {cure}, then take the dark again.")


def _dark(setup: Setup, exposure_ms: float, frames: list[Frame]) -> Dark:
    instrument = setup.instrument
    raw = np.array([frame.counts for frame in frames], np.float64)
    refuse_frozen(raw)
    counts = raw[:, instrument.active]
    mean, read_noise = counts.mean(axis=0), dark_read_noise(counts)
    clipped = np.flatnonzero(mean >= setup.rules.saturation_fraction * instrument.full_scale)
    masked_counts = {pixel: float(raw[:, pixel].mean()) for pixel in instrument.masked_pixels}
    temperatures_c = [frame.detector_c for frame in frames if frame.detector_c is not None]
    return Dark(
        **capture_fields(mean, frames[-1], exposure_ms, len(frames)),
        read_noise=read_noise,
        hot_pixels=np.union1d(find_hot_pixels(mean, read_noise), clipped),
        masked_level=fmean(masked_counts.values()) if masked_counts else None,
        masked_counts=masked_counts,
        detector_c=fmean(temperatures_c) if temperatures_c else None,
        cooler_c=setup.settings.cooler_c,
    )


def _with_masked_judged(setup: Setup, darks: list[Dark]) -> list[Dark]:
    """Dark current is the part of a dark that grows with exposure. Masked pixels that lack it cannot show it drift."""
    if not setup.instrument.masked_pixels:
        return darks
    gaps = [float(np.median(dark.counts)) - (dark.masked_level or 0.0) for dark in darks]
    fixed_gap = gaps[-1] if darks[0].integration_ms >= 4 * darks[-1].integration_ms else 0.0
    most_unseen = _UNSEEN_CURRENT * setup.instrument.full_scale
    return [
        dark.model_copy(update={"masked_follow_current": gap - fixed_gap <= most_unseen})
        for dark, gap in zip(darks, gaps, strict=True)
    ]

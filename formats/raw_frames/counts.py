"""Whether a file's values are raw counts, and what they suggest about the detector that gave them."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.detector import QUANTISATION_NOISE
from ...core.errors import UserError
from ...core.study import Study
from .options import Spelling

_CONVERTER_BITS = (10, 12, 14, 16, 18, 20, 24, 32)
_MOST_ABSORBANCE, _MOST_PERCENT = 10.0, 120.0
_SAMPLED_PAIRS = 512


def check_values(study: Study, full_scale: float | None, spell: Spelling) -> None:
    """For frames, darks and references alike."""
    if study.quantity in ("reflectance", "absorbance"):
        raise UserError(f"{study.name} says that it holds {study.quantity}. Give the detector's raw counts.")
    usable = np.isfinite(study.spectra)
    if not usable.all():
        row, pixel = np.unravel_index(usable.argmin(), usable.shape)
        raise UserError(
            f"{study.name}, frame {row + 1}: the count at {study.axis[pixel]:g} nm is blank or not finite. "
            "Delete that frame or that wavelength, or export the file again."
        )
    lowest, highest = float(study.spectra.min()), float(study.spectra.max())
    if max(-lowest, highest) >= 2 ** _CONVERTER_BITS[-1]:
        extreme = max(lowest, highest, key=abs)
        raise UserError(f"{study.name} holds {extreme:g}, which no detector counts to. Give the raw counts.")
    if full_scale is not None and highest > full_scale:
        raise UserError(
            f"{study.name} has counts up to {highest:.10g}, but {spell('full_scale')} says that the detector clips at "
            f"{full_scale:.10g}. Correct it, or leave it out."
        )


def refuse_finished(study: Study, full_scale: float | None, spell: Spelling) -> None:
    """Refuse values that look like reflectance or absorbance.

    This is not applied to a dark, which may well be near 0. With a stated full scale, dim averaged counts are accepted.
    """
    highest = float(study.spectra.max())
    if highest > (_MOST_PERCENT if full_scale is None else _MOST_ABSORBANCE):
        return
    if (study.spectra != study.spectra.round()).any():
        way_out = f" If they are counts, give {spell('full_scale')}." if highest > _MOST_ABSORBANCE else ""
        raise UserError(
            f"The values of {study.name} are fractions no higher than {highest:.3g}, like reflectance or absorbance. "
            f"Give the detector's raw counts.{way_out}"
        )


def converter_size(highest: float) -> float:
    """The top of the smallest usual converter that could have given this count."""
    return float(2 ** next(bits for bits in _CONVERTER_BITS if highest < 2**bits) - 1)


@dataclass(frozen=True)
class FrameNoise:
    """The noise of one frame at the dim and the bright end of a run of frames."""

    dim_noise: float  # read noise at the most, since even the dimmest pixels may hold some shot noise
    bright_noise: float
    bright_light: float

    def shot_gain(self, read_noise: float) -> float:
        return max(self.bright_noise**2 - read_noise**2, 0.0) / max(self.bright_light, 1.0)


def measure_frame_noise(counts: FloatArray, dark: FloatArray) -> FrameNoise:
    """From the differences of neighbouring frames, less any change in overall level. Medians ignore outliers."""
    rows = np.arange(0, len(counts) - 1, max(len(counts) // _SAMPLED_PAIRS, 1))
    light = np.median(counts[rows], axis=0) - dark
    steps = counts[rows + 1].astype(np.float64) - counts[rows]
    steps = steps[steps.any(axis=1)] if steps.any() else steps  # a repeated frame shows no noise
    by_light, tenth = np.argsort(light), max(light.size // 10, min(light.size, 4))

    def noise(pixels: IntArray) -> float:
        shape = light[pixels] / max(float(np.linalg.norm(light[pixels])), 1e-9)
        left = steps[:, pixels] - np.outer(steps[:, pixels] @ shape, shape)
        variance = np.median(np.square(left).sum(axis=1)) / (2 * (pixels.size - 1))
        return max(float(np.sqrt(variance)), QUANTISATION_NOISE)

    return FrameNoise(noise(by_light[:tenth]), noise(by_light[-tenth:]), float(light[by_light[-tenth:]].mean()))

"""The maps that a move chooses between. Each is a choice at four steps, taken in order.

1. Level: the mean difference, or the mean ratio.
2. Wavelengths: as stated, or corrected by a shift and a stretch.
3. Neighbours: left alone, a smooth response with a change of line width, or piecewise direct standardisation.
4. The rest: left alone, or spectral space transformation.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...core.arrays import BoolArray, FloatArray
from ..instrument_map import SpectrumMap, neighbourhoods
from ..resampling import Resampler

_DIMMEST_SHARE = 1e-3  # of the brightest pixel's mean: a ratio to less is only noise
_LARGEST_SHIFT_SHARE = 0.02  # of the model's range
_BLURS_PIXELS = (1, 2, 4, 8)
_PIECE_PIXELS = 7
_RESPONSE_DEGREE = 3
_SPACE_SIZES = (2, 5)

Kind = Literal["light", "absorbance", "other"]  # of the spectra
Step = tuple[list[str], dict[str, FloatArray]]  # its name, if it does anything, and the map's fields


def fit_maps(
    model_axis: FloatArray, old: FloatArray, new_axis: FloatArray, new: FloatArray, kind: Kind
) -> Iterator[tuple[tuple[str, ...], SpectrumMap]]:
    """Each candidate, with the names of its steps. `old` is on the model's axis. Every call gives the same order."""
    target = old.mean(axis=0)
    for as_ratio in (False, True) if kind == "light" else (False,):
        corrected = _corrected_axis(model_axis, old, new_axis, new, as_ratio)
        for shifted, axis in (([], model_axis), (["wavelength correction"], corrected)):
            read_at = axis.clip(new_axis[0], new_axis[-1])
            read = Resampler(new_axis, read_at)(new)
            centre = read.mean(axis=0)
            gain = _ratio(target, centre) if as_ratio else np.ones(centre.size)
            gain *= abs(read_at - axis) <= np.gradient(model_axis)  # beyond its range, a pixel gets the samples' mean
            brightness, here, at_home = _brightness(kind, centre, target, gain != 0)
            brighter = ((read - centre) @ brightness)[:, None]
            apart, wanted = (read - centre - brighter * here) * gain, old - target - brighter * at_home
            common = {"read_at": read_at, "centre": centre, "gain": gain, "target": target}
            common |= {"brightness": brightness, "brighter_here": here, "brighter_at_home": at_home}
            level = "mean ratio" if as_ratio else "mean difference"
            for banded, band in _bands(apart, wanted):
                so_far = np.vecdot(neighbourhoods(apart, band.shape[1]), band)
                for spaced, fields in _spaces(so_far, wanted):
                    yield (level, *shifted, *banded, *spaced), SpectrumMap(band=band, **common, **fields)


def _brightness(
    kind: Kind, centre: FloatArray, target: FloatArray, used: BoolArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The weights that read it, and what one unit adds on each instrument. It scales light, and shifts absorbance."""
    here, at_home = (centre, target) if kind == "light" else (np.ones_like(centre), np.ones_like(target))
    weights = here * used * (kind != "other")
    return weights / (weights @ here or 1.0), here, at_home


def _ratio(above: FloatArray, below: FloatArray) -> FloatArray:
    lit = below > _DIMMEST_SHARE * abs(below).max()
    ratio: FloatArray = np.divide(above, below, out=np.zeros(below.size), where=lit)
    return ratio


def _smooth_curves(pixels: int, degree: int) -> FloatArray:
    return np.polynomial.legendre.legvander(np.linspace(-1, 1, pixels), degree)


def _corrected_axis(
    model_axis: FloatArray, old: FloatArray, new_axis: FloatArray, new: FloatArray, as_ratio: bool
) -> FloatArray:
    """Where the new instrument shows what the old one shows at each pixel.

    It aligns the slopes of the differences between samples, which neither instrument's response is part of.
    """

    def differences(spectra: FloatArray) -> FloatArray:
        mean = spectra.mean(axis=0)
        apart = (spectra - mean) * (_ratio(np.ones(mean.size), mean) if as_ratio else 1)
        smoothed: FloatArray = gaussian_filter1d(apart, max(spectra.shape[1] / 300, 0.5), mode="nearest")
        return smoothed

    def slopes(at: FloatArray) -> FloatArray:
        read = Resampler(new_axis, at.clip(new_axis[0], new_axis[-1]))(given)
        return np.asarray(np.gradient(read, model_axis, axis=1))

    def likeness(shift: float) -> float:
        found = slopes(model_axis + shift)
        return float(np.vdot(found, wanted) / (np.linalg.norm(found) or 1.0))

    given, wanted = differences(new), np.gradient(differences(old), model_axis, axis=1)
    reach = _LARGEST_SHIFT_SHARE * float(np.ptp(model_axis))
    shifts = np.full(model_axis.size, max(np.linspace(-reach, reach, 21), key=likeness))
    line, response = _smooth_curves(model_axis.size, 1), _smooth_curves(model_axis.size, _RESPONSE_DEGREE)
    for _ in range(4):  # Gauss-Newton
        found = slopes(model_axis + shifts)
        found *= np.linalg.norm(wanted) / (np.linalg.norm(found) or 1.0)
        bends = np.gradient(found, model_axis, axis=1)
        step = _least_squares([(bends, line), (found, response)], wanted)[0]
        shifts = (shifts + step).clip(-reach, reach)
    return np.asarray(model_axis + shifts)


def _least_squares(terms: list[tuple[FloatArray, FloatArray]], wanted: FloatArray) -> list[FloatArray]:
    """For each term's spectra, the curve made of its columns that multiplies them in the sum nearest to `wanted`."""
    gram = np.block([[(a.T * np.vecdot(x.T, y.T)) @ b for y, b in terms] for x, a in terms])
    moments = np.concatenate([np.vecdot(x.T, wanted.T) @ a for x, a in terms])
    sizes = np.sqrt(gram.diagonal()) + 1e-300
    weights = np.linalg.lstsq(gram / sizes / sizes[:, None], moments / sizes, rcond=1e-8)[0] / sizes
    parts = np.split(weights, np.cumsum([curves.shape[1] for _, curves in terms])[:-1])
    return [curves @ part for (_, curves), part in zip(terms, parts, strict=True)]


def _bands(apart: FloatArray, wanted: FloatArray) -> Iterator[tuple[list[str], FloatArray]]:
    yield [], np.ones((apart.shape[1], 1))
    yield ["response and line width"], _response_and_line_width(apart, wanted)
    yield ["piecewise direct standardisation"], _piecewise(apart, wanted)


def _response_and_line_width(apart: FloatArray, wanted: FloatArray) -> FloatArray:
    """A smooth gain, and more or less of the spectrum's blurred copy: less of it sharpens."""
    pixels, best, least = apart.shape[1], np.empty(0), np.inf
    for blur_pixels in _BLURS_PIXELS:
        offsets = np.arange(-round(2.5 * blur_pixels), round(2.5 * blur_pixels) + 1)
        own, kernel = offsets == 0, np.exp(-0.5 * (offsets / blur_pixels) ** 2)
        kernel = kernel / kernel.sum() - own
        change = neighbourhoods(apart, offsets.size) @ kernel
        terms = [(apart, _smooth_curves(pixels, _RESPONSE_DEGREE)), (change, _smooth_curves(pixels, 1))]
        gain, share = _least_squares(terms, wanted)
        error = float(np.linalg.norm(apart * gain + change * share - wanted))
        if error < least:
            best, least = np.outer(gain, own) + np.outer(share, kernel), error
    return best


def _piecewise(apart: FloatArray, wanted: FloatArray) -> FloatArray:
    """Each pixel from its neighbours (Wang, Veltkamp and Kowalski, 1991), shrunk towards leaving it alone."""
    pieces = neighbourhoods(apart, _PIECE_PIXELS).transpose(1, 2, 0)
    gram = pieces @ pieces.transpose(0, 2, 1)
    ridge = 0.01 * np.einsum("pii->p", gram) + 1e-6 * gram.max() + 1e-300
    moments = pieces @ (wanted - apart).T[:, :, None]
    band = np.linalg.solve(gram + ridge[:, None, None] * np.eye(_PIECE_PIXELS), moments)[..., 0]
    band[:, _PIECE_PIXELS // 2] += 1
    return band


def _spaces(apart: FloatArray, wanted: FloatArray) -> Iterator[Step]:
    """Spectral space transformation (Du et al., 2011): swap the new shape of each main component for its old one."""
    pixels = apart.shape[1]
    yield [], {"directions": np.empty((pixels, 0)), "corrections": np.empty((pixels, 0))}
    scores = np.linalg.eigh(wanted @ wanted.T + apart @ apart.T)[1][:, ::-1].T
    for size in _SPACE_SIZES:
        main = scores[: min(size, len(apart) - 2)]
        fields = {"directions": np.linalg.pinv(main @ apart, rcond=1e-4), "corrections": (main @ (wanted - apart)).T}
        yield [f"spectral space transformation ({size} components)"], fields

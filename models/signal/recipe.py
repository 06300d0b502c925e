"""The first paper's preprocessing: the first derivative of the intensity-normalised spectrum."""

from ..preprocessing import Preprocessing

WINDOWS_ACROSS_AXIS = 24  # about 17 nm of a 400 nm range: narrower than a tissue band, and wide enough to quiet noise
WIDEST_WINDOW = 201  # a wider filter costs more time, and removes little more noise


def smoothing_window(pixels: int, across_axis: int = WINDOWS_ACROSS_AXIS) -> int:
    return min(max(pixels // across_axis, 5), WIDEST_WINDOW) | 1  # rounded up to an odd number


def paper_recipe(pixels: int, across_axis: int = WINDOWS_ACROSS_AXIS) -> Preprocessing:
    """A handful of pixels are separate bands, not a curve with a slope, and are left as they are."""
    if pixels < 16:
        return Preprocessing()
    return Preprocessing(normalisation="area", smooth=smoothing_window(pixels, across_axis), derivative=1)

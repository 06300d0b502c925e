"""Checking the URI's full scale against what a text board prints. One sketch gives 12 or 16 bits, by the board."""

import numpy as np

from ...core.arrays import FloatArray
from .text_format import TextOptions

_CONVERTER_TOPS = {2**bits - 1: bits for bits in (8, 10, 12, 14, 15, 16)}
_USUAL_TOPS = (1023, 4095, 65535)
_LEAST_REPEATS = 3  # three pixels at the top in two frames, or one in four
_LEAST_RELIEF = 0.05  # of the top. A dark has less, and may lie at any level


class FullScaleWatch:
    """One frame out of range may be a damaged line, and is only dropped. The same pixels again blame the URI."""

    def __init__(self, options: TextOptions) -> None:
        self._options = options
        self._previous_peak = 0.0
        self._highest = 0.0  # reached by two frames in a row, so not by a stray digit
        self._repeats = 0
        self.pixels_at_fault = np.zeros(options.pixels, bool)  # in the last frame
        self.is_certain = False

    def fault_in(self, counts: FloatArray) -> str | None:
        """What is wrong with the full scale if this frame is true, and how to mend it."""
        if not self._options.full_scale_known:
            return None
        peak = float(counts.max())
        too_high = peak > self._options.full_scale
        clipped = not too_high and self._is_clipped(peak, float(counts.min()))
        at_fault = counts == peak if clipped else counts > self._options.full_scale
        repeats = int(np.count_nonzero(at_fault & self.pixels_at_fault))
        self._repeats = self._repeats + repeats if repeats else 0
        self.is_certain = self._repeats >= (1 if too_high else _LEAST_REPEATS)
        self._highest = max(self._highest, min(peak, self._previous_peak))
        self.pixels_at_fault, self._previous_peak = at_fault, peak
        if too_high:
            return self._advice_to_raise(peak)
        return self._advice_to_lower(peak) if clipped else None

    def _is_clipped(self, peak: float, lowest: float) -> bool:
        if self._options.inverted:  # it clips at 0, whatever the full scale
            return False
        # The margin lets 1024 or 4096 stand for the top.
        is_lower_top = peak in _CONVERTER_TOPS and self._highest <= peak < 0.99 * self._options.full_scale
        return is_lower_top and (lowest == peak or peak - lowest > _LEAST_RELIEF * peak)

    def _advice_to_raise(self, peak: float) -> str:
        options = self._options
        fact = f"It prints the value {peak:.10g}, above full_scale={options.full_scale:.10g}."
        if options.model == "microspec" and options.full_scale == 4095 and peak <= 65535:
            return f"{fact} The microspec sketch gives 16 bits on a Teensy: set full_scale=65535 in the device URI."
        tops = [f"full_scale={top} for {_CONVERTER_TOPS[top]} bits" for top in _USUAL_TOPS if top >= peak]
        examples = f" ({', '.join(tops)})" if tops else ""
        return f"{fact} Set full_scale in the device URI to the highest value that the board can print{examples}."

    def _advice_to_lower(self, peak: float) -> str:
        return (
            f"Its pixels stop at {peak:.0f}, the top of a {_CONVERTER_TOPS[int(peak)]}-bit converter, so "
            f"full_scale={self._options.full_scale:.10g} hides their saturation. "
            f"Set full_scale={peak:.0f} in the device URI."
        )

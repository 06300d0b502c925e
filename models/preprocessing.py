"""The steps taken on each spectrum, in this order: crop, absorbance or square root, normalise, filter, bin."""

import math
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, ValidationError, model_validator

from ..core.arrays import BoolArray, FloatArray
from ..core.errors import UserError
from ..core.settings import Quantity
from ..core.value import Value, describe_invalid
from .savitzky_golay import savgol_filter, savgol_transpose
from .views import Normalisation, Tone, viewed

USABLE_SIGNAL_TO_NOISE = 5.0
_EXAMPLE = "crop=700:950,absorbance,snv,smooth=15,derivative=1,bin=4"


class Preprocessing(Value):
    crop: tuple[float, float] | None = None  # on the axis, ends included
    absorbance: bool = False
    sqrt: bool = False  # evens out counting noise, and lifts small peaks
    normalisation: Normalisation = "none"
    smooth: int = Field(0, ge=0, le=1001)  # window of a quadratic Savitzky-Golay filter, in pixels
    derivative: int = Field(0, ge=0, le=2)  # per unit of the axis
    bin: int = Field(1, ge=1, le=10_000)

    @model_validator(mode="after")
    def _steps_agree(self) -> Self:
        if self.crop and self.crop[0] >= self.crop[1]:
            raise ValueError("crop must run from low to high")
        if self.smooth and (self.smooth < 3 or self.smooth % 2 == 0):
            raise ValueError("smooth must be an odd number of pixels, 3 or more")
        if self.absorbance and self.sqrt:
            raise ValueError("absorbance and sqrt exclude each other")
        return self

    def __str__(self) -> str:
        steps = {
            "crop={:.12g}:{:.12g}".format(*self.crop or (0, 0)): self.crop,
            "absorbance": self.absorbance,
            "sqrt": self.sqrt,
            self.normalisation: self.normalisation != "none",
            f"smooth={self.smooth}": self.smooth,
            f"derivative={self.derivative}": self.derivative,
            f"bin={self.bin}": self.bin > 1,
        }
        return ",".join(step for step, taken in steps.items() if taken) or "none"

    @property
    def tone(self) -> Tone:
        if self.absorbance:
            return "log"
        return "sqrt" if self.sqrt else "linear"

    @property
    def trait(self) -> str:
        """What these steps leave of a spectrum, and so what "higher" is said of."""
        if self.derivative:
            shape = "slope" if self.derivative == 1 else "curvature"
            return f"absorbance {shape}" if self.absorbance else shape
        level = "absorbance" if self.absorbance else "level"
        return level if self.normalisation == "none" else f"normalised {level}"

    @property
    def unfiltered(self) -> "Preprocessing":
        """The steps that must be taken on each spectrum. The rest are linear, so they can follow a sum or a mean."""
        return self.model_copy(update={"smooth": 0, "derivative": 0, "bin": 1})

    def kept(self, axis: FloatArray) -> slice:
        """The pixels that the crop keeps."""
        low, high = self.crop or (-np.inf, np.inf)
        start, stop = int(np.searchsorted(axis, low)), int(np.searchsorted(axis, high, "right"))
        needed = max(self._window, self.bin, 2 if self.normalisation == "snv" else 1)
        if stop - start < needed:
            raise UserError(
                f"The preprocessing '{self}' needs {needed} or more pixels and has {stop - start} on an axis from "
                f"{axis[0]:g} to {axis[-1]:g}. Widen the crop, or narrow the smoothing or the bins."
            )
        return slice(start, stop)

    def cropped_to_light(self, axis: FloatArray, spectra: FloatArray, quantity: Quantity | None) -> "Preprocessing":
        """These steps, with a crop that removes the unlit ends of the axis. An existing crop is kept."""
        usable = np.flatnonzero(usable_pixels(spectra, quantity))
        if self.crop or usable.size < 2 or usable[-1] - usable[0] == axis.size - 1:
            return self
        # Where the light ends shifts a little from one calibration to the next, so keep clear of it.
        margin = usable.size // 200 if quantity else 0
        first = usable[0] + margin if usable[0] > 0 else usable[0]
        last = usable[-1] - margin if usable[-1] < axis.size - 1 else usable[-1]
        step = float(np.diff(axis).min()) / 2  # rounding outward by no more than this keeps the same pixels
        scale = 10 ** max(0, math.ceil(-math.log10(step)))
        crop = math.floor(axis[first] * scale) / scale, math.ceil(axis[last] * scale) / scale
        return self.model_copy(update={"crop": crop})

    def apply(self, axis: FloatArray, spectra: FloatArray) -> tuple[FloatArray, FloatArray]:
        kept = self.kept(axis)
        spectra = self.tone_factor * viewed(np.asarray(spectra[..., kept], float), self.tone, self.normalisation)
        if self._window:
            spectra = savgol_filter(axis[kept], spectra, self._window, self.derivative)
        return self._binned(axis[kept]), self._binned(spectra)

    def fold(self, axis: FloatArray, weights: FloatArray) -> FloatArray:
        """Turn weights on the preprocessed pixels into equivalent weights on the cropped, unfiltered view."""
        cropped = axis[self.kept(axis)]
        spread = np.zeros((len(weights), cropped.size))
        spread[:, : weights.shape[1] * self.bin] = np.repeat(weights * self.tone_factor / self.bin, self.bin, axis=1)
        if not self._window:
            return spread
        return savgol_transpose(cropped, spread, self._window, self.derivative)

    @property
    def tone_factor(self) -> float:
        """The factor from the natural logarithm, which is three times quicker than log10, to absorbance.

        Normalisation removes the scale, so then only the sign is needed.
        """
        if not self.absorbance:
            return 1.0
        return -1 / math.log(10) if self.normalisation == "none" else -1.0

    @property
    def _window(self) -> int:
        return self.smooth or (3 if self.derivative else 0)

    def _binned(self, values: FloatArray) -> FloatArray:
        """Pixels left over at the end are dropped."""
        if self.bin == 1:
            return values
        bins = values.shape[-1] // self.bin
        means: FloatArray = values[..., : bins * self.bin].reshape(*values.shape[:-1], bins, self.bin).mean(axis=-1)
        return means


def usable_pixels(spectra: FloatArray, quantity: Quantity | None = None) -> BoolArray:
    """False where a pixel never changes or, if the quantity is known, its light is lost in noise."""
    usable: BoolArray = np.ptp(spectra, axis=0) > 0
    neighbours = 15
    if quantity is None or spectra.shape[1] < 4 * neighbours:
        return usable
    sample = spectra[:: max(1, len(spectra) // 200)]
    # Second differences leave the noise, and a majority of neighbours ignores sharp lines.
    noise = np.median(np.abs(np.diff(sample, 2, axis=1)), axis=0) / (0.6745 * np.sqrt(6))
    level = np.full(noise.shape, 1 / np.log(10)) if quantity == "absorbance" else np.median(sample, axis=0)[1:-1]
    lit = np.pad(level > USABLE_SIGNAL_TO_NOISE * noise, 1 + neighbours, mode="edge")
    usable &= sliding_window_view(lit, 2 * neighbours + 1).mean(axis=1) > 0.5
    return usable


def parse_preprocessing(text: str) -> Preprocessing:
    """Read the `--preprocess` flag: "none", or steps separated by commas."""
    fields: dict[str, Any] = {}
    advice = f"Give 'none', or steps such as {_EXAMPLE} (also: sqrt, area)."
    for step in [] if text.strip().lower() == "none" else text.lower().split(","):
        name, _, setting = (part.strip() for part in step.partition("="))
        value: object
        if name in ("absorbance", "sqrt") and not setting:
            value = True
        elif name in ("area", "snv") and not setting:
            name, value = "normalisation", name
        elif name in ("smooth", "derivative", "bin") and setting:
            value = setting
        elif name == "crop" and setting.count(":") == 1:
            value = setting.split(":")
        else:
            raise UserError(f"{step.strip()[:40]!r} is not a preprocessing step. {advice}")
        if name in fields:
            raise UserError(f"The preprocessing sets its {name} twice. Keep one.")
        fields[name] = value
    try:
        return Preprocessing(**fields)
    except ValidationError as error:
        raise UserError(f"The preprocessing is not valid: {describe_invalid(error)}. {advice}") from None

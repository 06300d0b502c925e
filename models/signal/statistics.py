"""The four discriminant statistics, at every pixel, for many labellings of the same spectra at once."""

import math
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from scipy import special

from ...core.arrays import BoolArray, FloatArray, IntArray
from .fraction_product import FractionProduct

StatisticName = Literal["t", "t1", "p", "fp"]

ALPHA = 0.05
CRITICAL_T = {"t": 1.96, "t1": 1.65}
LARGEST_CORRELATION = 1 - 1e-7  # classes with no spread at all would give an infinite t
NO_SPREAD = 1e-12  # what rounding leaves of a draw's sum of squares, where that of the spectra is 1


class Statistic(Protocol):
    """A test at each pixel, computed through a strength that is cheaper than s itself.

    The strength's magnitude rises with s, and its sign is positive where the marked class is higher.
    """

    cells_per_batch: int  # labellings times pixels that are best measured together

    def strength(self, marks: BoolArray) -> FloatArray:
        """Labellings by pixels, from labellings by spectra. Every labelling marks as many spectra."""

    def log_s(self, magnitude: FloatArray) -> FloatArray:
        """ln s, from the magnitude of the strength."""

    def threshold(self, shuffled_marks: BoolArray) -> float:
        """The magnitude that a significant pixel exceeds."""


def statistic_for(name: StatisticName, spectra: FloatArray) -> Statistic:
    return FractionProduct(spectra) if name == "fp" else StudentT(spectra, name)


class StudentT:
    """Student's t with pooled variance. The strength is the correlation of each pixel with the label.

    t rises with that correlation, which takes one matrix product for all labellings. `ttest_ind` would start afresh for
    each.
    """

    cells_per_batch = 1 << 19

    def __init__(self, spectra: FloatArray, name: StatisticName = "t") -> None:
        self._name = name
        self._freedom = max(len(spectra) - 2, 1)
        centred = spectra - spectra.mean(axis=0)
        length = np.sqrt(np.einsum("ij,ij->j", centred, centred))
        # Rounding leaves a constant pixel a trace of spread, which must not be scaled up into a finding.
        varies = length > 4 * np.finfo(centred.dtype).eps * len(spectra) * np.abs(spectra[0])
        self._scaled: FloatArray = centred / np.where(varies, length, np.inf)

    @cached_property
    def _single(self) -> FloatArray:
        return self._scaled.astype(np.float32)

    def strength(self, marks: BoolArray) -> FloatArray:
        marked = int(marks[0].sum())
        length = math.sqrt(marked * (1 - marked / marks.shape[1]))
        # The true labelling is scored in double precision. Shuffles use single precision, which is twice as fast.
        scaled = self._scaled if len(marks) == 1 else self._single
        correlation: FloatArray = ((marks - marked / marks.shape[1]) / length).astype(scaled.dtype) @ scaled
        return correlation

    def correlation(self, contrasts: FloatArray) -> FloatArray:
        """The strength for any contrasts between the spectra, each with a sum of 0 and a length of 1."""
        return contrasts @ self._scaled

    def resampled_strength(self, draws: IntArray, marks: BoolArray) -> FloatArray:
        """Draws by pixels. A draw only weights the spectra, so all the draws together take three matrix products."""
        cells = (draws + marks.size * np.arange(len(draws))[:, None]).ravel()
        contrast = (marks - marks.mean()) / math.sqrt(marks.sum() * (1 - marks.mean()))
        times, weights = (
            np.bincount(cells, np.tile(each, len(draws)), draws.size).reshape(draws.shape)
            for each in (np.ones(marks.size), contrast)
        )
        squares = times @ self._scaled**2 - (times @ self._scaled) ** 2 / marks.size
        return weights @ self._scaled / np.sqrt(np.where(squares > NO_SPREAD, squares, np.inf))

    def t(self, strength: FloatArray) -> FloatArray:
        r = np.clip(strength, -LARGEST_CORRELATION, LARGEST_CORRELATION)
        return r * np.sqrt(self._freedom / (1 - r * r))

    def log_s(self, magnitude: FloatArray) -> FloatArray:
        if self._name == "p":
            return math.log(ALPHA) - _log_two_tailed_p(self.t(magnitude), self._freedom)
        with np.errstate(divide="ignore"):
            log_s: FloatArray = np.log(self.t(magnitude) / CRITICAL_T[self._name])
        return log_s

    def threshold(self, shuffled_marks: BoolArray) -> float:
        t = special.stdtrit(self._freedom, 1 - ALPHA / 2) if self._name == "p" else CRITICAL_T[self._name]
        return float(t / math.sqrt(t * t + self._freedom))


def student_t(spectra: FloatArray, marks: BoolArray) -> FloatArray:
    """t at each pixel, positive where the marked spectra are higher."""
    statistic = StudentT(spectra)
    return statistic.t(statistic.strength(marks[None])[0])


def _log_two_tailed_p(t: FloatArray, freedom: int) -> FloatArray:
    """ln p, also where p is too small for a float."""
    t = t.astype(float)
    p = 2 * special.stdtr(freedom, -t)
    underflows = p < 1e-300
    log_p: FloatArray = np.log(np.where(underflows, 1.0, p))
    # p is the incomplete beta function I_x(a, 1/2), whose series can be taken in logarithms (DLMF 8.17.8).
    a, x = freedom / 2, freedom / (freedom + t[underflows] ** 2)
    series = special.hyp2f1(0.5, 1, a + 1, x / (x - 1)) / (1 - x)  # after Pfaff's transformation
    log_p[underflows] = a * np.log(x) + np.log1p(-x) / 2 - math.log(a) - special.betaln(a, 0.5) + np.log(series)
    return log_p

"""The statistic at each pixel, for a figure."""

import math

import numpy as np

from ...core.arrays import FloatArray
from ...core.value import Value
from ..cohort.selection import Cohort
from ..preprocessing import Preprocessing
from .statistics import StatisticName, statistic_for, student_t


class PixelStatistics(Value):
    """Of two classes' subjects, after one preprocessing."""

    classes: tuple[str, str]
    preprocessing: Preprocessing
    axis: tuple[float, ...]
    t: tuple[float, ...]  # Student's, positive where the second class is higher
    log_s: tuple[float | None, ...]  # ln of the chosen statistic, in either direction. None where that is 0
    threshold_log_s: float  # a pixel that passes this is significant by itself


def strength_by_pixel(
    cohort: Cohort, means: FloatArray, pair: tuple[int, int], name: StatisticName
) -> tuple[FloatArray, FloatArray]:
    """ln s, and 1 where the second class is higher or -1 where it is lower. `means` has a row for each unit."""
    own = np.isin(cohort.units.classes, pair)
    statistic = statistic_for(name, means[own])
    strength = statistic.strength((cohort.units.classes[own] == pair[1])[None])[0]
    return statistic.log_s(np.abs(strength)), np.sign(strength)


def pixel_statistics(
    cohort: Cohort,
    steps: Preprocessing,
    axis: FloatArray,
    means: FloatArray,
    pair: tuple[int, int],
    name: StatisticName,
    threshold_log_s: float,
) -> PixelStatistics:
    own, log_s = np.isin(cohort.units.classes, pair), strength_by_pixel(cohort, means, pair, name)[0]
    return PixelStatistics(
        classes=(cohort.class_names[pair[0]], cohort.class_names[pair[1]]),
        preprocessing=steps,
        axis=axis.tolist(),
        t=student_t(means[own], cohort.units.classes[own] == pair[1]).tolist(),
        log_s=tuple(each if math.isfinite(each) else None for each in log_s),
        threshold_log_s=threshold_log_s,
    )

"""Charts of a cohort's spectra: the classes, the statistic across the spectrum, and the subjects along each region."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...models.cohort.selection import Cohort
from ...models.preprocessing import Preprocessing
from ...models.signal.analysis import subject_means
from ...models.signal.pixels import strength_by_pixel
from ...models.signal.statistics import StatisticName
from ...models.signal.targets import Target
from .charts import AXIS_TITLE, Chart, Json, bands, categories, colour, figure, level, line, numbers, plain
from .signal_summary import STATISTICS

MOST_PAIRS, PAIRS_SHOWN, MOST_REGIONS = 21, 3, 6


def spectrum_charts(
    cohort: Cohort, preprocessing: Preprocessing, regions: Sequence[Target], statistic: StatisticName = "t"
) -> list[Chart]:
    shapes = bands([(region.start, region.end) for region in regions])
    shown = regions[:MOST_REGIONS]
    as_measured = Preprocessing(crop=preprocessing.crop)
    means = {
        steps: subject_means(cohort, steps)
        for steps in dict.fromkeys([as_measured, preprocessing, *(region.preprocessing for region in shown)])
    }
    caption = "The median subject of each class, and the middle half of its subjects. Regions are shaded."
    measured = _classes(cohort, *means[as_measured], cohort.quantity or "value", shapes)
    charts = [Chart("Class spectra", caption, measured)]
    axis, spectra = means[preprocessing]
    differences = _classes(cohort, axis, spectra - np.median(spectra, axis=0), "difference", shapes)
    caption = f"The same after preprocessing ({preprocessing}), less the median of all the subjects."
    charts.append(Chart("Class differences", caption, differences))
    charts.append(_statistic(cohort, axis, spectra, regions, statistic, shapes))
    for region in shown:
        axis, spectra = means[region.preprocessing]
        values = spectra[:, region.within(axis)].mean(axis=1)
        along = subjects_along(values, cohort.units.classes, cohort.class_names, "Mean over the region")
        title = f"Subjects at {region.start:.5g} to {region.end:.5g}"
        charts.append(Chart(title, f"One dot for each subject. Preprocessing: {region.preprocessing}.", along, False))
    return charts


def subjects_along(values: FloatArray, classes: IntArray, names: Sequence[str], title: str) -> Json:
    boxes = [
        {
            "type": "box",
            "x": numbers(values[classes == index]),
            "y0": index,
            "name": plain(name),
            "orientation": "h",
            "boxpoints": "all",
            "pointpos": 0,
            "jitter": 0.7,
            "hoveron": "points",
            "fillcolor": f"{colour(index)}18",
            "line": {"color": colour(index), "width": 1},
            "marker": {"color": colour(index), "size": 7, "opacity": 0.7},
        }
        for index, name in enumerate(names)
    ]
    height = max(140 + 45 * len(names), 260)
    axes = {"xaxis": {"exponentformat": "power"}, "yaxis": {**categories(names), "autorange": "reversed"}}
    return figure(boxes, title, "", showlegend=False, height=height, **axes)


def _classes(cohort: Cohort, axis: FloatArray, means: FloatArray, quantity: str, shapes: list[Json]) -> Json:
    traces = []
    for index, name in enumerate(cohort.class_names):
        low, middle, high = np.percentile(means[cohort.units.classes == index], [25, 50, 75], axis=0)
        spread = {
            "x": numbers(np.append(axis, axis[::-1])),
            "y": numbers(np.append(high, low[::-1])),
            "mode": "none",
            "fill": "toself",
            "fillcolor": f"{colour(index)}26",
            "hoverinfo": "skip",
            "showlegend": False,
        }
        traces += [{**trace, "legendgroup": str(index)} for trace in (spread, line(axis, middle, name, index))]
    return figure(traces, AXIS_TITLE, quantity.capitalize(), shapes=shapes)


def _statistic(
    cohort: Cohort,
    axis: FloatArray,
    means: FloatArray,
    regions: Sequence[Target],
    name: StatisticName,
    shapes: list[Json],
) -> Chart:
    names = cohort.class_names
    with_regions = [(min(each.pair), max(each.pair)) for each in regions]
    pairs = dict.fromkeys([*with_regions, *combinations(range(len(names)), 2)])
    traces = []
    for index, (first, second) in enumerate(list(pairs)[:MOST_PAIRS]):
        log_s = strength_by_pixel(cohort, means, (first, second), name)[0]
        traces.append(line(axis, log_s if name == "p" else np.exp(log_s), f"{names[second]} and {names[first]}", index))
    for trace in traces[PAIRS_SHOWN:]:
        trace["visible"] = "legendonly"
    title = f"ln({STATISTICS[name]})" if name == "p" else STATISTICS[name]
    caption = "A pixel above the dashed line adds to the signal. Alone, that is no finding: many cross it by chance."
    lines = [*shapes, level(0 if name == "p" else 1)]
    return Chart("The statistic across the spectrum", caption, figure(traces, AXIS_TITLE, title, shapes=lines))

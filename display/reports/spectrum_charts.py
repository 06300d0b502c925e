"""Charts of a cohort's spectra: the classes, the statistic across the spectrum, and the subjects along each region."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...models.preprocessing import Preprocessing
from ...models.signal.statistics import StatisticName
from .charted_study import ChartedRegion, ChartedStudy
from .charts import ALARM, SHADE, Chart, Json, band, categories, colour, figure, line, numbers, plain, rows_height
from .statistic_charts import Thresholds, statistic_charts

MOST_REGIONS = 6
MOST_SPREADS = 3  # those of more classes would hide the curves


def spectrum_charts(
    study: ChartedStudy,
    first_steps: Preprocessing,
    statistic: StatisticName = "t",
    thresholds: Thresholds | None = None,
) -> list[Chart]:
    """A region is shown after its own preprocessing first, since that is what "higher" is said of."""
    charts = []
    for steps in dict.fromkeys([first_steps, *(region.target.preprocessing for region in study.regions)]):
        charts += [_differences(study, steps), *statistic_charts(study, steps, statistic, thresholds or {})]
    charts += [_subjects(study, region) for region in study.regions[:MOST_REGIONS]]
    if len(study.regions) > MOST_REGIONS:
        rest = f"Only the first {MOST_REGIONS} of the {len(study.regions)} regions have a chart like this."
        charts[-1] = replace(charts[-1], caption=f"{charts[-1].caption} {rest}")
    return [*charts, _as_measured(study, first_steps)]


def _differences(study: ChartedStudy, steps: Preprocessing) -> Chart:
    axis, spectra = study.means(steps)
    y = f"{steps.trait.capitalize()}, less the median of all"
    caption, drawn = _classes(study, axis, spectra - np.median(spectra, axis=0), y, study.regions_after(steps))
    return Chart(f"Class differences in {steps.trait}", f"{caption} Preprocessing: {steps}.", drawn)


def _as_measured(study: ChartedStudy, steps: Preprocessing) -> Chart:
    y = (study.quantity or "value, in the file's units").capitalize()
    caption, drawn = _classes(study, *study.means(Preprocessing(crop=steps.crop)), y, study.regions)
    traits = dict.fromkeys(region.target.preprocessing.trait for region in study.regions)
    if others := [trait for trait in traits if trait != "level"]:
        caption += f" They are regions of the {' or '.join(others)}, so another class may lie higher here."
    return Chart("Class spectra", f"As measured. {caption}", drawn)


def _subjects(study: ChartedStudy, region: ChartedRegion) -> Chart:
    target, names, trait = region.target, study.cohort.class_names, region.target.preprocessing.trait
    first, second = (names[index] for index in target.pair)
    title, caption = f"Subjects at {region.name}", f"One dot for each subject. Preprocessing: {target.preprocessing}."
    if target.direction:
        higher, lower = (second, first) if target.direction > 0 else (first, second)
        caption += f" The model expects the {trait} to be higher in {higher} than in {lower}."
    elif len(names) > 2:
        caption += f" The region is of {first} and {second}."
    along = subjects_along(region.values, study.cohort.units.classes, names, f"Mean {trait} in the region")
    if region.is_reversed:
        title, caption = f"{title}: reversed", f"{caption} Here it is lower."
        along["layout"]["plot_bgcolor"] = f"{ALARM}14"
    return Chart(title, caption, along, wide=False)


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
    height = max(100 + rows_height(names, 36), 240)
    axes = {"xaxis": {"exponentformat": "power"}, "yaxis": {**categories(names), "autorange": "reversed"}}
    return figure(boxes, title, "", showlegend=False, height=height, **axes)


def _classes(
    study: ChartedStudy, axis: FloatArray, means: FloatArray, y: str, regions: Sequence[ChartedRegion]
) -> tuple[str, Json]:
    """The caption and the figure."""
    names, traces = study.cohort.class_names, []
    with_spread = len(names) <= MOST_SPREADS
    for index, name in enumerate(names):
        low, middle, high = np.percentile(means[study.cohort.units.classes == index], [25, 50, 75], axis=0)
        own = [_spread(axis, low, high, index)] if with_spread else []
        traces += [{**trace, "legendgroup": str(index)} for trace in (*own, line(axis, middle, name, index))]
    caption = f"The median subject of each class{', and the middle half of its subjects' if with_spread else ''}."
    if regions:
        caption += " Regions are shaded"
        caption += ", in red where they are reversed." if any(each.is_reversed for each in regions) else "."
    return caption, figure(traces, study.axis_title, y, shapes=_shading(regions))


def _spread(axis: FloatArray, low: FloatArray, high: FloatArray, index: int) -> Json:
    return {
        "x": numbers(np.append(axis, axis[::-1])),
        "y": numbers(np.append(high, low[::-1])),
        "mode": "none",
        "fill": "toself",
        "fillcolor": f"{colour(index)}26",
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _shading(regions: Sequence[ChartedRegion]) -> list[Json]:
    """Regions that overlap are shaded as one, since layers of shade would hide the curves."""
    shapes: list[Json] = []
    for region in sorted(regions, key=lambda region: (region.is_reversed, region.target.start)):
        shape = band(region.target.start, region.target.end, ALARM if region.is_reversed else SHADE)
        if shapes and shapes[-1]["fillcolor"] == shape["fillcolor"] and shape["x0"] <= shapes[-1]["x1"]:
            shapes[-1]["x1"] = max(shapes[-1]["x1"], shape["x1"])
        else:
            shapes.append(shape)
    return shapes

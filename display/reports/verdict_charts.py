"""Charts of a classifier's guesses."""

import numpy as np

from ...models.assessment.figures import figures_of, roc_curve
from ...models.assessment.predictions import Predictions
from .charts import FAINT, Chart, categories, figure, line
from .spectrum_charts import subjects_along


def verdict_charts(predictions: Predictions, by_subject: Predictions, source: str) -> list[Chart]:
    """`source` says, in a sentence, which guesses these are."""
    charts = [_roc(predictions, by_subject, source)] if np.unique(by_subject.classes).size > 1 else []
    return [*charts, _confusion(predictions, source), _probabilities(by_subject, source)]


def _roc(by_scan: Predictions, by_subject: Predictions, source: str) -> Chart:
    names = by_scan.class_names
    if len(names) == 2:
        positive = names.index(by_scan.positive or names[1])
        curves = [("Per scan", by_scan, positive), ("Per subject", by_subject, positive)]
    else:
        curves = [(names[index], by_scan, index) for index in np.unique(by_scan.classes)]
        source += " Each class against the rest."
    traces = [
        line(*roc_curve(own.probabilities[:, index], own.classes == index), name, place if len(names) == 2 else index)
        for place, (name, own, index) in enumerate(curves)
    ]
    chance = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": {"color": FAINT, "width": 1, "dash": "dash"}}
    ends = {"range": [-0.02, 1.02]}
    roc = figure(traces, "1 - specificity", "Sensitivity", xaxis=ends, yaxis=ends, shapes=[chance], height=400)
    return Chart("ROC curve", source, roc, wide=False)


def _confusion(predictions: Predictions, source: str) -> Chart:
    counts = np.array(figures_of(predictions).confusion)
    cells = {
        "type": "heatmap",
        "z": (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).tolist(),
        "text": counts.tolist(),
        "texttemplate": "%{text}",
        "textfont": {"size": 20 if len(counts) < 5 else 12},
        "hovertemplate": "%{text} scans, %{z:.0%} of the class<extra></extra>",
        "colorscale": [[0, "#f3f7fb"], [1, "#0072b2"]],
        "zmin": 0,
        "zmax": 1,
        "xgap": 3,
        "ygap": 3,
        "showscale": False,
    }
    ticks = {**categories(predictions.class_names), "showline": False, "ticks": ""}
    matrix = figure([cells], "Given", "True", xaxis=ticks, yaxis={**ticks, "autorange": "reversed"}, height=400)
    return Chart("Confusion matrix", f"Scans, shaded by their share of the true class. {source}", matrix, wide=False)


def _probabilities(by_subject: Predictions, source: str) -> Chart:
    names = by_subject.class_names
    title, column = "Probability of the true class", by_subject.classes
    if by_subject.positive:
        title, column = f"Probability of {by_subject.positive}", np.full_like(column, names.index(by_subject.positive))
    values = by_subject.probabilities[np.arange(column.size), column]
    along = subjects_along(values, by_subject.classes, names, title)
    return Chart("Subjects by the model's probability", f"One dot for each subject. {source}", along)

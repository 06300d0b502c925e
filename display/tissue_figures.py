"""Each of the tissue's values as a screen shows it: a number with its unit, or why there is none."""

from dataclasses import dataclass
from typing import NamedTuple

from ..core.tissue import ValueName
from ..core.trend import SERIES, SeriesName, series_values
from ..daemon.messages import Tissue
from .pages import wording


class Look(NamedTuple):
    name: str
    unit: str
    number_format: str
    absent_as: ValueName
    least_range: float  # of a chart's scale, so that noise does not pass for an event


LOOKS: dict[SeriesName, Look] = {
    "hbo2_um": Look("ΔHbO₂", "µM", "+z.1f", "hbo2_um", 2.0),
    "hhb_um": Look("ΔHHb", "µM", "+z.1f", "hhb_um", 2.0),
    "oxcco_um": Look("ΔoxCCO", "µM", "+z.2f", "oxcco_um", 1.0),
    "sto2_percent": Look("StO₂ estimate", "%", ".0f", "saturation", 10.0),
    "rate_per_min": Look("Pulse", "/min", ".0f", "pulse", 20.0),
}


@dataclass(frozen=True)
class TissueFigure:
    key: SeriesName
    name: str
    unit: str
    least_range: float
    number: str = ""  # empty where it is absent
    cause: str = ""
    advice: str = ""


def tissue_figures(message: Tissue | None, without_frames: str = "Waiting for a frame") -> list[TissueFigure]:
    values = series_values(message.reading) if message else [None] * len(SERIES)
    figures = []
    for (key, look), value in zip(LOOKS.items(), values, strict=True):
        number, cause, advice = "", without_frames, ""
        if value is not None:
            number, cause = format(value, look.number_format), ""
        elif message and (causes := message.absent.get(look.absent_as)):
            cause, advice = wording.headline(causes[0]), message.advice.get(causes[0], "")
        figures.append(TissueFigure(key, look.name, look.unit, look.least_range, number, cause, advice))
    return figures

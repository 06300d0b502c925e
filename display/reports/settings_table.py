"""A survey's results in words and tables."""

from dataclasses import replace

from ...models.settings_summary import SettingsSummary
from ...study.survey import SurveyResult
from .signal_summary import summarise_comparison
from .summary import Summary, Table, number


def settings_table(summary: SettingsSummary) -> Table:
    header = ("Setting", "Taken", "Exposure, ms", "Counts/s", "SNR, frame", "SNR, 1 s", "Level", "Shape")
    rows = [
        (
            str(each.probe),
            str(each.measurements),
            number(each.integration_ms, "g"),
            number(each.count_rate_per_s, ",.0f"),
            number(each.frame_snr, ".0f"),
            number(each.snr_in_one_second, ".0f"),
            number(each.level_scatter, ".1%"),
            number(each.shape_scatter, ".2%"),
        )
        for each in summary.settings
    ]
    caption = "Level and Shape are the scatter between placements on one subject and site. Shape includes the noise."
    return Table("Light, noise and repeatability", header, rows, " ".join([caption, *summary.notes]))


def summarise_survey(result: SurveyResult) -> Summary:
    if result.comparison:
        summary = summarise_comparison(result.comparison)
    else:
        simulated = ["The spectra are simulated."] if result.origin == "simulated" else []
        summary = Summary(result.figures.limit, False, [result.obstacle, *simulated])
    return replace(summary, tables=[*summary.tables, settings_table(result.figures)])

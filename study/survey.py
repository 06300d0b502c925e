"""What a survey says of each separation and fiber."""

from dataclasses import dataclass

from ..core.errors import UserError
from ..core.study import Study
from ..models.cohort.settings import PROBE_COLUMNS
from ..models.progress import Progress
from ..models.settings_summary import SettingsSummary, summarise_settings
from ..models.signal.findings import Comparison
from ..models.signal.options import SignalOptions


@dataclass(frozen=True)
class SurveyResult:
    origin: str
    figures: SettingsSummary  # light, noise and repeatability, which need no labels
    comparison: Comparison | None
    obstacle: str = ""  # why there is no comparison yet

    def json_fields(self) -> dict[str, object]:
        fields = {"origin": self.origin, "figures": self.figures.model_dump(mode="json")["settings"]}
        if self.comparison:
            return fields | self.comparison.model_dump(mode="json", by_alias=True, exclude={"axis", "t"})
        notes = [self.obstacle, *self.figures.notes]
        return fields | {"settings": [], "best": None, "conclusion": self.figures.limit, "notes": notes}


def analyse_survey(study: Study, options: SignalOptions, progress: Progress) -> SurveyResult:
    figures = summarise_settings(study)
    obstacle = "To compare, survey at least three subjects of each of two groups, each with its --label."
    if len(study.distinct("label")) > 1:
        from ..models.signal.comparison import compare_settings  # not at the top: SciPy is slow to load

        try:
            return SurveyResult(study.origin, figures, compare_settings(study, PROBE_COLUMNS, options, None, progress))
        except UserError as error:
            obstacle = str(error)
    return SurveyResult(study.origin, figures, None, obstacle)

"""The page that each command writes for `--report`."""

from contextlib import suppress
from pathlib import Path

from ...core.errors import UserError
from ...models.assessment.evaluation import Evaluated
from ...models.cohort.selection import Cohort, Selection, select_cohort
from ...models.frozen import FrozenModel
from ...models.signal.analysis import Analysis
from ...models.signal.findings import Comparison
from ...models.signal.targets import Target, frozen_targets
from ...models.training.cross_validation import CrossValidation
from .charts import Chart
from .model_summary import summarise_evaluation, summarise_training
from .page import write_page
from .setting_charts import setting_charts
from .signal_summary import summarise_comparison, summarise_findings
from .spectrum_charts import spectrum_charts
from .verdict_charts import verdict_charts


def write_signal_report(analysis: Analysis, path: Path, overwrite: bool = False) -> None:
    findings, cohort, index = analysis.findings, analysis.cohort, analysis.cohort.class_names.index
    regions = [
        Target(found.start, found.end, found.preprocessing, (index(found.classes[0]), index(found.classes[1])))
        for found in findings.regions
    ]
    charts = spectrum_charts(cohort, findings.preprocessing, regions, findings.statistic)
    write_page(path, overwrite, "Optical taxonomic signal", cohort.study.name, summarise_findings(findings), charts)


def write_comparison_report(comparison: Comparison, source: str, path: Path, overwrite: bool = False) -> None:
    summary = summarise_comparison(comparison)
    write_page(path, overwrite, "Comparison of settings", source, summary, setting_charts(comparison))


def write_training_report(result: CrossValidation, path: Path, overwrite: bool = False) -> None:
    trained, source = result.trained, "Best guesses, decided or not, each by a model that had not seen the subject."
    charts = verdict_charts(trained.held_out, result.details, source) if trained.held_out else []
    charts += _model_charts(trained.cohort, trained.model)
    summary = summarise_training(result, verbose=True)
    write_page(path, overwrite, "Training", trained.cohort.study.name, summary, charts)


def write_evaluation_report(evaluated: Evaluated, model: FrozenModel, path: Path, overwrite: bool = False) -> None:
    """The page also shows the model's regions in the test set's spectra."""
    evaluation, study = evaluated.evaluation, evaluated.judged.truth.study
    charts = verdict_charts(evaluated.judged, evaluation.details, "Best guesses, decided or not.")
    with suppress(UserError):  # one class, or spectra that the model cannot read, leave nothing to compare
        charts += _model_charts(select_cohort(study, Selection(pool=True)), model)
    write_page(path, overwrite, "Evaluation", study.name, summarise_evaluation(evaluation, model, verbose=True), charts)


def _model_charts(cohort: Cohort, model: FrozenModel) -> list[Chart]:
    cohort, regions = frozen_targets(cohort, model)
    return spectrum_charts(cohort, regions[0].preprocessing, regions)

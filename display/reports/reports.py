"""The page that each command writes for `--report`."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.daily_check import DailyCheck
from ...core.errors import UserError
from ...core.study import Study
from ...models.assessment.evaluation import Evaluated
from ...models.cohort.columns import counted
from ...models.cohort.description import CohortTable
from ...models.cohort.selection import Cohort, Selection, select_cohort
from ...models.frozen import FrozenModel
from ...models.signal.analysis import Analysis
from ...models.signal.findings import Comparison, RegionFinding
from ...models.signal.targets import Target, frozen_targets
from ...models.training.cross_validation import CrossValidation
from ...study.survey import SurveyResult
from . import provenance, terms
from .charted_study import ChartedStudy
from .charts import Chart
from .check_charts import check_charts
from .check_summary import FIGURES, latest_tables, summarise_checks
from .model_summary import summarise_evaluation, summarise_training
from .page import Page, write_page
from .provenance import ReportRequest
from .setting_charts import setting_charts
from .settings_table import summarise_survey
from .signal_summary import summarise_comparison, summarise_findings
from .spectrum_charts import spectrum_charts
from .verdict_charts import verdict_charts

_OF_SETTINGS = "Which way of measuring tells two classes of subjects apart best."
_BEST_SETTING = {"Threshold": "The best setting must lead every other by a 95% interval that is wholly above 0."}


def write_signal_report(analysis: Analysis, model: FrozenModel | None, request: ReportRequest) -> None:
    findings, cohort = analysis.findings, analysis.cohort
    targets = [_target(region, cohort.class_names) for region in findings.regions]
    thresholds = {
        (each.preprocessing, frozenset(each.classes)): each.threshold_log_s for each in findings.pixel_statistics
    }
    study = ChartedStudy(cohort, targets, findings.cohort.axis_unit, cohort.quantity)
    charts = spectrum_charts(study, findings.preprocessing, findings.statistic, thresholds)
    made = provenance.of_data(request, cohort.study, cohort.subjects) | provenance.of_model(model)
    made["Threshold"] = "A region counts at a p of 0.05 or less, allowing for all the tests made."
    purpose = "Where in the spectrum the classes of subjects differ by more than chance."
    if model:
        purpose = "Whether new subjects differ in the regions of the spectrum, and the directions, that a model found."
    write_page(
        Page("Optical taxonomic signal", purpose, summarise_findings(findings), charts, made, terms.SIGNAL), request
    )


def write_comparison_report(comparison: Comparison, model: FrozenModel | None, request: ReportRequest) -> None:
    summary, charts = summarise_comparison(comparison), setting_charts(comparison)
    made = {"Filter": request.filter or "None.", **provenance.of_model(model), **_BEST_SETTING}
    write_page(Page("Comparison of settings", _OF_SETTINGS, summary, charts, made, terms.SETTINGS), request)


def write_survey_report(result: SurveyResult, study: Study, request: ReportRequest) -> None:
    charts = setting_charts(result.comparison) if result.comparison else []
    made = {
        "Data": f"{counted(len(study), 'scan')} of {counted(len(study.distinct('subject')), 'subject')}.",
        "Filter": f"All that was measured under the protocol {', '.join(study.distinct('protocol'))}.",
        **provenance.of_model(None),
        **_BEST_SETTING,
    }
    write_page(Page("Survey of settings", _OF_SETTINGS, summarise_survey(result), charts, made, terms.SURVEY), request)


def write_training_report(result: CrossValidation, request: ReportRequest) -> None:
    trained, source = result.trained, "Best guesses, decided or not, each by a model that had not seen the subject."
    model, cohort = trained.model, trained.cohort
    charts = verdict_charts(trained.held_out, result.details, model, source) if trained.held_out else []
    charts += _model_charts(cohort, result.details.cohort, model)
    made = provenance.of_data(request, cohort.study, cohort.subjects) | provenance.of_verdicts(model)
    purpose = "How well a new model tells the classes apart by their spectra, in subjects held out of its training."
    write_page(
        Page("Training", purpose, summarise_training(result, verbose=True), charts, made, terms.VERDICTS), request
    )


def write_evaluation_report(evaluated: Evaluated, model: FrozenModel, request: ReportRequest) -> None:
    """The page also shows the model's regions in the test set's spectra."""
    details, truth = evaluated.evaluation.details, evaluated.judged.truth
    summary = summarise_evaluation(evaluated.evaluation, model, verbose=True)
    charts = verdict_charts(evaluated.judged, details, model, "Best guesses, decided or not.")
    try:
        charts += _model_charts(select_cohort(truth.study, Selection(pool=True)), details.cohort, model)
    except UserError:
        absence = "The spectra have no charts, which need two classes that the model can read and has a region for."
        summary = replace(summary, facts=[*summary.facts, absence])
    made = provenance.of_data(request, truth.study, truth.subjects) | provenance.of_verdicts(model)
    purpose = "How well a finished model tells the classes apart by their spectra, in a test set."
    write_page(Page("Evaluation", purpose, summary, charts, made, terms.VERDICTS), request)


def write_check_report(checks: Sequence[DailyCheck], request: ReportRequest) -> None:
    summary = summarise_checks(checks)
    summary = replace(summary, tables=latest_tables(checks[-1]), appendix=summary.tables)
    made = {
        "Data": f"The last {counted(len(checks), 'check')}, from {checks[0].time[:10]} to {checks[-1].time[:10]}.",
        "Threshold": "A check fails if any figure is past its limit, or if the phantom's signal is faulty.",
    }
    words = terms.CHECK | {each.heading: each.meaning for each in FIGURES.values()}
    purpose = "Whether the instrument still measures a phantom as it did at its baseline."
    write_page(Page("Daily check", purpose, summary, check_charts(checks), made, words), request)


def _target(region: RegionFinding, class_names: Sequence[str]) -> Target:
    first, second = sorted(map(class_names.index, region.classes))
    direction = 1 if region.higher_in == class_names[second] else -1
    is_of_model = region.confirmed is not None
    return Target(region.start, region.end, region.preprocessing, (first, second), direction if is_of_model else None)


def _model_charts(cohort: Cohort, described: CohortTable, model: FrozenModel) -> list[Chart]:
    cohort, targets = frozen_targets(cohort, model)
    study = ChartedStudy(cohort, targets, described.axis_unit, cohort.quantity or model.takes)
    return spectrum_charts(study, targets[0].preprocessing)

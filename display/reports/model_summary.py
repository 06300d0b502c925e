"""A model's validation, and its evaluation on a test set, in words and tables."""

from collections.abc import Sequence

from ...core.reasons import ADVICE, Reason
from ...models.assessment.evaluation import Evaluation, ScanAndSubjectFigures
from ...models.cohort.columns import counted
from ...models.training.auto_regions import describe_region
from ...models.training.train import Trained
from ...models.validation_figures import Estimate, Validation
from ..descriptions.model import ignored_in_words
from .summary import ABSENT, Summary, Table, confounding_tables, p_value, subjects_line


def summarise_training(trained: Trained, verbose: bool = False) -> Summary:
    """The answer first. `verbose` lists all the model's parts, such as its ensemble's members, not just its regions."""
    model, cohort, validation = trained.model, trained.cohort, trained.model.validation
    facts = [
        f"Model {model.id}: {model.method}, {len(cohort.study)} spectra, {model.axis[0]:g} to {model.axis[-1]:g}.",
        subjects_line(cohort.subject_counts) + (f" Positive class: {cohort.positive}." if cohort.positive else ""),
        *([f"For {'; '.join(map(str, model.probes))}."] if model.probes else []),
        *cohort.notes,
    ]
    cautions = [*trained.confounding.cautions, *ignored_in_words(model.ignored_columns)]
    if model.origin == "simulated":
        cautions.append("A model of simulated spectra gives no verdict on real measurements.")
    if model.takes is None:
        facts.append("The quantity is not stated, so the model suits finished spectra only. For a probe, add --takes.")
    uses = model.explanation if verbose else [describe_region(region, model.classes) for region in model.regions]
    tables = [Table("What the model uses", [], [[line] for line in uses]), *confounding_tables(trained.confounding)]
    if validation is None:
        return Summary("Not validated, so this model's verdicts will be withheld.", False, facts, cautions, tables)
    if not validation.better_than_chance:
        cautions.insert(0, "This model's verdicts will be withheld. Measure more subjects, or try another setting.")
    headline = (
        f"{'Better' if validation.better_than_chance else 'Not shown to be better'} than chance "
        f"({validation.chance:.0%}, p = {p_value(validation.p)}): "
        f"balanced accuracy {percent(validation.per_scan.balanced_accuracy)}."
    )
    if model.confounded_by:
        headline = f"This model gives no verdicts: {' or '.join(model.confounded_by)} could explain its accuracy."
    figures = _validation_tables(validation, model.method, model.classes, cohort.positive)
    return Summary(headline, not model.shortcomings, facts, cautions, [*figures, *tables])


def _validation_tables(
    validation: Validation, method: str, classes: Sequence[str], positive: str | None
) -> list[Table]:
    caption = "With 95% intervals. Every choice was made again without the subjects held out."
    tables = [
        _figures_table(f"Validation by subject, {validation.folds} folds", validation, classes, positive, caption),
        _confusion_table(validation, classes),
    ]
    if validation.benchmarks:
        rows = [[each.name, percent(each.balanced_accuracy), _points(each.lead)] for each in validation.benchmarks]
        own = [f"This model ({method})", percent(validation.per_scan.balanced_accuracy), ""]
        header = ["Method", "Balanced accuracy", "This model's lead, in points"]
        tables.append(Table("Benchmarks on the same folds", header, [own, *rows]))
    return tables


def summarise_evaluation(evaluation: Evaluation) -> Summary:
    classes, answered, strict = evaluation.classes, evaluation.answered, evaluation.withheld_as_wrong
    facts = [
        f"{counted(evaluation.scans, 'scan')} of {counted(evaluation.subjects, 'subject')}, "
        f"{evaluation.withheld or 'none'} withheld."
        + (f" Positive class: {evaluation.positive}." if evaluation.positive else ""),
        *evaluation.notes,
    ]
    tallies = {"Test set": answered}
    if evaluation.withheld:
        tallies = {
            "Without withheld scans": answered,
            "With withheld scans counted wrong": strict if answered else None,
            "Best guesses, had nothing been withheld": evaluation.best_guesses,
        }
    tables = []
    for index, (title, tally) in enumerate(tallies.items()):
        if tally:
            caption = "With 95% intervals." if index == 0 else ""
            tables.append(_figures_table(title, tally, classes, evaluation.positive, caption))
    tables.append(_confusion_table(strict, classes))
    if evaluation.reasons:
        rows = [[reason, str(count), ADVICE[Reason(reason)]] for reason, count in evaluation.reasons.items()]
        tables.append(Table("Why verdicts were withheld", ["Reason", "Scans", "What to do"], rows))
    tables += confounding_tables(evaluation.confounding)
    headline = _evaluation_headline(evaluation)
    cautions = [*evaluation.cautions, *evaluation.confounding.cautions, *ignored_in_words(evaluation.ignored_columns)]
    return Summary(headline, evaluation.better_than_chance, facts, cautions, tables)


def _evaluation_headline(evaluation: Evaluation) -> str:
    if evaluation.answered is None:
        return "Every verdict was withheld."
    if evaluation.p is None:
        return "The verdicts are all on subjects of one class, so there is no balanced accuracy."
    accuracy = percent(evaluation.answered.per_scan.balanced_accuracy)
    if evaluation.withheld:
        strict = percent(evaluation.withheld_as_wrong.per_scan.balanced_accuracy)
        accuracy += f", or {strict} with withheld scans counted wrong"
    verdict = "Better" if evaluation.better_than_chance else "Not shown to be better"
    return f"{verdict} than chance (p = {p_value(evaluation.p)}): balanced accuracy {accuracy}."


def percent(estimate: Estimate | None) -> str:
    return f"{estimate.value:.1%} ({100 * estimate.low:.0f} to {100 * estimate.high:.0f})" if estimate else ABSENT


def _points(estimate: Estimate) -> str:
    return f"{100 * estimate.value:+.1f} ({100 * estimate.low:+.1f} to {100 * estimate.high:+.1f})"


def _area(estimate: Estimate | None) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.2f} to {estimate.high:.2f})" if estimate else ABSENT


def _figures_table(
    title: str, results: Validation | ScanAndSubjectFigures, classes: Sequence[str], positive: str | None, caption: str
) -> Table:
    figures = results.per_scan, results.per_subject
    rows = [["Balanced accuracy", *(percent(each.balanced_accuracy) for each in figures)]]
    if positive:
        rows.append(["Sensitivity", *(percent(each.sensitivity) for each in figures)])
        rows.append(["Specificity", *(percent(each.specificity) for each in figures)])
    if len(classes) > 2 or not positive:
        for index, name in enumerate(classes):
            rows.append([f"Right in {name}", *(percent(each.recalls[index]) for each in figures)])
    if any(each.auc for each in figures):
        rows.append(["AUC", *(_area(each.auc) for each in figures)])
    rows.append(["Cases", *(str(each.cases) for each in figures)])
    return Table(title, ["", "Per scan", "Per subject"], rows, caption)


def _confusion_table(results: Validation | ScanAndSubjectFigures, classes: Sequence[str]) -> Table:
    scans, subjects = results.per_scan, results.per_subject
    given = [*classes, "withheld"] if any(scans.unanswered) else classes
    rows = []
    for index, name in enumerate(classes):
        of_scans, of_subjects = ([*each.confusion[index], each.unanswered[index]] for each in (scans, subjects))
        rows.append([name, *(f"{of_scans[column]} ({of_subjects[column]})" for column in range(len(given)))])
    caption = "Scans, with subjects in brackets, by the class that they were given."
    return Table("Confusion matrix", ["True class", *given], rows, caption)

"""`optaxon signal`: where in the spectrum the classes differ, and at which setting they differ most."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ...core.errors import UserError
from ..options import AsJson, Force, note, parse_range, print_json
from ..reading import AS_WRITTEN, ReadOptions, read_table, reads_files
from ..study_options import (
    Classes,
    DifferentSubjects,
    Pool,
    Positive,
    Preprocess,
    Report,
    RowsAreSubjects,
    Seed,
    Strata,
    StudyFile,
    Where,
    check_outputs,
    selection_from,
    split_commas,
)


@reads_files
def signal(
    context: typer.Context,
    study: StudyFile,
    region: Annotated[
        list[str] | None,
        typer.Option(metavar="FROM:TO", help="Score this region, ends included, and do not search. Repeatable."),
    ] = None,
    statistic: Annotated[
        Literal["t", "t1", "p", "fp"] | None,
        typer.Option(help="|t| / 1.96 (the default), one-tailed t / 1.65, 0.05 / p, or fraction-product / 0.25."),
    ] = None,
    preprocess: Preprocess = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Compare the settings in this column on one region. Repeatable."),
    ] = None,
    from_model: Annotated[
        Path | None,
        typer.Option("--from", metavar="MODEL", help="Confirm this model's regions, directions and preprocessing."),
    ] = None,
    permutations: Annotated[
        int | None, typer.Option(metavar="N", help="Default: 1999, or more for many tests.")
    ] = None,
    min_pixels: Annotated[int, typer.Option(metavar="N", help="The least linewidth of a region that is found.")] = 3,
    where: Where = None,
    classes: Classes = None,
    positive: Positive = None,
    strata: Strata = None,
    pool: Pool = False,
    rows_are_subjects: RowsAreSubjects = False,
    different_subjects: DifferentSubjects = False,
    seed: Seed = 0,
    report: Report = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: ReadOptions = AS_WRITTEN,
) -> None:
    """Find the regions where classes differ, score a region, or compare settings by optical taxonomic signal.

    Without --preprocess, spectra are normalised by area and their smoothed first derivative is taken.

    Example: optaxon signal survey.csv --by separation_mm --by fiber_um --report survey.html
    """
    from ...display.reports.signal_summary import summarise_comparison, summarise_findings
    from ...models.keywords import options_from
    from ...models.model_file import load_model
    from ...models.signal.analysis import analyse_signal
    from ...models.signal.comparison import compare_settings
    from ...models.signal.options import SignalOptions
    from ..printing import print_summary, progress_bar

    keywords = dict(
        selection_from(where, classes, positive, strata, pool, rows_are_subjects),
        statistic=statistic,
        preprocess=preprocess,
        regions=[parse_range("--region", text) for text in region or []],
        permutations=permutations,
        min_pixels=min_pixels,
        seed=seed,
        different_subjects=different_subjects,
    )
    options = options_from(SignalOptions, keywords)
    if by and strata:
        raise UserError("--by resamples subjects and shuffles no labels, so --strata would do nothing. Leave it out.")
    check_outputs([report], [study, from_model], force)
    model = load_model(from_model) if from_model else None
    table = read_table(study, reading)
    if by:
        with progress_bar("Resampling") as progress:
            comparison = compare_settings(table, split_commas(by), options, model, progress)
        if report:
            from ...display.reports.reports import write_comparison_report
            from ..report_request import report_request

            write_comparison_report(comparison, model, report_request(context, table))
        if as_json:
            pixels = {"axis": comparison.axis.tolist(), "t": comparison.t.tolist()}
            print_json(comparison.model_dump(mode="json", by_alias=True, exclude=set(pixels)) | pixels)
        else:
            print_summary(summarise_comparison(comparison))
    else:
        with progress_bar("Permuting") as progress:
            analysis = analyse_signal(table, options, model, progress)
        if report:
            from ...display.reports.reports import write_signal_report
            from ..report_request import report_request

            write_signal_report(analysis, model, report_request(context, table))
        if as_json:
            print_json(analysis.findings.model_dump(mode="json", by_alias=True))
        else:
            print_summary(summarise_findings(analysis.findings))
    if report:
        note(f"Wrote {report}.")

"""`optaxon split`: set subjects aside for a test before anything is learned from the rest."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import AsJson, Force, print_json
from ..reading import AS_WRITTEN, ReadOptions, read_table, reads_files
from ..study_options import Classes, RowsAreSubjects, Seed, Strata, StudyFile, Where, check_outputs, selection_from


@reads_files
def split(
    study: StudyFile,
    discovery: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the discovery set. Default: STUDY-discovery.csv")
    ] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the test set. Default: STUDY-test.csv")
    ] = None,
    test_share: Annotated[float, typer.Option(metavar="SHARE", help="Of each class's subjects.")] = 0.33,
    where: Where = None,
    classes: Classes = None,
    strata: Strata = None,
    rows_are_subjects: RowsAreSubjects = False,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
    reading: ReadOptions = AS_WRITTEN,
) -> None:
    """Divide a study into a discovery set and a test set, keeping each subject whole.

    By default the sets are written beside a table. Those of a station or a recording go into the current folder.

    Example: optaxon split study.csv --strata age --discovery discovery.csv --test test.csv
    """
    from ...display.reports.summary import Summary, subjects_line
    from ...formats.reader import file_kind
    from ...formats.study_table import write_study
    from ...models.cohort.split import split_study, subjects_by_class
    from ..printing import print_summary

    selection = selection_from(where, classes, strata=strata, rows_are_subjects=rows_are_subjects)
    table = read_table(study, reading)
    asked = {"discovery": discovery, "test": test}
    folder = Path() if file_kind(study) == "recording" else study.parent  # only the daemon writes in a station
    paths = {name: path or folder / f"{study.stem}-{name}.csv" for name, path in asked.items()}
    check_outputs([*paths.values()], [study], force)
    *parts, notes = split_study(table, selection, test_share, seed)
    sets, facts = {}, []
    for (name, path), part in zip(paths.items(), parts, strict=True):
        write_study(part, path, force)
        sets[name] = {"path": str(path), "spectra": len(part), "subjects": subjects_by_class(part)}
        facts.append(f"Wrote the {name} set to {path}. {subjects_line(subjects_by_class(part))}")
    if as_json:
        print_json({**sets, "notes": notes})
    else:
        print_summary(Summary("No subject is in both sets.", True, [*facts, *notes]))

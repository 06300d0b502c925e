"""`optaxon predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.text import percent, printable
from ..options import AsJson, print_json
from ..reading import AS_WRITTEN, ReadOptions, reads_files, table_or_recording

if TYPE_CHECKING:
    from ...core.verdict import Verdict

_JSON_FIELDS = ("subject", "visit", "label", "probabilities", "withheld", "advice", "best_guess")


@reads_files
def predict(
    model: Annotated[Path, typer.Argument(help="A frozen model.")],
    files: Annotated[list[Path], typer.Argument(help="Study tables, spectrum files, recordings or stations.")],
    per_subject: Annotated[
        bool,
        typer.Option("--per-subject", help="One verdict for each subject and visit of a file, as a station gives."),
    ] = False,
    verbose: Annotated[bool, typer.Option("--verbose", help="Also show the guesses that were withheld.")] = False,
    as_json: AsJson = False,
    reading: ReadOptions = AS_WRITTEN,
) -> None:
    """Judge files with the engine that the daemon runs.

    Each spectrum is judged alone. A recording's measurements are worked out again from their raw frames.
    A withheld guess is no verdict, so only --verbose and --json show it.

    Example: optaxon predict model.json new-subjects.csv
    """
    from ...models.model_file import load_model
    from ...study import prediction

    frozen = load_model(model)
    mark = " [simulated model]" if frozen.origin == "simulated" else ""
    for path in files:
        for row, result in enumerate(prediction.predict(frozen, table_or_recording(path, reading), per_subject)):
            if as_json:
                print_json({"file": str(path), "row": row} | {name: getattr(result, name) for name in _JSON_FIELDS})
            else:
                whose = f"{result.subject}, visit {result.visit}" if per_subject and result.visit else result.subject
                print(printable(f"{path.name} {row + 1:>4}  {whose or '':<12} {_in_words(result, verbose)}{mark}"))


def _in_words(verdict: "Verdict", verbose: bool) -> str:
    if verdict.label and verdict.probabilities:
        return f"{verdict.label} {percent(verdict.probabilities[verdict.label])}"
    guess = f"; withheld guess, not to be relied on: {verdict.best_guess}" if verbose and verdict.best_guess else ""
    return f"no verdict ({', '.join(verdict.withheld)}){guess}"

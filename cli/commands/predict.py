"""`optaxon predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import UserError
from ..options import AsJson, print_json

if TYPE_CHECKING:
    from ...core.verdict import Verdict
    from ...models.frozen import FrozenModel


def predict(
    model: Annotated[Path, typer.Argument(help="A frozen model.")],
    files: Annotated[list[Path], typer.Argument(help="Study tables, spectrum files or recordings.")],
    as_json: AsJson = False,
) -> None:
    """Judge files with the engine that the daemon runs.

    Each spectrum is judged alone. A recording's measurements are worked out again from their raw frames.
    The best guess is shown even where the verdict is withheld.

    Example: optaxon predict model.json new-subjects.csv
    """
    from ...core.text import percent, printable
    from ...models.model_file import load_model

    frozen = load_model(model)
    marks = " [simulated model]" * (frozen.origin == "simulated")
    for path in files:
        for row, (subject, verdict) in enumerate(_judge_file(frozen, path)):
            if as_json:
                fields = ("label", "probabilities", "withheld", "advice", "best_guess")
                print_json(
                    {"file": str(path), "row": row, "subject": subject} | {n: getattr(verdict, n) for n in fields}
                )
                continue
            guess = (
                verdict.best_guess
                and f"{verdict.best_guess} {percent((verdict.guess_probabilities or {})[verdict.best_guess])}"
            )
            withheld = f"withheld ({', '.join(verdict.withheld)})" + f"; best guess {guess}" * bool(guess)
            print(
                printable(
                    f"{path.name} {row + 1:>4}  {subject or '':<12} {withheld if verdict.withheld else guess}{marks}"
                )
            )


def _judge_file(model: "FrozenModel", path: Path) -> "Iterator[tuple[str | None, Verdict]]":
    from ...engine.batch import judge_study, remeasure
    from ...formats.reader import file_kind, read_study
    from ...formats.recording.reader import Recording
    from ...formats.recording.table import read_records

    if file_kind(path) != "recording":
        study = read_study(path)
        subjects = study.columns["subject"].tolist() if "subject" in study.columns else [None] * len(study)
        yield from zip(subjects, judge_study(model, study), strict=True)
        return
    with Recording(path) as recording:
        rows = [row for row in read_records(recording) if row.in_study]
        if not rows:
            raise UserError(f"{path} holds no finished measurements. Play its frames with --device replay:{path}.")
        for row in rows:
            setup = recording.setup(row.stored).model_copy(update={"probe": row.probe})
            frames = (frame for frame, _ in recording.frames(row.stored))
            verdict = remeasure(model, setup, frames, row.stored.ending).verdict
            yield row.subject, verdict.blinded() if row.stored.hidden else verdict

"""Applying a model to a study, with the engine that the daemon runs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import UserError
from ..core.python_use import AnyPath, DataFrame, data_frame, naming_keywords
from ..core.study import Study
from ..core.verdict import Verdict
from ..engine.batch import judge_study, remeasure
from ..formats.playback import recorded_passage
from ..formats.reader import as_study, file_kind, study_file
from ..formats.recording.reader import Recording
from ..formats.recording.table import read_records
from ..models.frozen import FrozenModel
from ..models.model_file import as_model


@dataclass(slots=True, repr=False)
class Prediction(Verdict):
    """The verdict on one row of a study."""

    subject: str | None = None

    def __repr__(self) -> str:
        return f"<Prediction for subject {self.subject}: {self.label or 'withheld, ' + ' '.join(self.withheld)}>"


class PredictionList(list[Prediction]):
    """A prediction for each row, in the study's order."""

    def __repr__(self) -> str:
        counts = Counter(each.label or "withheld" for each in self)
        return f"<{len(self)} predictions: {', '.join(f'{count} {name}' for name, count in counts.items())}>"

    def to_frame(self) -> DataFrame:
        """A pandas table: `subject`, `label`, `withheld`, and `probability_CLASS` where any verdict was given."""
        rows = []
        for each in self:
            probabilities = {f"probability_{name}": value for name, value in (each.probabilities or {}).items()}
            rows.append(
                {"subject": each.subject, "label": each.label, "withheld": " ".join(each.withheld)} | probabilities
            )
        return data_frame(rows)


@naming_keywords()
def predict(model: FrozenModel | AnyPath, study: Study | AnyPath) -> PredictionList:
    """Judge each spectrum alone, with every check that `optaxon predict` applies.

    Parameters
    ----------
    model : FrozenModel or path
        From `train` or `load_model`, or a model file.
    study : Study or path
        A path may name a table, a spectrum file, a recording or a station's folder. The measurements of the last
        two are worked out again from their raw frames, which a Study lacks. What the station withheld for
        the signal, voided or kept blind stays so, in an exported table too.

    Returns
    -------
    PredictionList
        A list with `to_frame()`. Each item has the row's `subject`, a `label`, and `probabilities` by class, from
        0 to 1. Both are None where the verdict is withheld: `withheld` then holds the reasons, `advice` says what
        to do, and `best_guess` is what the model would have said.

    Raises
    ------
    UserError
        If a file cannot be read. A spectrum that cannot be judged raises nothing: its verdict is withheld.

    Examples
    --------
    >>> predictions = optaxon.predict("model.json", "new.csv")
    >>> predictions[0].subject, predictions[0].label, predictions[0].withheld
    ('2000', 'control', ())
    """
    model = as_model(model)
    if not isinstance(study, Study) and file_kind(path := study_file(study)) == "recording":
        judged = _judge_recording(model, path)
    else:
        judged = _judge_table(model, as_study(study))
    return PredictionList(
        Prediction(verdict.withheld, verdict.best_guess, verdict.guess_probabilities, subject)
        for subject, verdict in judged
    )


def _judge_table(model: FrozenModel, study: Study) -> Iterator[tuple[str | None, Verdict]]:
    subjects = study.columns["subject"].tolist() if "subject" in study.columns else [None] * len(study)
    return zip(subjects, judge_study(model, study), strict=True)


def _judge_recording(model: FrozenModel, path: Path) -> Iterator[tuple[str | None, Verdict]]:
    with Recording(path) as recording:
        records = [record for record in read_records(recording) if record.in_study]
        if not records:
            raise UserError(f"{path} holds no finished measurements. Play its frames with `--device replay:{path}`.")
        for record in records:
            passage = recorded_passage(recording, record)
            yield record.subject, remeasure(model, passage.setup, passage.frames, record.stored.ending).verdict

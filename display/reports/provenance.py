"""Where a report came from: its command, data, filter, model and thresholds."""

from dataclasses import dataclass
from pathlib import Path

from ...core.arrays import IntArray
from ...core.reasons import Reason
from ...core.study import Study
from ...models.cohort.columns import counted
from ...models.frozen import FrozenModel
from ..descriptions.shares import setting_name


@dataclass(frozen=True)
class ReportRequest:
    """Its text is shown as it is, so it holds no folder and no subject's code."""

    path: Path
    overwrite: bool
    source: str
    command: str
    filter: str  # empty where all the rows were taken


def of_data(request: ReportRequest, study: Study, subjects: IntArray) -> dict[str, str]:
    """`subjects` has the person of each row."""
    people = len(set(subjects.tolist()))
    counted_again = len(set(zip(subjects.tolist(), study.column("label").tolist(), strict=True))) - people
    data = f"{counted(len(study), 'scan')} of {counted(people, 'subject')}."
    if counted_again:
        data += f" A subject with several labels counts in each class, so the classes sum to {people + counted_again}."
    return {"Data": data, "Filter": request.filter or "None."}


def of_model(model: FrozenModel | None) -> dict[str, str]:
    if model is None:
        return {"Model": "None was used."}
    return {"Model": f"{model.id}, by the {model.method} method, for {', '.join(model.classes)}."}


def of_verdicts(model: FrozenModel) -> dict[str, str]:
    if model.threshold is None:
        guess = "The best guess is the class whose probability most exceeds its share in training."
    else:
        guess = f"The best guess is {model.positive} where its probability is above {model.threshold:.1%}."
    decision = model.decider.decision
    rules = [guess]
    if Reason.MODEL_UNVALIDATED in model.shortcomings:
        rules.append("It never becomes a verdict, since the model's validation does not support one.")
    elif decision.max_error < 1:
        names = [f"a scan at {setting_name(probe)}" for probe in model.probes] if model.setting_maps else ["a scan"]
        needs = [*zip(names, decision.least_confidence, strict=True), ("a visit", decision.visit.least_confidence)]
        if (usual := decision.visit.usual_scans) > 1:
            needs.append((f"a visit of under {usual} usable scans", decision.visit.least_confidence_if_short))
        limits = (f"{f'above {least:.1%}' if least < 1 else 'never enough'} for {name}" for name, least in needs)
        rules.append(f"The confidence that makes it a verdict is {'; '.join(limits)}.")
    if model.undecided_band:
        rules.append(f"A verdict needs a lead of {model.undecided_band:g} over the next class.")
    return {**of_model(model), "Threshold": " ".join(rules)}

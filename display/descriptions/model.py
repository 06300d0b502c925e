"""What `optaxon inspect` says of a model."""

from ...models.frozen import FrozenModel
from .spectra import Description, axis_in_words


def describe_model(model: FrozenModel) -> Description:
    shown = {"format_version", "method", "classes", "positive", "takes", "origin", "probes", "reference_geometries"}
    shown |= {"prevalence", "threshold", "undecided_band", "validation", "explanation", "regions", "features"}
    subjects = model.subject_count or len(model.subject_digests)
    fields: dict[str, object] = {
        "kind": "model",
        "id": model.id,
        **model.model_dump(mode="json", include=shown),
        "subjects": subjects,
        "confounded_by": model.confounded_by,
        "ignored_columns": model.ignored_columns,
        "spectra": 0,
        "axis": model.axis.tolist(),
        "values": [],
        "integration_ms": None,
    }
    probes = [", ".join(f"{key} {value}" for key, value in probe if value is not None) for probe in model.probes]
    lines = [
        ("Model", f"{model.id}, method {model.method}"),
        ("Classes", f"{', '.join(model.classes)} (positive: {model.positive})"),
        ("Axis", axis_in_words(model.axis)),
        ("Takes", model.takes or "finished spectra only: its study stated no quantity"),
        ("Trained on", f"{subjects:,} subjects, {model.origin} data"),
        ("Probes", "; ".join(probes) or "not stated"),
        ("Reference", ", ".join(model.reference_geometries) or "not stated"),
        ("Validation", _validation_in_words(model)),
        *(("Caution", sentence) for sentence in model_cautions(model)),
        *(("" if index else "Evidence", sentence) for index, sentence in enumerate(model.explanation)),
    ]
    return Description(fields, lines)


def _validation_in_words(model: FrozenModel) -> str:
    if model.validation is None:
        return "none"
    verdict = "better than chance" if model.validation.better_than_chance else "not shown to be better than chance"
    return f"balanced accuracy {model.validation.balanced_accuracy:.1%} by subject, {verdict}"


def model_cautions(model: FrozenModel) -> list[str]:
    cautions = []
    if model.confounded_by:
        cautions.append(f"This model gives no verdicts, since {' or '.join(model.confounded_by)} could explain it.")
    return cautions + ignored_in_words(model.ignored_columns)


def ignored_in_words(columns: tuple[str, ...]) -> list[str]:
    return [f"Training was told to ignore {', '.join(columns)}, which may explain the model."] if columns else []

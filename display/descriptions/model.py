"""What `optaxon inspect` says of a model."""

from ...models.frozen import FrozenModel
from .spectra import Description, axis_in_words


def describe_model(model: FrozenModel) -> Description:
    shown = {"format_version", "method", "classes", "positive", "takes", "origin", "probes", "reference_geometries"}
    shown |= {"prevalence", "threshold", "undecided_band", "validation", "explanation", "regions", "features"}
    fields: dict[str, object] = {
        "kind": "model",
        "id": model.id,
        **model.model_dump(mode="json", include=shown),
        "subjects": len(model.subject_digests),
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
        ("Trained on", f"{len(model.subject_digests):,} subjects, {model.origin} data"),
        ("Probes", "; ".join(probes) or "not stated"),
        ("Reference", ", ".join(model.reference_geometries) or "not stated"),
        ("Validation", _validation_in_words(model)),
        *(("" if index else "Evidence", sentence) for index, sentence in enumerate(model.explanation)),
    ]
    return Description(fields, lines)


def _validation_in_words(model: FrozenModel) -> str:
    if model.validation is None:
        return "none"
    verdict = "better than chance" if model.validation.better_than_chance else "not shown to be better than chance"
    return f"balanced accuracy {model.validation.balanced_accuracy:.1%} by subject, {verdict}"

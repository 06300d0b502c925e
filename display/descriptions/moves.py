"""A model's moves to other instruments, in words and as JSON."""

from ...models.frozen import FrozenModel
from ...models.instrument_map import InstrumentMap


def map_fields(model: FrozenModel, moved: InstrumentMap) -> dict[str, object]:
    probe = model.probes[moved.setting].model_dump() if model.setting_maps else None
    return moved.model_dump(mode="json", exclude={"spectra", "setting"}) | {"probe": probe}


def move_in_words(model: FrozenModel, moved: InstrumentMap) -> str:
    setting = f" at {model.probes[moved.setting]}" if model.setting_maps else ""
    return f"from {moved.moved_from} to {moved.instrument}{setting}, by {moved.method}, on {moved.samples} samples"


def agreement_in_words(moved: InstrumentMap) -> str:
    return (
        f"scores differ by {moved.after.score_error:.2f} of the spread between subjects "
        f"(before: {moved.before.score_error:.2f})"
    )


def validation_cautions(model: FrozenModel) -> list[str]:
    if not model.instrument_maps:
        return []
    return [
        f"The model's validation is of {' and '.join(model.instruments)} alone. "
        "Test it on new subjects of each instrument that it was moved to."
    ]

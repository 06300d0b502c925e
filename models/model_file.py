"""A frozen model as one JSON file. Reading one runs no code, and notices any change to its content."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from ..core.errors import UserError
from ..core.limits import MAX_MODEL_BYTES
from ..core.python_use import AnyPath, as_path, naming_keywords
from ..core.value import describe_invalid
from ..formats.output import check_writable, whole_file
from .frozen import FORMAT_VERSION, FrozenModel
from .training_subjects import SUFFIX, TrainingSubjects

_ADVICE = "Copy it again from where it was made, or make one with `optaxon train`."


@naming_keywords()
def save_model(model: FrozenModel, path: AnyPath, overwrite: bool = False) -> None:
    """Write a model as the JSON file that the daemon and the commands load.

    The list of its training subjects goes beside it, as NAME.subjects.json. Keep that for `evaluate`, and deploy only
    the model.

    Parameters
    ----------
    model : FrozenModel
        From `train`, or a fitted estimator's `model_`.
    path : str or Path
        It may start with ~.
    overwrite : bool, default False
        Replace a file that already exists.

    Examples
    --------
    >>> model = optaxon.load_model("model.json")
    >>> optaxon.save_model(model, "copy.json")
    >>> optaxon.load_model("copy.json").id == model.id
    True
    """
    path, model = as_path(path), as_model(model)
    text = json.dumps({"id": model.id, **model.model_dump(mode="json")}, indent=1) + "\n"
    _check_size(len(text), str(path))
    check_writable(path, overwrite)
    if model.training_subjects:
        # One that is already there belongs to the model being replaced, or to none.
        with whole_file(subject_list_path(path), overwrite=True) as scratch:
            scratch.touch(0o660)
            scratch.write_text(model.training_subjects.model_copy(update={"model_id": model.id}).model_dump_json())
    with whole_file(path, overwrite) as scratch:
        scratch.write_text(text, encoding="ascii")


def subject_list_path(model_path: Path) -> Path:
    return model_path.with_name(model_path.name.removesuffix(".json") + SUFFIX)


def with_subject_list(model: FrozenModel, folder: Path) -> FrozenModel:
    """The model with its list of training subjects, if that is in the folder. It is known by the model's id."""
    for path in folder.glob(f"*{SUFFIX}"):
        with suppress(OSError, ValidationError):  # `evaluate` says that it found none
            if model.id.encode() in (text := path.read_bytes()):
                return model.model_copy(update={"training_subjects": TrainingSubjects.model_validate_json(text)})
    return model


def load_model(path: AnyPath) -> FrozenModel:
    """Read a model file. This runs no code from the file.

    Parameters
    ----------
    path : str or Path
        It may start with ~.

    Returns
    -------
    FrozenModel
        For `predict` and `evaluate`. It has an `id`, its `classes`, its `axis` in nm, and its `validation`.

    Raises
    ------
    UserError
        If the file is missing, damaged, altered, or made by a newer optaxon.

    Examples
    --------
    >>> optaxon.load_model("model.json").classes
    ('control', 'disease')
    """
    path = as_path(path, "a model or the path of one")
    try:
        if not path.is_file():
            raise UserError(f"There is no model file at {path}. Check the path, or make one with `optaxon train`.")
        _check_size(path.stat().st_size, str(path))
        return with_subject_list(parse_model(path.read_bytes(), str(path)), path.parent)
    except OSError as error:
        raise UserError(f"Cannot read the model {path}: {error.strerror}. Check its path and permissions.") from None


def as_model(model: FrozenModel | AnyPath) -> FrozenModel:
    return model if isinstance(model, FrozenModel) else load_model(model)


def parse_model(text: str | bytes, name: str) -> FrozenModel:
    _check_size(len(text), name)
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        raise UserError(f"{name} is damaged or is not a model: it is not whole JSON. {_ADVICE}") from None
    if name.endswith(SUFFIX):
        raise UserError(f"{name} is a model's list of subjects. Give the model itself, which lies beside it.")
    if not isinstance(fields, dict) or not isinstance(fields.get("format_version"), int):
        raise UserError(f"{name} is not an optaxon model: it has no format version. {_ADVICE}")
    if fields["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{name} was made by a newer optaxon: this one reads formats up to {FORMAT_VERSION}. Upgrade optaxon."
        )
    stated_id = fields.pop("id", None)
    try:
        model = FrozenModel.model_validate(fields)
    except ValidationError as error:
        raise UserError(f"{name} is damaged: {describe_invalid(error)}. {_ADVICE}") from None
    if model.id != stated_id:
        raise UserError(f"{name} is damaged or was altered: its content does not match its id. {_ADVICE}")
    return model


def _check_size(size_bytes: int, name: str) -> None:
    if size_bytes > MAX_MODEL_BYTES:
        raise UserError(f"{name} is too large for a model (over {MAX_MODEL_BYTES >> 20} MB). Check that it is one.")

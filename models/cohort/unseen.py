"""A test set must suit the model, and hold none of the subjects that it learned from."""

from ...core.errors import UserError
from ...core.study import Study
from ..frozen import FrozenModel
from .columns import counted, listed


def require_test_set(study: Study, model: FrozenModel, different_subjects: bool) -> None:
    """With `different_subjects`, the user states that codes shared with the training study are other people."""
    require_known_labels(study, model.classes)
    if not different_subjects and (known := model.trained_on(study.distinct("subject"))):
        raise UserError(
            f"The model was trained on {counted(len(known), 'subject')} of {study.name} ({listed(known)}), so a test "
            "on them would flatter it. Use a test set made by `optaxon split`, or add --different-subjects if these "
            "codes belong to other people here."
        )


def require_known_labels(study: Study, classes: tuple[str, ...]) -> None:
    if unknown := [name for name in study.distinct("label") if name not in classes]:
        raise UserError(
            f"{study.name} has labels that the model does not know: {listed(unknown)}. Its classes are "
            f"{listed(classes)}. Rename the labels, or choose some with --classes."
        )

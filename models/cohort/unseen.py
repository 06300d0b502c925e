"""A test set must suit the model, and hold none of the subjects that it learned from."""

import hashlib
from pathlib import PurePath

import numpy as np

from ...core.errors import UserError
from ...core.study import Study
from ..frozen import FrozenModel
from ..training_subjects import SUFFIX, TrainingSubjects, code_digest
from .columns import counted, listed
from .people import MADE_UP_PREFIX, plain_code, spectrum_digest


def list_subjects(study: Study) -> TrainingSubjects:
    """The list that is kept beside a model of this study."""
    codes = study.distinct("subject")
    named = [code for code in codes if not code.startswith(MADE_UP_PREFIX)]
    spectra = sorted(set(_spectrum_digests(study)) - {""})
    salt = hashlib.sha256("".join(spectra).encode()).hexdigest()[:32]  # from the data, so that a seed gives one list
    return TrainingSubjects(
        salt=salt,
        code_digests=tuple(sorted({code_digest(salt, plain_code(code)) for code in named})),
        spectrum_digests=tuple(spectra),
        all_have_codes=len(named) == len(codes),
    )


def require_test_set(study: Study, model: FrozenModel, different_subjects: bool) -> list[str]:
    """Returns a caution where it cannot be told. With `different_subjects`, shared codes are other people's."""
    require_known_labels(study, model.classes)
    if not different_subjects and (known := _known_codes(study, model)):
        raise UserError(
            f"The model was trained on {counted(len(known), 'subject')} of {study.name} ({listed(known)}), so a test "
            "on them would flatter it. Use a test set made by `optaxon split`, or add --different-subjects if these "
            "codes belong to other people here."
        )
    subjects = model.training_subjects
    if subjects and (copied := np.isin(_spectrum_digests(study), subjects.spectrum_digests)).any():
        copies = (
            f"The model was trained on the very spectra of {counted(int(copied.sum()), 'row')} of "
            f"{PurePath(study.name).name}, which flatters it."  # it may go into a report, which shows no folder
        )
        if different_subjects:
            return [copies]
        raise UserError(f"{copies} Take out {listed(study.take(copied).distinct('subject'))}, or use `optaxon split`.")
    unknown = "Cannot tell whether the model was trained on any of these subjects, which would flatter it: "
    if different_subjects:
        return []
    if not subjects and not model.subject_digests:
        return [f"{unknown}its list of subjects was not found. Keep the {SUFFIX} file that `train` wrote beside it."]
    uncoded = any(code.startswith(MADE_UP_PREFIX) for code in study.distinct("subject"))
    if uncoded or (subjects and not subjects.all_have_codes):
        return [f"{unknown}some rows, here or in training, have no subject code."]
    return []


def require_known_labels(study: Study, classes: tuple[str, ...]) -> None:
    if unknown := [name for name in study.distinct("label") if name not in classes]:
        raise UserError(
            f"{study.name} has labels that the model does not know: {listed(unknown)}. Its classes are "
            f"{listed(classes)}. Rename the labels, or choose some with --classes."
        )


def _known_codes(study: Study, model: FrozenModel) -> list[str]:
    subjects = model.training_subjects
    salt, known = (subjects.salt, subjects.code_digests) if subjects else (model.subject_salt, model.subject_digests)
    digests = set(known)
    return [
        code
        for code in study.distinct("subject")
        if any(code_digest(salt, spelling) in digests for spelling in (code, plain_code(code)))
    ]


def _spectrum_digests(study: Study) -> list[str]:
    """In single precision, which is what a table keeps of a recording. A blank row has none."""
    with np.errstate(over="ignore"):
        rows = study.spectra.astype(np.float32)
    return [spectrum_digest(np.nan_to_num(row)) if np.isfinite(row).any() else "" for row in rows]

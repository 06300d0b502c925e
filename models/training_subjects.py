"""Who a model learned from. Short codes can be guessed from their digests, so this stays out of the model's file."""

import hashlib
from typing import Literal

from ..core.value import Value

SUFFIX = ".subjects.json"


class TrainingSubjects(Value):
    format_version: Literal[1] = 1
    model_id: str = ""  # set as the list is saved
    salt: str
    code_digests: tuple[str, ...]
    spectrum_digests: tuple[str, ...]  # these recognise a copied row under any code
    all_have_codes: bool


def code_digest(salt: str, code: str) -> str:
    return hashlib.sha256(f"{salt}:{code}".encode()).hexdigest()[:16]

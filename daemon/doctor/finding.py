"""What a check has to say."""

from dataclasses import dataclass
from functools import partial
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "skipped", "warning", "failed"]
    message: str  # of a warning or a failure: the cause, then the fix


ok = partial(Finding, "ok")
skipped = partial(Finding, "skipped")
warning = partial(Finding, "warning")
failed = partial(Finding, "failed")

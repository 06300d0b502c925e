"""What a check has to say."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "skipped", "warning", "failed"]
    message: str  # of a warning or a failure: the cause, then the fix


def ok(message: str) -> Finding:
    return Finding("ok", message)


def skipped(message: str) -> Finding:
    return Finding("skipped", message)


def warning(message: str) -> Finding:
    return Finding("warning", message)


def failed(message: str) -> Finding:
    return Finding("failed", message)

"""Small state files with a format version and a checksum, so that a damaged one is never believed."""

import hashlib
import json
import time
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from ..core.errors import UserError
from ..core.value import Value
from .output import sync, whole_file


class Sealed(Value):
    """The content of a state file. Each kind has a format version of its own."""

    format_version: ClassVar[int] = 1

    @classmethod
    def migrated(cls, content: dict[str, Any], from_version: int) -> dict[str, Any]:
        """What an earlier version stored, as this one does."""
        return content


Content = TypeVar("Content", bound=Sealed)


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def write_sealed(path: Path, value: Sealed) -> None:
    content = value.model_dump(mode="json")
    sealed = {"format_version": value.format_version, "sha256": _digest(content), "content": content}
    with whole_file(path, overwrite=True) as scratch:
        scratch.write_text(json.dumps(sealed))


def read_sealed(path: Path, kind: type[Content]) -> Content:
    try:
        sealed = json.loads(path.read_bytes())
        if sealed["format_version"] > kind.format_version:
            raise UserError(f"{path} was written by a newer optaxon.")
        if sealed["sha256"] != _digest(sealed["content"]):
            raise ValueError
        return kind.model_validate(kind.migrated(sealed["content"], sealed["format_version"]))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UserError(f"{path} is damaged.") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}).") from None


def set_aside(path: Path) -> Path:
    """Rename a damaged file, with any side files that SQLite keeps, so that nothing in it is lost."""
    kept = path.with_stem(f"{path.stem}.damaged-{time.time_ns()}")
    for ending in ("-wal", "-shm", ""):
        if (part := Path(f"{path}{ending}")).exists():
            part.rename(f"{kept}{ending}")
    sync(path.parent)
    return kept

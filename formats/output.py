"""Writing a file whole or not at all, and never over one that exists unless asked."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import UserError


def check_writable(path: Path, overwrite: bool) -> None:
    """Refuse early, before long work whose result would have nowhere to go."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise UserError(f"{path} already exists. Choose another name, or add --force to replace it.")
    if not path.parent.is_dir():
        raise UserError(f"The folder {path.parent} does not exist. Create it, or choose another.")


@contextmanager
def whole_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch path to write to. It takes the name `path` only once it is safe on disk."""
    check_writable(path, overwrite)
    scratch = path.with_name(f".{secrets.token_hex(4)}{path.suffix}")
    try:
        yield scratch
        sync(scratch)
        check_writable(path, overwrite)
        scratch.replace(path)
        sync(path.parent)
    except BrokenPipeError:  # whoever read our output has gone, which is no fault of this file
        raise
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Free some space, or choose another place.") from None
    finally:
        if scratch.exists():
            scratch.unlink()


def sync(path: Path) -> None:
    """Make a file's content, or a folder's list of names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

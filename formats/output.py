"""Changing files so that a power cut cannot undo it. A file is written whole or not at all."""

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


def make_folder(path: Path, mode: int = 0o770) -> None:
    """With any that are missing above it. A synced file is still lost if its folder's own name is not on disk."""
    missing = [folder for folder in (path, *path.parents) if not folder.is_dir()]
    path.mkdir(mode, parents=True, exist_ok=True)
    for folder in missing:
        sync(folder.parent)


def write_private(path: Path, text: str, mode: int = 0o600) -> None:
    """A new file that others can never read, even for a moment. It has this mode whatever the umask."""
    with whole_file(path, overwrite=False) as scratch:
        scratch.touch(mode, exist_ok=False)
        scratch.chmod(mode)
        scratch.write_text(text, encoding="utf-8")


def remove(path: Path) -> None:
    path.unlink()
    sync(path.parent)


def sync(path: Path) -> None:
    """Make a file's content, or a folder's list of names, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""The pages' tokens, and the private files that keep them."""

import os
import re
import secrets
from pathlib import Path

from ...core.errors import UserError
from ...formats.output import make_folder, write_private

_TOKEN = re.compile(rb"[\w\-]{20,200}")


def new_token() -> str:
    return secrets.token_urlsafe(24)


def token_from_file(path: Path) -> str:
    """The file is made if it is not there."""
    if not path.exists():
        make_folder(path.parent, 0o700)
        write_private(path, new_token() + "\n")
    with path.open("rb") as existing:
        token, mode = existing.read(1000).strip(), os.fstat(existing.fileno()).st_mode
    if mode & 0o007:
        raise UserError(f"Every user can open the token in {path}. Delete the file, and a private one will be made.")
    if not _TOKEN.fullmatch(token):
        raise UserError(f"{path} does not hold a token of 20 to 200 letters and digits. Delete it to get a new one.")
    return token.decode()

"""Reading a small TOML file that a person wrote."""

import tomllib
from pathlib import Path
from typing import Any

from ..core.errors import UserError
from ..core.limits import MAX_CONFIG_BYTES
from .source import as_text


def read_toml(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(MAX_CONFIG_BYTES + 1)
    text = None if len(data) > MAX_CONFIG_BYTES else as_text(data)
    if text is None:
        raise UserError(f"{path} is too large, or not text. Name a TOML file.")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}. Mend that line; text needs quotes round it.") from None

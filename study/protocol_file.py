"""The TOML file that lists what a visit or a survey measures."""

from pathlib import Path

from pydantic import ValidationError

from ..core.errors import UserError
from ..core.protocol import VisitProtocol
from ..core.value import describe_invalid
from ..formats.toml_file import read_toml


def read_protocol(path: Path) -> VisitProtocol:
    """A protocol that gives no name takes the file's."""
    try:
        return VisitProtocol.model_validate({"name": path.stem} | read_toml(path))
    except ValidationError as error:
        raise UserError(
            f"The protocol {path} is wrong ({describe_invalid(error)}). It needs separations_mm = [20, 25] and "
            "fibers_um = [1000], and may have name, sites, placements and a [goal] table."
        ) from None

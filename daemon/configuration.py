"""The daemon's settings: a TOML file, with the environment over it and flags over both."""

import socket
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, InitSettingsSource, SettingsConfigDict, SettingsError

from ..core.errors import UserError
from ..core.measurement import Code
from ..core.rules import Rules
from ..core.settings import Geometry, Probe, Settings
from ..core.value import Value, describe_invalid
from ..formats.toml_file import read_toml


class CalibrationOptions(Value):
    reference_geometry: Geometry = "standoff"
    automatic_darks: bool = True  # where the instrument has a shutter or a lamp line
    background_max_age_s: float = Field(600.0, gt=0)


class RecordingOptions(Value):
    continuous: bool = False
    continuous_max_mb: float = Field(2000.0, ge=1)
    queue_mb: float = Field(64.0, ge=1)  # frames that may wait for the disk
    least_free_mb: float = Field(200.0, ge=0)  # below this, continuous recording leaves the rest to measurements


class NetworkOptions(Value):
    listen: str | None = None  # an address of this machine. None keeps TCP shut
    publish_port: int = Field(5570, ge=1, le=65535)
    control_port: int = Field(5571, ge=1, le=65535)


class Configuration(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OPTAXON_", env_nested_delimiter="__", extra="forbid", frozen=True, allow_inf_nan=False
    )

    name: Code = Field(default_factory=socket.gethostname)
    station: Path | None = None
    device: str | None = None
    model: Path | None = None
    verdict_valid_s: float = Field(120.0, gt=0, le=3600)  # how long a measurement's verdict may be shown
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    instrument: Settings = Settings()
    probe: Probe = Probe()
    quality: Rules = Rules()
    calibration: CalibrationOptions = CalibrationOptions()
    recording: RecordingOptions = RecordingOptions()
    network: NetworkOptions = NetworkOptions()


def load_configuration(path: Path | None, flags: dict[str, Any]) -> Configuration:
    """`flags` is shaped like the file, and holds only what was given."""
    from_file = _read(path) if path else {}

    class Layered(Configuration):
        @classmethod
        def settings_customise_sources(cls, settings_cls: type[BaseSettings], *_: Any, **sources: Any) -> Any:
            """An earlier source beats a later one."""
            return sources["init_settings"], sources["env_settings"], InitSettingsSource(settings_cls, from_file)

    try:
        return Layered(**flags)
    except (ValidationError, SettingsError) as error:
        cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
        places = f"{path}, the flags" if path else "the flags"
        raise UserError(f"The configuration is wrong ({cause}). Check {places} and any OPTAXON_ variables.") from None


def _read(path: Path) -> dict[str, Any]:
    table = read_toml(path)
    for name in ("station", "model"):
        if isinstance(table.get(name), str):  # relative to the file, since a service starts in any folder
            table[name] = path.parent / Path(table[name]).expanduser()
    return table

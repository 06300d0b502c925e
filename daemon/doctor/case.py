"""The station under examination: its folder, its configuration, and what its daemon says."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import UserError
from ...drivers.registry import create_driver
from ...formats.sealed import read_sealed
from ...systemd.files import FILES
from ..client import Client
from ..configuration import Configuration, load_configuration
from ..folder import SYSTEM_STATION, Folder
from ..messages import Status
from ..store.choices import StoredChoices


@dataclass(frozen=True)
class Case:
    folder: Folder
    config_path: Path | None
    configuration: Configuration  # the defaults, if the real one is wrong
    config_fault: str | None
    reach: str  # as `Folder.probe` gives it
    status: Status | None
    status_fault: str | None  # why a running daemon gave none
    flagged: frozenset[str]  # as for the daemon

    @property
    def system(self) -> bool:
        return self.folder.path == SYSTEM_STATION

    @property
    def restart(self) -> str:
        return "run `sudo systemctl restart optaxon`" if self.system else "restart the daemon"

    def memory(self) -> StoredChoices | None:
        """None where it is absent or damaged, as for the daemon."""
        try:
            return read_sealed(self.folder.memory, StoredChoices)
        except UserError:
            return None

    @property
    def device(self) -> str | None:
        """The one configured, or else the one that this station last ran with."""
        if self.configuration.device:
            return self.configuration.device
        return memory.device if (memory := self.memory()) else None


def open_case(config_path: Path | None, flags: dict[str, Any]) -> Case:
    if config_path is None and _means_the_service(flags.get("station")):
        config_path = FILES["config"].path
    if config_path and config_path.absolute() == FILES["config"].path:
        flags = {"station": SYSTEM_STATION} | flags
    config_fault = status = status_fault = None
    try:
        configuration = load_configuration(config_path, flags)
        if configuration.device:
            create_driver(configuration.device)
    except (UserError, OSError) as error:
        configuration, config_fault = Configuration.model_construct(**flags), explained(error)
    folder = Folder.own(configuration.station) if config_path else Folder.find(configuration.station)
    reach = folder.probe()
    if reach == "running":
        try:
            with Client(folder.path) as client:
                status = client.status()
        except UserError as error:
            status_fault = str(error)
    flagged = frozenset({"model_id"} if "model" in flags else ())
    return Case(folder, config_path, configuration, config_fault, reach, status, status_fault, flagged)


def explained(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    return f"{error.filename or 'The station'}: {error.strerror}. Check the path and its permissions."


def _means_the_service(station: Path | None) -> bool:
    """As clients choose, except that the service counts from its installation, before it has made its folder."""
    own = Folder.own(station)
    if station:
        return own.path == SYSTEM_STATION
    installed = os.path.exists(FILES["daemon"].path) or SYSTEM_STATION.is_dir()  # noqa: PTH110
    return installed and own.probe() != "running"

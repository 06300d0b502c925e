"""CURVE keys: the station's own, those that it has enrolled, and the ticket that a client carries away."""

import re
import struct
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import zmq
from pydantic import AfterValidator, Field
from zmq.utils import z85

from ..core.errors import UserError
from ..core.limits import MAX_REQUEST_BYTES
from ..core.value import Value
from ..formats.output import make_folder, remove, write_private


def _decodable(key: str) -> str:
    try:
        z85.decode(key)
    except (KeyError, struct.error):
        raise ValueError("is not a key") from None
    return key


Role = Literal["display", "control"]
Key = Annotated[str, Field(min_length=40, max_length=40, repr=False), AfterValidator(_decodable)]
KeyFile = TypeVar("KeyFile", bound=Value)


class KeyPair(Value):
    format_version: Literal[1] = 1
    public_key: Key
    secret_key: Key

    @classmethod
    def create(cls) -> "KeyPair":
        public_key, secret_key = zmq.curve_keypair()
        return cls(public_key=public_key.decode(), secret_key=secret_key.decode())


class Enrolment(Value):
    format_version: Literal[1] = 1
    name: str
    role: Role
    public_key: Key


class Ticket(KeyPair):
    """All that a client on another machine needs. It is a secret."""

    role: Role
    host: str = Field(pattern=r"^[A-Za-z0-9.\-]+$|^\[[0-9A-Fa-f:]+\]$")
    publish_port: int = Field(ge=1, le=65535)
    control_port: int = Field(ge=1, le=65535)
    station_key: Key


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.\-]{0,63}", name, re.ASCII):
        raise UserError(f"'{name}' cannot name a key. Use letters, digits, dots, dashes and underscores.")
    return name


def write_key_file(path: Path, value: Value, mode: int = 0o600) -> None:
    """A secret is never readable by others, even for a moment. Nothing is overwritten."""
    make_folder(path.parent)
    if path.exists():
        raise UserError(f"{path} already exists. Choose another name, or remove it first.")
    write_private(path, value.model_dump_json(indent=1) + "\n", mode)


def read_key_file(path: Path, kind: type[KeyFile]) -> KeyFile:
    with path.open("rb") as file:
        try:
            return kind.model_validate_json(file.read(MAX_REQUEST_BYTES))
        except ValueError:
            raise UserError(
                f"{path} is damaged, or is not that kind of key file. Make it anew with `optaxon keys`."
            ) from None


def tickets_folder() -> Path:
    from platformdirs import user_config_path

    return user_config_path("optaxon") / "tickets"


def find_ticket(name_or_path: str) -> Ticket:
    for path in (tickets_folder() / f"{name_or_path}.ticket", Path(name_or_path)):
        if path.is_file():
            if path.stat().st_mode & 0o007:
                raise UserError(
                    f"Anyone can read the secret in {path}. Run `chmod 600` on it, or `optaxon keys install`."
                )
            return read_key_file(path, Ticket)
    raise UserError(
        f"There is no ticket '{name_or_path}'. "
        "Run `optaxon keys enrol` on the station, then `optaxon keys install` here."
    )


class Address(Value):
    """Where the station listens, and its public key. The daemon writes this, so enrolling needs no secret."""

    format_version: Literal[1] = 1
    station_key: Key
    host: str
    publish_port: int
    control_port: int


class KeyRing:
    """A station's `keys` folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.address_path = path / "address.json"
        self._enrolled = path / "enrolled"

    def own_pair(self) -> KeyPair:
        path = self.path / "station.key"
        if not path.exists():
            write_key_file(path, KeyPair.create())
        make_folder(self._enrolled)  # under the daemon's umask, so that all of its group may enrol
        return read_key_file(path, KeyPair)

    def enrolments(self) -> list[Enrolment]:
        """A file that cannot be read admits nobody. Nor does the scratch file of an enrolment that was cut short."""
        found = []
        for path in sorted(self._enrolled.glob("[!.]*.json")):
            with suppress(UserError, OSError):
                found.append(read_key_file(path, Enrolment))
        return found

    def enrol(self, name: str, role: Role, host: str | None, ticket_path: Path) -> Ticket:
        if not self.address_path.exists():
            raise UserError(
                "This station does not listen on the network. Start its daemon with --listen ADDRESS first."
            )
        path = self._enrolled / f"{check_name(name)}.json"
        if path.exists():
            raise UserError(f"'{name}' is already enrolled. Choose another name, or revoke that one first.")
        address, pair = read_key_file(self.address_path, Address), KeyPair.create()
        try:
            ticket = Ticket(**address.model_dump() | pair.model_dump() | {"role": role, "host": host or address.host})
        except ValueError:
            raise UserError(
                f"'{host}' is not a host name or address. Give the one by which this machine is reached."
            ) from None
        write_key_file(ticket_path, ticket)
        write_key_file(path, Enrolment(name=name, role=role, public_key=pair.public_key), 0o640)
        return ticket

    def revoke(self, name: str) -> None:
        try:
            remove(self._enrolled / f"{check_name(name)}.json")
        except FileNotFoundError:
            raise UserError(f"'{name}' is not enrolled. See `optaxon keys list`.") from None

"""What other machines depend on: the address, the station's keys, and this user's tickets to other stations."""

import shlex
import socket
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import UserError
from ..keys import Enrolment, KeyPair, KeyRing, find_ticket, read_key_file, tickets_folder
from .access import Account, daemon_account
from .facts import StationFacts
from .finding import Finding, failed, ok, warning


def keys(facts: StationFacts) -> Iterator[Finding]:
    ring, account, listen = KeyRing(facts.folder.keys), daemon_account(facts), facts.configuration.network.listen
    faults = [
        *_own_key(ring.path / "station.key", account),
        *(fault for path in sorted(ring.path.glob("enrolled/*.json")) for fault in _enrolment(path, account)),
        *_tickets(),
    ]
    if listen and facts.reachability == "stopped":
        faults += _address(facts, listen)
    enrolled = len(ring.enrolments())
    if faults:
        yield from faults
    elif listen and not enrolled:
        yield warning("The station listens, but admits nobody. Run `optaxon keys enrol NAME`, or remove `listen`.")
    else:
        yield ok(f"{enrolled} key(s) are enrolled.")


def _own_key(path: Path, account: Account | None) -> Iterator[Finding]:
    if not path.exists():
        return
    quoted = shlex.quote(str(path))
    if path.stat().st_mode & 0o077:
        yield failed(f"Others can open the station's secret key. Run `sudo chmod 600 {quoted}`.")
    if account and not account.can_read(path):
        yield failed(f"The daemon cannot read its secret key. Run `sudo chown {account.name} {quoted}`.")
    try:
        read_key_file(path, KeyPair)
    except PermissionError:  # as it should be, for an operator
        pass
    except UserError:
        yield failed(f"{path} is damaged. Remove it, restart the daemon, and revoke and enrol every machine again.")


def _enrolment(path: Path, account: Account | None) -> Iterator[Finding]:
    try:
        read_key_file(path, Enrolment)
        sound = account is None or account.can_read(path)
    except (UserError, PermissionError):
        sound = False
    if not sound:
        yield failed(f"{path} is damaged or unreadable. Run `optaxon keys revoke {path.stem}`, and enrol it again.")


def _tickets() -> Iterator[Finding]:
    for path in sorted(tickets_folder().glob("*.ticket")):
        try:
            find_ticket(path.stem)
        except UserError as error:
            yield failed(str(error))


def _address(facts: StationFacts, listen: str) -> Iterator[Finding]:
    """ZeroMQ also takes `*` and the name of an interface."""
    options = facts.configuration.network
    anywhere = listen == "*" or listen in dict(socket.if_nameindex()).values()
    for port in (options.publish_port, options.control_port):
        with socket.socket(socket.AF_INET6 if ":" in listen else socket.AF_INET) as trial:
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
            try:
                host = "" if anywhere else listen.strip("[]")
                socket.inet_pton(trial.family, host or "0.0.0.0")  # a name would be looked up, which ZeroMQ does not do
                trial.bind((host, port))
            except OSError as error:
                cause = error.strerror or "it is no IP address"
                yield failed(f"Cannot listen on {listen}:{port} ({cause}). Give an address here, and a free port.")
                return

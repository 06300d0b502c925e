"""Every check, in the order in which faults are best mended."""

from collections.abc import Callable, Iterator

from ...core.errors import UserError
from ...systemd.files import FILES, USER, hidden_from_service
from . import access, hardware, remote, stored
from .access import Account
from .facts import StationFacts, explained
from .finding import Finding, failed, ok, skipped, warning

Check = Callable[[StationFacts], Iterator[Finding]]
_NEED_ACCESS = ("daemon", "instrument", "model", "calibration", "daily_check", "recording", "keys")


def examine(facts: StationFacts) -> Iterator[tuple[str, Finding]]:
    """Each finding with the name of its check."""
    checks: dict[str, Check] = {
        "configuration": _configuration,
        "service": _service,
        "permissions": access.permissions,
        "daemon": _daemon,
        "libusb": hardware.libusb,
        "instrument": hardware.instrument,
        "model": stored.model,
        "calibration": stored.calibration,
        "daily_check": stored.daily_check,
        "recording": stored.recording,
        "disk": stored.disk,
        "keys": remote.keys,
        "display": access.page_tokens,
    }
    for name, check in checks.items():
        if facts.reachability == "forbidden" and name in _NEED_ACCESS:
            yield name, skipped("It needs access to the station.")
        elif facts.config_fault and not facts.status and name in ("instrument", "model"):
            yield name, skipped("It needs a valid configuration.")
        else:
            try:
                for finding in check(facts):
                    yield name, finding
            except (UserError, OSError) as error:  # one check's trouble is a finding, and does not stop the rest
                yield name, failed(explained(error))


def _configuration(facts: StationFacts) -> Iterator[Finding]:
    if facts.config_fault:
        yield failed(facts.config_fault)
        return
    if facts.is_system and not facts.configuration.device:
        yield failed(f"{facts.config_path} names no device. Set `device` there (see `optaxon devices`).")
        return
    if facts.is_system:
        yield from _readable_by_service(facts)
    yield ok(f"{facts.config_path} is valid." if facts.config_path else "No file is named. Add --config to check one.")


def _readable_by_service(facts: StationFacts) -> Iterator[Finding]:
    account = Account.named(USER)
    for path in filter(None, (facts.config_path, facts.configuration.model)):
        if hidden_from_service(path.resolve()):
            yield failed(f"The service sees no home or temporary folder. Move {path} to {FILES['config'].path.parent}.")
        elif account and path.exists() and not account.can_read(path):
            yield failed(f"The user {USER} cannot read {path}. Run `sudo chmod a+rX` on it and on its folder.")


def _service(facts: StationFacts) -> Iterator[Finding]:
    if not facts.is_system:
        yield skipped("This is not the system's station.")
        return
    findings = []
    for file in (FILES["daemon"], FILES["udev"]):
        if not file.path.exists():
            findings.append(failed(f"{file.path} is missing. Run `sudo optaxon service install`."))
        elif file.path.read_bytes() != file.text().encode():
            findings.append(
                warning(
                    f"{file.path} was edited, or is from another installation of optaxon. "
                    "Run `sudo optaxon service install --force`, and keep your changes in a drop-in."
                )
            )
    if Account.named(USER) is None:
        findings.append(failed(f"The user {USER} does not exist. Run `sudo systemd-sysusers`."))
    yield from findings or [ok("Its unit, user and udev rule are in place.")]


def _daemon(facts: StationFacts) -> Iterator[Finding]:
    if status := facts.status:
        yield ok(f"Up for {status.uptime_s:.0f} s: {status.frames} frames, {status.dropped} dropped.")
        yield from map(failed, status.problems)
    elif facts.status_fault:
        yield failed(f"{facts.status_fault} To mend it, {facts.how_to_restart}.")
    elif facts.is_system:
        yield warning("It is not running. Run `sudo systemctl start optaxon`; `journalctl -u optaxon` has its log.")
    else:
        yield warning("It is not running. Start it with `optaxon run`.")

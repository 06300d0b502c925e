"""Every check, in the order in which faults are best mended."""

from collections.abc import Callable, Iterator

from ...core.errors import UserError
from ...systemd.files import FILES, USER, hidden_from_service
from . import access, hardware, remote, stored
from .access import Account
from .case import Case, explained
from .finding import Finding, failed, ok, skipped, warning

Check = Callable[[Case], Iterator[Finding]]


def examine(case: Case) -> Iterator[tuple[str, Finding]]:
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
        "recording": stored.recording,
        "disk": stored.disk,
        "keys": remote.keys,
    }
    for name, check in checks.items():
        if case.reach == "forbidden" and name in ("daemon", "instrument", "model", "calibration", "recording", "keys"):
            yield name, skipped("It needs access to the station.")
        elif case.config_fault and not case.status and name in ("instrument", "model"):
            yield name, skipped("It needs a valid configuration.")
        else:
            yield from ((name, finding) for finding in _guarded(check, case))


def _guarded(check: Check, case: Case) -> Iterator[Finding]:
    """One check's trouble is a finding, and does not stop the rest."""
    try:
        yield from check(case)
    except (UserError, OSError) as error:
        yield failed(explained(error))


def _configuration(case: Case) -> Iterator[Finding]:
    if case.config_fault:
        yield failed(case.config_fault)
        return
    if case.system and not case.configuration.device:
        yield failed(f"{case.config_path} names no device. Set `device` there (see `optaxon devices`).")
        return
    if case.system:
        yield from _readable_by_service(case)
    yield ok(f"{case.config_path} is valid." if case.config_path else "No file is named. Add --config to check one.")


def _readable_by_service(case: Case) -> Iterator[Finding]:
    account = Account.named(USER)
    for path in filter(None, (case.config_path, case.configuration.model)):
        if hidden_from_service(path.resolve()):
            yield failed(f"The service sees no home or temporary folder. Move {path} to {FILES['config'].path.parent}.")
        elif account and path.exists() and not account.can_read(path):
            yield failed(f"The user {USER} cannot read {path}. Run `sudo chmod a+rX` on it and on its folder.")


def _service(case: Case) -> Iterator[Finding]:
    if not case.system:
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


def _daemon(case: Case) -> Iterator[Finding]:
    if status := case.status:
        yield ok(f"Up for {status.uptime_s:.0f} s: {status.frames} frames, {status.dropped} dropped.")
        yield from map(failed, status.problems)
    elif case.status_fault:
        yield failed(f"{case.status_fault} To mend it, {case.restart}.")
    elif case.system:
        yield warning("It is not running. Run `sudo systemctl start optaxon`; `journalctl -u optaxon` has its log.")
    else:
        yield warning("It is not running. Start it with `optaxon run`.")

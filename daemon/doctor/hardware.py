"""The instrument and the library that reaches it. A daemon that runs is asked instead, and no port is opened."""

import os
from collections.abc import Iterator
from contextlib import closing

import usb.backend.libusb1

from ...drivers.ocean_usb.driver import OceanUsbSpectrometer
from ...drivers.registry import create_driver
from ...drivers.serial_port.paths import find_port
from .access import daemon_account, group_of
from .facts import StationFacts
from .finding import Finding, failed, ok, skipped, warning


def libusb(facts: StationFacts) -> Iterator[Finding]:
    device = facts.device
    if device and not device.startswith("usb:"):
        yield skipped("This device does not need it.")
    elif _has_libusb():
        yield ok("It loads.")
    else:
        level = failed if device else warning
        yield level("It does not load, and USB spectrometers need it. Run `sudo apt install libusb-1.0-0`.")


def instrument(facts: StationFacts) -> Iterator[Finding]:
    scheme, _, rest = (facts.device or "").partition(":")
    address = rest.partition("?")[0]
    if status := facts.status:
        if status.state == "streaming" and status.instrument:
            yield ok(f"{status.instrument.name} is streaming, with {status.instrument.pixels} pixels.")
        else:
            level = warning if status.state in ("starting", "ended") else failed
            yield level(f"Its state is {status.state}. {status.detail}")
    elif facts.reachability == "running":
        yield skipped("The daemon may be holding it.")
    elif facts.device is None:
        yield warning("No device is named. Find its URI with `optaxon devices`, and add --device or --config.")
    elif scheme == "usb":
        yield from _on_usb(facts.device, address)
    elif scheme == "serial":
        yield _on_port(facts, address)
    elif scheme in ("sim", "replay"):
        with closing(create_driver(facts.device)) as driver:
            yield ok(f"{driver.open().name} opens. It is no real instrument.")
    else:
        yield skipped("Another package's driver is opened only by the daemon.")


def _has_libusb() -> bool:
    return usb.backend.libusb1.get_backend() is not None


def _on_usb(device: str, serial: str) -> Iterator[Finding]:
    """The listing of `optaxon devices`, which leaves a unit in use alone."""
    if not _has_libusb() or "backend=cseabreeze" in device:
        yield skipped("Start the daemon, and run this again." if _has_libusb() else "It needs libusb.")
        return
    listings = OceanUsbSpectrometer.discover()
    free = [listing for listing in listings if not listing.problem]
    problems = [listing.problem for listing in listings if listing.problem]
    if wanted := [listing for listing in free if not serial or listing.uri == f"usb:{serial}"]:
        yield ok(f"{wanted[0].description}, answers as {wanted[0].uri}.")
    elif problems:
        yield from map(failed, problems)
    elif free:
        yield failed(f"{serial} is not on USB. Plug it in, or use {' or '.join(listing.uri for listing in free)}.")
    else:
        yield failed("No Ocean spectrometer is on USB. Plug it in, and check its cable and power.")


def _on_port(facts: StationFacts, address: str) -> Finding:
    port, account = find_port(address), daemon_account(facts)
    if not port.is_char_device():
        return failed(f"{port} is not a serial port. See `optaxon devices`.")
    if account and not account.may(port, os.R_OK | os.W_OK):
        then = facts.how_to_restart if facts.is_system else "log in again"
        return failed(
            f"The user {account.name} may not open {port}. "
            f"Run `sudo usermod -aG {group_of(port)} {account.name}`, and {then}."
        )
    return ok(f"{port} is there. It was not opened, since that restarts a board.")

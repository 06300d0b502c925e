"""`optaxon service`: the files that make a machine an unattended station."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import UserError
from ...systemd.files import FILES, Name, install_files
from ..options import AsJson, print_json

service = typer.Typer(
    help="Set up the system service: units, users, udev rule and configuration.\n\n"
    "Example: sudo optaxon service install",
    no_args_is_help=True,
)

_NEXT_STEPS = (
    "sudo systemd-sysusers",
    "sudo udevadm control --reload",
    "sudo udevadm trigger --subsystem-match=usb --subsystem-match=tty",
    "sudo systemctl daemon-reload",
    "sudo systemctl enable optaxon optaxon-display",
    "sudo systemctl restart optaxon optaxon-display",
    'sudo usermod -aG optaxon "$USER"',
)


@service.command()
def install(
    device: Annotated[str | None, typer.Option(metavar="URI", help="For a new configuration. Default: usb:")] = None,
    root: Annotated[Path, typer.Option(metavar="DIR", help="Write under this folder, to look first.")] = Path("/"),
    force: Annotated[bool, typer.Option("--force", help="Replace units and rules that differ.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write the service's files under /etc, and say what to run next.

    It starts nothing, and never replaces a configuration.

    Example: sudo optaxon service install --device usb:
    """
    if root == Path("/") and os.geteuid():
        raise UserError("Only root may write under /etc. Run this with sudo, or look at the files with --root DIR.")
    if device:
        from ...drivers.registry import create_driver

        create_driver(device)  # refuses a wrong URI
    outcomes = install_files(root, device, force)
    if as_json:
        print_json({"files": {str(path): outcome for path, outcome in outcomes.items()}, "next_steps": _NEXT_STEPS})
        return
    for path, outcome in outcomes.items():
        print(f"{outcome:<10} {path}")
    print(f"\nLook over {FILES['config'].path}, then run:\n")
    print("\n".join(f"    {step}" for step in _NEXT_STEPS))
    print("\nLog in again, so that the group counts, and check the station with `optaxon doctor`.")


@service.command()
def show(name: Annotated[Name, typer.Argument(help="Which file.")]) -> None:
    """Print one of the service's files.

    Example: optaxon service show config > optaxon.toml
    """
    print(FILES[name].text(), end="")

"""`optaxon keys`: let another machine watch or control this station."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import AsJson, StationFolder, print_json
from ..recorded import station_folder

keys = typer.Typer(
    help="Make and enrol the CURVE keys by which other machines reach a station.\n\nExample: optaxon keys enrol bed-3",
    no_args_is_help=True,
)


@keys.command()
def enrol(
    name: Annotated[str, typer.Argument(help="What to call the other machine.")],
    control: Annotated[bool, typer.Option("--control", help="Let it give commands, not just watch.")] = False,
    host: Annotated[str | None, typer.Option(help="How that machine reaches this one.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: NAME.ticket.")] = None,
    station: StationFolder = None,
) -> None:
    """On the station: enrol a new key, and write the ticket to carry to the other machine.

    Example: optaxon keys enrol bed-3
    """
    from ...daemon.keys import KeyRing, check_name

    out = out or Path(f"{check_name(name)}.ticket")
    ticket = KeyRing(station_folder(station).keys).enrol(name, "control" if control else "display", host, out)
    print(f"Enrolled {name} with a {ticket.role} key, for {ticket.host}.")
    print(f"Move {out} to that machine (it is a secret), and run there: optaxon keys install {out.name}")


@keys.command()
def install(
    ticket: Annotated[Path, typer.Argument(help="Written by `optaxon keys enrol`.")],
    name: Annotated[str | None, typer.Option(help="For --connect. Default: the file's name.")] = None,
) -> None:
    """On the other machine: keep a ticket where --connect finds it, and only you can read it.

    Example: optaxon keys install bed-3.ticket
    """
    from ...daemon.keys import Ticket, check_name, read_key_file, tickets_folder, write_key_file

    name = check_name(name or ticket.stem)
    write_key_file(tickets_folder() / f"{name}.ticket", read_key_file(ticket, Ticket))
    print(f"Installed. Delete {ticket}, and run: optaxon display --connect {name}")


@keys.command("list")
def list_keys(station: StationFolder = None, as_json: AsJson = False) -> None:
    """List the keys that this station admits.

    Example: optaxon keys list
    """
    from ...daemon.keys import KeyRing

    enrolments = KeyRing(station_folder(station).keys).enrolments()
    if as_json:
        print_json([each.model_dump(exclude={"format_version"}) for each in enrolments])
    else:
        print("\n".join(f"{each.role:<8} {each.name}" for each in enrolments) or "No keys are enrolled.")


@keys.command()
def revoke(name: str, station: StationFolder = None) -> None:
    """Shut a key out. A running daemon cuts its connection within a second.

    Example: optaxon keys revoke bed-3
    """
    from ...daemon.keys import KeyRing

    KeyRing(station_folder(station).keys).revoke(name)
    print(f"Revoked {name}.")

"""`optaxon display`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import UserError
from ..options import AsJson, print_json


def display(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8570,
    station: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="A station's folder; repeat for a tile each. Default: your own."),
    ] = None,
    connect: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A station on another machine, enrolled with `optaxon keys`; repeatable."),
    ] = None,
    operator: Annotated[bool, typer.Option("--operator", help="Serve the operator page too.")] = False,
    protocol: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Lead the operator through a visit. Implies --operator.")
    ] = None,
    running_result: Annotated[
        bool, typer.Option("--running-result", help="Show the running result too, marked provisional.")
    ] = False,
    token_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Keep the operator's token here, the bedside's beside it, and print neither."
        ),
    ] = None,
    listen: Annotated[
        str | None, typer.Option(metavar="NAME", help="Serve a tablet at this name of this machine, not on loopback.")
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For --listen: a private key and its certificate, as PEM.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Serve the bedside page, and with --operator the operator's, to a browser on this machine.

    Example: optaxon display --operator
    """
    from ...daemon.folder import bedside_token_file
    from ...display.feed import Feed
    from ...display.pages import guard, server, tokens
    from ...display.pages.app import build_app
    from ...study.protocol_file import read_protocol

    operator = operator or protocol is not None
    if bool(listen) != bool(certificate):
        raise UserError("--listen and --certificate go together: pages leave this machine only over HTTPS.")
    if operator and not token_file and _prints_to_journal():
        raise UserError("The token would go into the journal, which others can read. Add --token-file FILE.")
    feeds = [Feed(station=each) for each in station or []] + [Feed(connect=each) for each in connect or []]
    feeds = feeds or [Feed(None)]
    operator_token = tokens.token_from_file(token_file) if token_file else tokens.new_token()
    bedside_file = bedside_token_file(token_file)
    bedside_token = tokens.token_from_file(bedside_file)
    if bedside_token == operator_token:
        raise UserError(f"{bedside_file} holds the operator's token. Delete it, and a read-only one will be made.")
    # The bedside token outlasts this run, so it is kept out of whatever may be a log.
    prints_bedside_token = not token_file and (as_json or sys.stdout.isatty()) and not _prints_to_journal()
    files = {"bedside": None if prints_bedside_token else bedside_file, "operator's": token_file if operator else None}
    hosts = (listen.lower(),) if listen else guard.LOOPBACK_NAMES
    app = build_app(feeds, running_result, operator, read_protocol(protocol) if protocol else None)
    with server.listen(hosts[0], port) as listener:
        root = f"{'https' if listen else 'http'}://{hosts[0]}:{listener.getsockname()[1]}/"
        fragment = "" if token_file else f"#token={operator_token}"
        urls = {
            "bedside_url": root + (f"#token={bedside_token}" if prints_bedside_token else ""),
            "operator_url": f"{root}operator{fragment}" if operator else None,
        }
        guarded = guard.Guard(app, hosts, operator_token, bedside_token)
        server.serve(guarded, listener, certificate, feeds, lambda: _announce(urls, files, as_json))


def _prints_to_journal() -> bool:
    """systemd names the journal's stream by its device and inode."""
    stdout = os.fstat(sys.stdout.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stdout.st_dev}:{stdout.st_ino}"


def _announce(urls: dict[str, str | None], token_files: dict[str, Path | None], as_json: bool) -> None:
    if as_json:
        print_json(urls)
        return
    print(f"Bedside page:  {urls['bedside_url']}")
    print(f"Operator page: {urls['operator_url'] or 'off (add --operator)'}")
    for whose, path in token_files.items():
        if path:
            print(f"The {whose} token is in {path}.")
    print("Ctrl-C stops the display.", flush=True)

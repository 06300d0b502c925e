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
        Path | None, typer.Option(metavar="FILE", help="Keep the token here, made if absent, and never print it.")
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
    from ...display.feed import Feed
    from ...display.pages import guard, server
    from ...display.pages.app import OPERATOR_API, build_app
    from ...study.protocol_file import read_protocol

    operator = operator or protocol is not None
    if bool(listen) != bool(certificate):
        raise UserError("--listen and --certificate go together: pages leave this machine only over HTTPS.")
    if (operator or listen) and not token_file and _prints_to_journal():
        raise UserError("The token would go into the journal, which others can read. Add --token-file FILE.")
    feeds = [Feed(station=each) for each in station or []] + [Feed(connect=each) for each in connect or []]
    feeds = feeds or [Feed(None)]
    token = guard.token_from_file(token_file) if token_file else guard.new_token()
    hosts = (listen.lower(),) if listen else guard.LOOPBACK_NAMES
    app = build_app(feeds, running_result, operator, read_protocol(protocol) if protocol else None)
    with server.listen(hosts[0], port) as listener:
        root = f"{'https' if listen else 'http'}://{hosts[0]}:{listener.getsockname()[1]}/"
        fragment = "" if token_file else f"#token={token}"
        urls = {
            "bedside_url": root + (fragment if listen else ""),
            "operator_url": f"{root}operator{fragment}" if operator else None,
        }
        guarded = guard.Guard(app, hosts, token, "/api/" if listen else OPERATOR_API)
        server.serve(guarded, listener, certificate, feeds, lambda: _announce(urls, token_file, as_json))


def _prints_to_journal() -> bool:
    """systemd names the journal's stream by its device and inode."""
    stdout = os.fstat(sys.stdout.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stdout.st_dev}:{stdout.st_ino}"


def _announce(urls: dict[str, str | None], token_file: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(urls)
        return
    print(f"Bedside page:  {urls['bedside_url']}")
    print(f"Operator page: {urls['operator_url'] or 'off (add --operator)'}")
    token_place = f"The token is in {token_file}. " if token_file else ""
    print(f"{token_place}Ctrl-C stops the display.", flush=True)

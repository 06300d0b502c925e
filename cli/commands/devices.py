"""`optaxon devices`."""

from dataclasses import asdict

import typer

from ...core.text import printable
from ..options import AsJson, note, print_json


def devices(as_json: AsJson = False) -> None:
    """List instruments, with the URI that `optaxon run --device` takes for each.

    Nothing is sent to the network or to a serial port, and a unit that is in use is left alone.

    Example: optaxon devices
    """
    from ...drivers.registry import discover

    listings = discover()
    if as_json:
        print_json([asdict(listing) for listing in listings])
        return
    width = max((len(listing.uri) for listing in listings), default=0)
    for listing in listings:
        typer.echo(printable(f"{listing.uri:{width}}  {listing.description}"))
        if listing.problem:
            typer.echo(printable(f"    {listing.problem}"))
    if not any(listing.uri.startswith("usb:") for listing in listings):
        note("No Ocean spectrometer is on USB. If one is plugged in, check its cable and power.")

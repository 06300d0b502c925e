"""`optaxon inspect`: what a file holds."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import AsJson, print_json
from ..reading import AS_WRITTEN, ReadOptions, reads_files
from ..recorded import station_or_file


@reads_files
def inspect(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="A spectrum file, study table, recording, station or model.", callback=station_or_file
        ),
    ],
    repeats: Annotated[
        list[Path] | None, typer.Argument(metavar="[REPEAT]...", help="More scans of the same sample, for its noise.")
    ] = None,
    as_json: AsJson = False,
    reading: ReadOptions = AS_WRITTEN,
) -> None:
    """Show what a file holds, as every other command will read it.

    It names clipped pixels. Given three or more scans of one sample, it also gives the noise between them.

    Example: optaxon inspect study.xlsx
    """
    from ...core.text import printable
    from ...display.descriptions.spectra import describe_repeats, describe_study
    from ...formats.reader import file_kind, read_spectrum_file

    if repeats:
        description = describe_repeats([file, *repeats], reading)
    elif file_kind(file) == "model":
        from ...display.descriptions.model import describe_model
        from ...models.model_file import load_model

        description = describe_model(load_model(file))
    elif file_kind(file) == "recording":
        from ...display.descriptions.recording import describe_recording

        description = describe_recording(file)
    else:
        found = read_spectrum_file(file, reading)
        description = describe_study(found.study, found.format)
    if as_json:
        print_json(description.fields)
        return
    width = max(len(heading) for heading, _ in description.lines)
    for heading, text in description.lines:
        typer.echo(printable(f"{heading:{width}}  {text}"))

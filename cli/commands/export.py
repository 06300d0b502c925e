"""`optaxon export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ...core.errors import UserError
from ..options import AsJson, Force, StationFolder, print_json
from ..recorded import salvaged
from ..study_options import Where, check_outputs, selection_from


def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv for a study table, or a .npz for raw frames.")],
    where: Where = None,
    quantity: Annotated[
        Literal["counts", "reflectance", "absorbance"] | None,
        typer.Option(help="Of the table. Default: reflectance, or counts where there was no reference."),
    ] = None,
    interrupted: Annotated[bool, typer.Option("--interrupted", help="Add those cancelled or cut short.")] = False,
    voided: Annotated[bool, typer.Option("--voided", help="Add the voided ones.")] = False,
    purpose: Annotated[
        Literal["study", "check", "continuous"],
        typer.Option(help="The study, the daily checks, or the stretches in a file of continuous recording."),
    ] = "study",
    station: StationFolder = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write the station's measurements as a study table, or their raw frames.

    The daemon may be running or not, and --station may name a backup. Damaged measurements are named and left out,
    and the exit status is then 3.

    Example: optaxon export --out study.csv --where separation_mm=25
    """
    from ...study.export import export_records
    from ...study.lookup import select_records

    raw = out.suffix.lower() == ".npz"
    if not raw and out.suffix.lower() != ".csv":
        raise UserError(f"{out} must end in .csv, for a study table, or in .npz, for raw frames.")
    if raw and quantity:
        raise UserError("Raw frames are always counts. Leave --quantity out, or export a .csv.")
    if purpose == "continuous" and not raw:
        raise UserError("A continuous recording holds only raw frames. Export a .npz.")
    with salvaged(station) as (recording, damage):
        check_outputs([out], [recording.path], force)
        records = select_records(recording, selection_from(where, None), purpose)
        exported, counts = export_records(recording, records, out, quantity, interrupted, voided, force)
        if as_json:
            print_json({"file": str(out), "exported": exported, **counts.model_dump(), "damaged": damage})
        elif purpose == "continuous":
            print(f"Wrote {exported} stretch(es) of frames to {out}.")
        else:
            print(f"Wrote {exported} measurement(s) to {out}.\n{counts}")

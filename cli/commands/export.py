"""`optaxon export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...core.errors import UserError
from ..options import AsJson, Force, StationFolder, print_json
from ..recorded import salvaged
from ..study_options import Where, check_outputs, selection_from

if TYPE_CHECKING:
    from ...core.settings import Quantity
    from ...core.study import Study

_CUT_SHORT = ("interrupted", "cancelled")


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
    from ...formats.recording.frames_archive import write_frames
    from ...formats.recording.table import read_records, records_to_study
    from ...formats.recording.tally import tally
    from ...formats.study_table import write_study
    from ...study.lookup import records_where

    raw = out.suffix.lower() == ".npz"
    if not raw and out.suffix.lower() != ".csv":
        raise UserError(f"{out} must end in .csv, for a study table, or in .npz, for raw frames.")
    if raw and quantity:
        raise UserError("Raw frames are always counts. Leave --quantity out, or export a .csv.")
    if purpose == "continuous" and not raw:
        raise UserError("A continuous recording holds only raw frames. Export a .npz.")
    added = ("continuous", *_CUT_SHORT * interrupted, *("voided",) * voided)
    with salvaged(station) as (recording, damage):
        check_outputs([out], [recording.path], force)
        records = records_where(read_records(recording, purpose), selection_from(where, None), str(recording.path))
        chosen, counts = [record for record in records if record.in_study or record.state in added], tally(records)
        if not chosen:
            hint = f"{counts} See --interrupted and --voided." if records else "Check --station and --purpose."
            raise UserError(f"{recording.path} has no measurement to export. {hint}")
        if raw:
            exported = len(write_frames(recording, chosen, out, force))
        else:
            study = _as_quantity(records_to_study(recording, chosen, as_counts=quantity == "counts"), quantity)
            write_study(study, out, force)
            exported = len(study)
        if as_json:
            print_json({"file": str(out), "exported": exported, **counts.model_dump(), "damaged": damage})
        elif purpose == "continuous":
            print(f"Wrote {exported} stretch(es) of frames to {out}.")
        else:
            print(f"Wrote {exported} measurement(s) to {out}.\n{counts}")


def _as_quantity(study: "Study", wanted: "Quantity | None") -> "Study":
    from dataclasses import replace

    import numpy as np

    from ...engine.correction import can_convert, convert

    if wanted is None:
        return study
    spectra, stated = study.spectra.copy(), study.columns["quantity"]
    for given in np.unique(stated[np.isfinite(spectra).any(axis=1)]).tolist():
        rows = stated == given
        if not given or not can_convert(given, wanted):
            raise UserError(
                f"{rows.sum()} measurement(s) hold {given or 'an unstated quantity'}, which cannot be turned into "
                f"{wanted}. Leave --quantity out, or choose the others with --where quantity=NAME."
            )
        spectra[rows] = convert(spectra[rows], given, wanted)
    return replace(study, spectra=spectra, columns={**study.columns, "quantity": np.full(len(study), wanted)})

"""`optaxon transfer`."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import AsJson, Force, note, print_json
from ..reading import AS_WRITTEN, ReadOptions, reads_files, table_or_recording
from ..recorded import station_or_file
from ..study_options import check_outputs


@reads_files
def transfer(
    model: Annotated[Path, typer.Argument(help="A frozen model.")],
    old: Annotated[
        Path,
        typer.Option(
            "--from",
            help="The samples on an instrument that the model serves: a table, recording or station.",
            callback=station_or_file,
        ),
    ],
    new: Annotated[
        Path, typer.Option("--to", help="The same samples on the new instrument.", callback=station_or_file)
    ],
    out: Annotated[Path, typer.Option(help="Where to write the moved model.")],
    force: Force = False,
    as_json: AsJson = False,
    reading: ReadOptions = AS_WRITTEN,
) -> None:
    """Move a model to another instrument.

    Measure about ten varied samples or phantoms on both. They are paired by subject, and need no labels. The method is
    chosen by leaving each out in turn, and nothing is written unless the instruments then agree.

    Example: optaxon transfer model.json --from old.csv --to new.csv --out moved.json
    """
    from ...display.descriptions.moves import map_fields
    from ...display.reports.transfer_summary import summarise_transfer
    from ...models.coverage import served_instruments
    from ...models.model_file import load_model, save_model
    from ...study.transferring import move
    from ..printing import print_summary

    check_outputs([out], [model, old, new], force)
    moved = move(load_model(model), table_or_recording(old, reading), table_or_recording(new, reading))
    save_model(moved.model, out, force)
    if as_json:
        facts = {"id": moved.model.id, "instruments": served_instruments(moved.model), "notes": moved.notes}
        print_json(facts | {"moves": [map_fields(moved.model, each) for each in moved.maps]})
    else:
        print_summary(summarise_transfer(moved))
    note(f"Wrote {out}.")

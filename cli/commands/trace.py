"""`optaxon trace`."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import UserError
from ...core.text import printable
from ..options import AsJson, Force, note
from ..reading import AS_WRITTEN, ReadOptions, reads_files

if TYPE_CHECKING:
    from ...core.trace import TracedFrame
    from ...formats.playback import Playback


@reads_files
def trace(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table of raw counts with a time_s column, a recording or a station.")],
    dark: Annotated[
        str | None, typer.Option(metavar="COUNTS|FILE", help="What the detector reads with no light. 0 if it is off.")
    ] = None,
    integration_ms: Annotated[float | None, typer.Option(metavar="MS", help="Each frame's exposure.")] = None,
    separation_mm: Annotated[float | None, typer.Option(metavar="MM", help="From source to detector.")] = None,
    fiber_um: Annotated[float | None, typer.Option(metavar="UM", help="The collecting fiber's core.")] = None,
    full_scale: Annotated[
        float | None, typer.Option(metavar="N", help="The count at which a pixel clips. Needed to assess saturation.")
    ] = None,
    reference: Annotated[str | None, typer.Option(metavar="FILE", help="Raw counts of the lamp on the tile.")] = None,
    reference_ms: Annotated[float | None, typer.Option(metavar="MS", help="The reference's exposure.")] = None,
    reference_dark: Annotated[
        str | None, typer.Option(metavar="COUNTS|FILE", help="The reference's dark. Default: --dark.")
    ] = None,
    dpf: Annotated[
        float | None,
        typer.Option(metavar="X", help="The path length factor: 4.16 for an adult's arm. Default: 6.26, for a head."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="FROM:TO", help="Count changes from this span of time_s. Default: the first 5 s."),
    ] = None,
    record_id: Annotated[
        str | None,
        typer.Option("--id", metavar="ID", help="One run or measurement, or `all`. Default: the latest run, if any."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv with a row for each frame, or a .snirf.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    reading: ReadOptions = AS_WRITTEN,
) -> None:
    """Run raw frames through the live engine, for the changes of blood and oxygen, and what was wrong and when.

    It needs no model or reference. A table needs --dark, and also --integration-ms and --separation-mm unless it has
    columns of those names. A recording brings all that itself. --json gives a line for each frame.

    Example: optaxon trace forearm.csv --dark 600 --integration-ms 500 --separation-mm 30 --dpf 4.16
    """
    from ...display.reports.trace_summary import TraceTally
    from ...engine.tracing import trace_passages, with_marks
    from ...formats.snirf.heading import Heading
    from ...formats.snirf.writer import snirf_file
    from ...formats.trace_table import trace_table
    from ..recorded import recording_path

    path = recording_path(file) if file.is_dir() else file
    if out:
        _check_out(out, force, [path, *(Path(name) for name in (dark, reference, reference_dark) if name)])
    playback = _open(path, context, None if record_id == "all" else record_id or _latest_run(path), reading)
    tally, frame = TraceTally(), None
    with ExitStack() as stack:
        outputs: list[Callable[[TracedFrame], None]] = [_print_line if as_json else tally.add]
        if out and out.suffix.lower() == ".snirf":
            writer = snirf_file(out, force, lambda: Heading(playback.passages(), playback.records()))
            outputs.append(stack.enter_context(writer))
        elif out:
            outputs.append(stack.enter_context(trace_table(out, force)))
        frames = trace_passages(playback.passages, _span_s(baseline) if baseline else None)
        for frame in with_marks(frames, playback.marks()):
            for output in outputs:
                output(frame)
        if frame is None:
            raise UserError(f"{path} holds no frames. Take a measurement with `optaxon measure`.")
    if not as_json:
        from ..printing import print_summary

        print_summary(tally.summary(path.name, playback.raw_setup))
    if out:
        note(f"Wrote {out}.")


def _latest_run(path: Path) -> str | None:
    from ...formats.reader import file_kind
    from ...formats.recording.reader import Recording
    from ...formats.recording.table import read_records

    if file_kind(path) != "recording":
        return None
    with Recording(path) as recording:
        runs = [record for record in read_records(recording, "run") if record.state != "voided"]
    if not runs:
        return None
    note(f"This is the latest run, {runs[-1].id} of {printable(runs[-1].subject)}. For another record, give --id.")
    return runs[-1].id


def _span_s(text: str) -> tuple[float, float]:
    with suppress(ValueError):
        from_s, to_s = map(float, text.split(":"))
        if from_s < to_s:
            return from_s, to_s
    raise UserError(f"--baseline {text[:40]} is not a span of seconds. Give the earlier first, as in --baseline 0:30.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_out(out: Path, force: bool, inputs: list[Path]) -> None:
    from ...formats.output import check_writable

    if out.suffix.lower() not in (".csv", ".snirf"):
        raise UserError(f"--out writes a CSV table or a SNIRF file. End the name {out} in .csv or .snirf.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise UserError(f"--out would replace {out}, whose raw counts it does not keep. Choose another name.")
    check_writable(out, force)


def _open(path: Path, context: typer.Context, record_id: str | None, reading: ReadOptions) -> "Playback":
    """Each field of RawOptions is an option of the command, under the same name."""
    from pydantic import ValidationError

    from ...formats.playback import Playback
    from ...formats.raw_frames.options import RawOptions
    from ...models.optics.blood_band import refuse_skin_as_reference

    try:
        options = RawOptions.model_validate({name: context.params[name] for name in RawOptions.model_fields})
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{_flag(str(fault['loc'][0]))} cannot be {fault['input']!r}. {fault['msg']}.") from None
    playback = Playback(path, options, _flag, record_id, reading)
    refuse_skin_as_reference(playback.raw_setup)
    return playback


def _print_line(frame: "TracedFrame") -> None:
    """Not `print_json`, whose encoder and flush for each line would take as long as the engine does."""
    import orjson

    print(orjson.dumps(frame, default=vars).decode())

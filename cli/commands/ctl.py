"""`optaxon ctl`: look at a running daemon, calibrate it, and change its settings."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ...core.errors import UserError
from ..options import AsJson, Connect, Operator, StationFolder, parse_range, print_json
from ..remote import carry_out, connected, login_name, report
from .check import check
from .monitor import Dpf, baseline, mark, stop

ctl = typer.Typer(
    help="Look at a running daemon, calibrate it, and change its settings.\n\nExample: optaxon ctl status",
    no_args_is_help=True,
)

for command in (check, baseline, mark, stop):
    ctl.command()(command)

UNWELL_EXIT = 3


def _act(name: str, station: Path | None, connect: str | None, as_json: bool, **fields: object) -> None:
    """Send the command of this name, which is imported only now so that `--help` is quick."""
    from ...daemon import commands

    with connected(station, connect) as client:
        report(carry_out(client, getattr(commands, name)(**fields)), as_json)


@ctl.command()
def status(
    check: Annotated[
        bool, typer.Option("--check", help="Exit 3 unless frames arrive and nothing needs a person.")
    ] = False,
    station: StationFolder = None,
    connect: Connect = None,
    as_json: AsJson = False,
) -> None:
    """Show the state, rates, calibration and what to do next.

    Exits 1 if no daemon answers.

    Example: optaxon ctl status --check
    """
    from ...display.status_text import status_lines

    with connected(station, connect) as client:
        state = client.status()
    if as_json:
        print_json(state.model_dump(mode="json"))
    else:
        print("\n".join(status_lines(state)))
    if check and (state.state != "streaming" or state.problems):
        raise typer.Exit(UNWELL_EXIT)


@ctl.command()
def dark(
    ladder: Annotated[
        bool, typer.Option(help="Every exposure that auto-exposure may pick, or only the present.")
    ] = True,
    station: StationFolder = None,
    connect: Connect = None,
    as_json: AsJson = False,
) -> None:
    """Take darks. Cap the probe first, unless the instrument has a shutter or a lamp line.

    Example: optaxon ctl dark
    """
    _act("TakeDark", station, connect, as_json, ladder=ladder)


@ctl.command()
def reference(
    geometry: Annotated[
        Literal["standoff", "sphere", "phantom"] | None, typer.Option(help="Default: standoff.")
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="The target, lamp or fiber is new. Drops every earlier reference.")
    ] = False,
    station: StationFolder = None,
    connect: Connect = None,
    as_json: AsJson = False,
) -> None:
    """Take the reference for the present separation and fiber, with the probe on the white tile.

    It finds its own exposure. A reference taken in an integrating sphere is valid at every separation. Light that
    is unlike the last reference's is refused, unless you give --new.

    Example: optaxon ctl reference --geometry sphere
    """
    _act("TakeReference", station, connect, as_json, geometry=geometry, new=new)


@ctl.command()
def background(station: StationFolder = None, connect: Connect = None, as_json: AsJson = False) -> None:
    """Measure the room light on this subject, with the lamp blocked, and take it off what follows.

    Example: optaxon ctl background
    """
    _act("TakeBackground", station, connect, as_json)


@ctl.command()
def autoexpose(station: StationFolder = None, connect: Connect = None, as_json: AsJson = False) -> None:
    """Pick the longest exposure on the ladder that does not saturate.

    Example: optaxon ctl autoexpose
    """
    _act("AutoExpose", station, connect, as_json)


@ctl.command("set")
def set_values(
    integration_ms: Annotated[float | None, typer.Option(help="The exposure.")] = None,
    separation_mm: Annotated[float | None, typer.Option(help="Declare the separation in use.")] = None,
    fiber_um: Annotated[float | None, typer.Option(help="Declare the fiber in use.")] = None,
    lamp: Annotated[bool | None, typer.Option(help="Switch the lamp line.")] = None,
    cooler_c: Annotated[float | None, typer.Option(help="The cooler's set point.")] = None,
    qc_range: Annotated[str | None, typer.Option(metavar="FROM:TO", help="The wavelengths for live QC.")] = None,
    dpf: Dpf = None,
    subject: Annotated[str | None, typer.Option(help="Announce the next subject, which clears the displays.")] = None,
    clear: Annotated[list[str] | None, typer.Option(metavar="subject|qc-range|cooler", help="Unset one.")] = None,
    station: StationFolder = None,
    connect: Connect = None,
    as_json: AsJson = False,
) -> None:
    """Change the exposure, the declared probe or the path length factor. These survive a restart.

    Example: optaxon ctl set --integration-ms 400 --separation-mm 25
    """
    field_names = {"qc-range": "qc_range_nm", "cooler": "cooler_c"}
    _act(
        "Set",
        station,
        connect,
        as_json,
        integration_ms=integration_ms,
        separation_mm=separation_mm,
        fiber_um=fiber_um,
        lamp_on=lamp,
        cooler_c=cooler_c,
        qc_range_nm=None if qc_range is None else parse_range("--qc-range", qc_range),
        path_length_factor=dpf,
        subject=subject,
        clear=[field_names.get(name, name) for name in clear or []],
    )


@ctl.command()
def model(
    file: Annotated[Path | None, typer.Argument(help="A frozen model.")] = None,
    unload: Annotated[bool, typer.Option("--unload", help="Run with no model.")] = False,
    station: StationFolder = None,
    as_json: AsJson = False,
) -> None:
    """Swap the model between two frames. A bad file leaves the old one running.

    Example: optaxon ctl model model.json
    """
    from ...daemon.commands import LoadModel
    from ...models.model_file import load_model

    if (file is None) != unload:
        raise UserError("Name a model file, or give --unload.")
    if file:
        load_model(file)  # the daemon checks it too, but cannot name the file
    with connected(station, None) as client:
        report(carry_out(client, LoadModel(), file.read_bytes() if file else None), as_json)


@ctl.command()
def scene(
    target: Annotated[Literal["tissue", "cap", "tile", "air", "phantom"] | None, typer.Argument()] = None,
    subject: Annotated[int | None, typer.Option(help="Picks the simulated person.")] = None,
    tissue_class: Annotated[Literal["control", "disease"] | None, typer.Option("--class")] = None,
    separation_mm: float | None = None,
    fiber_um: float | None = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(
            help="motion, room_light, tube_light, daylight, partial_contact, lamp_drift, cracked_fiber or frozen; "
            "repeat for more. `none` ends them."
        ),
    ] = None,
    lamp_age_h: float | None = None,
    wavelength_shift_nm: float | None = None,
    cuff: Annotated[bool | None, typer.Option("--cuff/--no-cuff", help="Stop the blood's flow, or release it.")] = None,
    coupling: Annotated[
        float | None, typer.Option(help="Let the probe slip: 0.85 loses 15% of the light at once, and 1 restores it.")
    ] = None,
    place_again: Annotated[bool, typer.Option("--place-again", help="Lift the probe and set it down.")] = False,
    station: StationFolder = None,
    connect: Connect = None,
    as_json: AsJson = False,
) -> None:
    """Move the simulated probe, or give it a fault. A new separation or fiber is declared too.

    Example: optaxon ctl scene tissue --subject 2 --class disease --fault motion
    """
    _act(
        "MoveScene",
        station,
        connect,
        as_json,
        target=target,
        subject=subject,
        tissue_class=tissue_class,
        separation_mm=separation_mm,
        fiber_um=fiber_um,
        faults=[name.replace("-", "_") for name in fault if name != "none"] if fault else None,
        lamp_age_h=lamp_age_h,
        wavelength_shift_nm=wavelength_shift_nm,
        cuff=cuff,
        coupling=coupling,
        place_again=place_again,
    )


@ctl.command()
def cancel(station: StationFolder = None, connect: Connect = None) -> None:
    """Stop the measurement or calibration in hand. With neither, end the run.

    Example: optaxon ctl cancel
    """
    from ...daemon.commands import Cancel

    with connected(station, connect) as client:
        run = client.status().run
        job = client.start(Cancel())
        print(client.follow(job).message if run and job.command == "monitor" else f"Cancelled `{job.command}`.")


@ctl.command()
def accept_loss(
    reason: Annotated[str, typer.Option(help="Why. It goes on record.")],
    operator: Operator = None,
    station: StationFolder = None,
    connect: Connect = None,
    as_json: AsJson = False,
) -> None:
    """Go on with a recording that lacks what it once held, as after restoring a backup.

    Example: optaxon ctl accept-loss --reason "The disk failed, so Monday's backup was restored"
    """
    _act("AcceptLoss", station, connect, as_json, operator=operator or login_name(), reason=reason)


@ctl.command()
def blind(
    operator: Operator = None, station: StationFolder = None, connect: Connect = None, as_json: AsJson = False
) -> None:
    """Store verdicts without showing them, for a prospective test. It survives a restart.

    Example: optaxon ctl blind
    """
    _act("SetBlind", station, connect, as_json, blind=True, operator=operator or login_name())


@ctl.command()
def unblind(
    reason: Annotated[str, typer.Option(help="Why. It goes on record.")],
    operator: Operator = None,
    station: StationFolder = None,
    connect: Connect = None,
    as_json: AsJson = False,
) -> None:
    """End blind mode, and reveal every verdict stored under it.

    Example: optaxon ctl unblind --reason "All diagnoses are in"
    """
    _act("SetBlind", station, connect, as_json, blind=False, operator=operator or login_name(), reason=reason)

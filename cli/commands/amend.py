"""The `optaxon records` commands that add a later word to measurements. What was entered stays on record."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import UserError
from ..options import AsJson, Operator, StationFolder, note, print_json
from ..recorded import salvaged
from ..remote import login_name
from ..study_options import Where, checked, selection_from

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from ...formats.recording.subject_columns import ImportPlan
    from ...formats.recording.table import RecordWithHistory

ID = typer.Argument(metavar="ID", help="From `optaxon records list`. Its first six characters will do.")
Ids = Annotated[list[str] | None, ID]
Why = Annotated[str, typer.Option("--reason", help="Why. It goes on record.")]


def import_columns(
    table: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV or XLSX table with a subject column.")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Import only this column. Repeatable.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Change values that are already there.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    operator: Operator = None,
    station: StationFolder = None,
    as_json: AsJson = False,
) -> None:
    """Give subjects their labels, and any other columns such as age.

    Example: optaxon records import diagnoses.xlsx
    """
    from dataclasses import asdict

    from ...core.text import printable
    from ...formats.reader import read_named_columns
    from ...formats.recording.subject_columns import plan_import
    from ...formats.recording.table import read_records
    from ...formats.recording.writer import Amendment
    from ...formats.tables.names import column_name
    from ...models.cohort.columns import listed
    from ...study.corrections import amend

    columns = read_named_columns(table, ["subject"])
    with salvaged(station) as (recording, _):
        plan = plan_import(columns, read_records(recording), [column_name(name) for name in column or []])
        clashes = [
            f"{each.subject} {each.column}: {' / '.join(each.overwrites)} to {each.value}"
            for each in plan.changes
            if each.overwrites
        ]
        if clashes and not overwrite:
            raise UserError(
                printable(f"{columns.name} would change values that are already there ({listed(clashes)}). ")
                + "Nothing was imported. Check them, and add --overwrite if the table is right."
            )
        if plan.unknown and not plan.matched:
            raise UserError(printable(f"No code in {columns.name} was measured on this station. {_unknown(plan)}"))
        stamp = {"operator": operator or login_name(), "reason": f"Imported from {columns.name}"}
        amendments = [
            checked(Amendment, subject=each.subject, field=each.column, value=each.value, **stamp)
            for each in plan.changes
        ]
        if amendments and not dry_run:
            amend(recording, amendments)
        subjects = len({each.subject for each in plan.changes})
        for caution in _cautions(plan):
            note(printable(f"Caution: {caution}"))
        if as_json:
            print_json({"subjects": subjects, "values": len(amendments), "dry_run": dry_run} | asdict(plan))
        else:
            verb, changed = "Would import" if dry_run else "Imported", f", changing {len(clashes)}" * bool(clashes)
            print(f"{verb} {len(amendments)} new value(s) for {subjects} subject(s){changed}.")


def _unknown(plan: "ImportPlan") -> str:
    from ...models.cohort.columns import listed

    likeliest_first = sorted(plan.unknown.items(), key=lambda item: item[1] is None)
    codes = [f"{code} (is it {like}?)" if like else code for code, like in likeliest_first]
    return f"{len(codes)} code(s) were never measured here, and are left out: {listed(codes)}."


def _cautions(plan: "ImportPlan") -> list[str]:
    from ...models.cohort.columns import listed

    cautions = [_unknown(plan)] if plan.unknown else []
    if plan.repeated:
        cautions.append(f"{len(plan.repeated)} code(s) are on several lines, which agree: {listed(plan.repeated)}.")
    if plan.unlabelled:
        cautions.append(f"{len(plan.unlabelled)} measured subject(s) still have no label: {listed(plan.unlabelled)}.")
    return cautions


def correct(
    reason: Why,
    ids: Ids = None,
    where: Where = None,
    subject: Annotated[str | None, typer.Option(metavar="ID", help="The right code.")] = None,
    label: Annotated[str | None, typer.Option(help="The right label. '' takes it away.")] = None,
    site: Annotated[str | None, typer.Option(help="The right site.")] = None,
    separation_mm: Annotated[float | None, typer.Option(help="The separation that was really used.")] = None,
    fiber_um: Annotated[float | None, typer.Option(help="The fiber that was really used.")] = None,
    operator: Operator = None,
    station: StationFolder = None,
    as_json: AsJson = False,
) -> None:
    """Correct the code, label, site or setting of the measurements named by id or by --where.

    Example: optaxon records correct --where subject=S071 --subject S017 --reason "Digits swapped"
    """
    from ...core.measurement import Entry
    from ...core.record import cell_text
    from ...core.settings import Probe

    given = {"subject": subject, "label": label, "site": site, "separation_mm": separation_mm, "fiber_um": fiber_um}
    entry = checked(Entry, subject="-" if subject is None else subject, label=label or None, site=site or None)
    values = vars(entry) | vars(checked(Probe, separation_mm=separation_mm, fiber_um=fiber_um))
    cells = {name: cell_text(values[name]) for name, value in given.items() if value is not None}
    if not cells:
        raise UserError("Give the right value: --subject, --label, --site, --separation-mm or --fiber-um.")
    _change(station, ids, where, cells, reason, operator, "Corrected", as_json)


def void(
    reason: Why,
    ids: Ids = None,
    where: Where = None,
    operator: Operator = None,
    station: StationFolder = None,
    as_json: AsJson = False,
) -> None:
    """Take measurements out of the study. They stay on record, and can be restored.

    Example: optaxon records void 3fa81c --reason "Hair under the probe"
    """
    from ...formats.recording.table import VOID

    _change(station, ids, where, {VOID: "yes"}, reason, operator, "Voided", as_json)


def restore(
    reason: Why,
    ids: Ids = None,
    where: Where = None,
    operator: Operator = None,
    station: StationFolder = None,
    as_json: AsJson = False,
) -> None:
    """Put voided measurements back.

    Example: optaxon records restore 3fa81c --reason "Voided by mistake"
    """
    from ...formats.recording.table import VOID

    _change(station, ids, where, {VOID: ""}, reason, operator, "Restored", as_json)


def _change(
    station: Path | None,
    ids: list[str] | None,
    where: list[str] | None,
    cells: "Mapping[str, str]",
    reason: str,
    operator: str | None,
    verb: str,
    as_json: bool,
) -> None:
    from ...formats.recording.table import VOID, read_records
    from ...formats.recording.writer import Amendment
    from ...models.cohort.columns import listed
    from ...study.corrections import amend
    from ...study.lookup import find_record, records_where

    if bool(ids) == bool(where):
        raise UserError("Name the measurements either by their ids or with --where, as in --where subject=S017.")
    if not reason.strip():
        raise UserError("A change goes on record with its reason. Give one with --reason.")
    with salvaged(station) as (recording, _):
        records = read_records(recording, None if ids else "study")
        chosen = (
            [find_record(records, each) for each in ids]
            if ids
            else records_where(records, selection_from(where, None), str(recording.path))
        )
        stamp = {"operator": operator or login_name(), "reason": reason}
        held = {record.id: record.to_cells() | {VOID: "yes" * (record.state == "voided")} for record in chosen}
        amendments = [
            checked(Amendment, measurement_id=measurement_id, field=name, value=value, **stamp)
            for measurement_id, own in held.items()
            for name, value in cells.items()
            if own[name] != value
        ]
        if amendments:
            amend(recording, amendments)
        changed = list(dict.fromkeys(str(each.measurement_id) for each in amendments))
        if changed:
            _caution_about(cells, chosen, records)
        if as_json:
            print_json({"changed": changed})
        else:
            print(f"{verb} {len(changed)} measurement(s): {listed(changed)}." if changed else "That changes nothing.")


def _caution_about(
    cells: "Mapping[str, str]", chosen: "Sequence[RecordWithHistory]", records: "Sequence[RecordWithHistory]"
) -> None:
    if already := sum(record.subject == cells.get("subject") for record in records):
        note(f"Caution: {cells['subject']} already had {already} measurement(s). These now count as the same person.")
    if cells.keys() & {"separation_mm", "fiber_um"} and any(record.reference_id for record in chosen):
        note("Caution: the stored reflectance and verdict still rest on the reference of the setting first declared.")

"""Importing a table of labels and other facts about subjects into a recording."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.errors import UserError
from ..core.limits import MAX_CODE_CHARACTERS
from ..core.record import COLUMNS, TAGS, MeasurementRecord
from ..core.spelling import Misspelled, Spellings
from ..core.text import folded, printable
from ..formats.recording.reader import Recording
from ..formats.recording.table import VOID, read_records
from ..formats.recording.writer import Amendment
from ..formats.source import quoted
from ..formats.tables.named import NamedColumns
from ..formats.tables.names import KNOWN_NAMES
from ..models.cohort.columns import listed
from .corrections import Signature, amend

MOST_COLUMNS = 200
RESERVED = frozenset({*COLUMNS, *KNOWN_NAMES, *TAGS, VOID}) - {"subject", "label"}


@dataclass(frozen=True)
class Change:
    subject: str
    column: str
    value: str
    overwrites: tuple[str, ...]  # what the subject's measurements held there, blanks apart


@dataclass(frozen=True)
class ImportPlan:
    changes: list[Change]
    matched: int  # codes that were measured
    unknown: dict[str, str | None]  # each code that was never measured, and a measured one that it resembles
    repeated: list[str]  # codes on several lines that agree
    unlabelled: list[str]  # measured subjects that would still have no label

    @property
    def clashes(self) -> list[Change]:
        return [change for change in self.changes if change.overwrites]

    @property
    def cautions(self) -> list[str]:
        """The one about unknown codes comes first."""
        likeliest_first = sorted(self.unknown.items(), key=lambda item: item[1] is None)
        unknown = [f"{code} (is it {like}?)" if like else code for code, like in likeliest_first]
        findings = {
            "code(s) were never measured here, and are left out": unknown,
            "code(s) are on several lines, which agree": self.repeated,
            "measured subject(s) still have no label": self.unlabelled,
        }
        return [f"{len(codes)} {finding}: {listed(codes)}." for finding, codes in findings.items() if codes]


def import_subject_columns(
    recording: Recording, table: NamedColumns, only: Sequence[str], signature: Signature, overwrite: bool, dry_run: bool
) -> ImportPlan:
    records = read_records(recording)
    plan = plan_import(table, records, only)
    _check_spelling(table, plan, records)
    if plan.clashes and not overwrite:
        clashes = [f"{c.subject} {c.column}: {' / '.join(c.overwrites)} to {c.value}" for c in plan.clashes]
        raise UserError(
            printable(f"{table.name} would change values that are already there ({listed(clashes)}). ")
            + "Nothing was imported. Check them, and add --overwrite if the table is right."
        )
    if plan.unknown and not plan.matched:
        raise UserError(printable(f"No code in {table.name} was measured on this station. {plan.cautions[0]}"))
    if not dry_run:
        signed = signature.model_dump()
        amend(recording, [Amendment(subject=c.subject, field=c.column, value=c.value, **signed) for c in plan.changes])
    return plan


def _check_spelling(table: NamedColumns, plan: ImportPlan, records: Sequence[MeasurementRecord]) -> None:
    labels = {change.subject: change.value for change in plan.changes if change.column == "label"}
    codes, labels_kept = Spellings(records), Spellings(each for each in records if each.subject not in labels)
    for row, code in enumerate(table["subject"].tolist()):
        try:
            if code in plan.unknown:
                codes.check("subject", code)
            labels_kept.check("label", labels.get(code))
        except Misspelled as error:
            raise UserError(f"{table.place(row)}: {error} Nothing was imported.") from None


def plan_import(table: NamedColumns, records: Sequence[MeasurementRecord], only: Sequence[str] = ()) -> ImportPlan:
    """A blank cell says nothing. Codes must match exactly: a guess could give a subject another's diagnosis."""
    facts, repeated = _facts(table, _chosen_columns(table, only))
    measured: dict[str, list[MeasurementRecord]] = defaultdict(list)
    for record in records:
        measured[record.subject].append(record)
    changes, unlabelled = [], []
    for subject, own in measured.items():
        given = facts.get(_composed(subject), {})
        for column, value in given.items():
            held = {record.label if column == "label" else record.tags.get(column, "") for record in own}
            if others := {cell for cell in held if not _same(column, cell, value)}:
                changes.append(Change(subject, column, value, tuple(sorted(others - {""}))))
        if "label" not in given and any(record.in_study and not record.label for record in own):
            unlabelled.append(subject)
    known, alike = set(map(_composed, measured)), {_loosely(subject): subject for subject in measured}
    unknown = {code: alike.get(_loosely(code)) for code in facts if code not in known}
    return ImportPlan(changes, len(facts) - len(unknown), unknown, repeated, unlabelled)


def _chosen_columns(table: NamedColumns, only: Sequence[str]) -> list[str]:
    for name in only:
        if name not in table:
            raise UserError(f"{table.name} has no column {quoted(name)}. It has: {', '.join(map(quoted, table))}.")
    names = [name for name in only or table if name != "subject"]
    if reserved := [name for name in names if name in RESERVED]:
        raise UserError(
            f"{table.name} has columns that the station fills itself: {', '.join(reserved)}. Nothing was imported. "
            "Rename them, or choose the others with --column."
        )
    if not 0 < len(names) <= MOST_COLUMNS:
        raise UserError(
            f"{table.name} has {len(names)} columns beside subject, and an import takes 1 to {MOST_COLUMNS}. "
            "Give it a label column, or choose some with --column."
        )
    return names


def _facts(table: NamedColumns, names: Sequence[str]) -> tuple[dict[str, dict[str, str]], list[str]]:
    facts: dict[str, dict[str, str]] = {}
    repeated, conflicts = {}, []
    for index, code in enumerate(table["subject"].tolist()):
        given = {name: cell for name in names if (cell := str(table[name][index]))}
        label = given.get("label", "")
        if len(label) > MAX_CODE_CHARACTERS or not label.isprintable():
            raise UserError(f"{table.place(index)}: a label is one line of at most {MAX_CODE_CHARACTERS} characters.")
        if not code:
            if given:
                raise UserError(f"{table.place(index)}: the subject is blank. Fill it in, or delete the row.")
            continue
        if code in facts:
            repeated[code] = True
        for name, cell in given.items():
            if (first := facts.setdefault(code, {}).setdefault(name, cell)) != cell:
                conflicts.append(
                    f"{table.place(index)}: {quoted(code)} has {name} {quoted(cell)}, but {quoted(first)} further up."
                )
        facts.setdefault(code, {})
    if conflicts:
        more = f" And {len(conflicts) - 5} more." if len(conflicts) > 5 else ""
        raise UserError(f"{' '.join(conflicts[:5])}{more} Nothing was imported. Keep one row for each subject.")
    return facts, list(repeated)


def _same(column: str, held: str, value: str) -> bool:
    return folded(held) == folded(value) if column == "label" else held == value


def _composed(code: str) -> str:
    """Tables are read in this form, in which an accented letter has one spelling."""
    return unicodedata.normalize("NFC", code)


def _loosely(code: str) -> str:
    """A code without its case, punctuation and leading zeros, which spreadsheets and typists change."""
    return "".join(filter(str.isalnum, folded(code))).lstrip("0")

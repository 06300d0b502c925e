"""JCAMP-DX: blocks of `##LABEL= value` records, each from ##TITLE to ##END, with a table of numbers among them.

No library serves: jcamp 1.3 misreads decimal commas, and only prints a failed check. nmrglue reads NMR files alone.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.study import Study
from ..archive import allowed_bytes
from ..read_options import ReadOptions
from ..source import Source, SpectrumFile, Text, number_or_none, quoted
from ..stack import stack, with_facts
from .exposure import exposure_text
from .jcamp_numbers import line_numbers
from .stated import check_size, cut_short, stated_study

_TABLES = ("XYDATA", "XYPOINTS")
_CALIBRATION = re.compile(r"(?:dark|reference|background)(?: spectrum)?", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_MAX_BLOCKS = 100_000


@dataclass
class _Block:
    name: str  # for messages
    labels: dict[str, str] = field(default_factory=dict)
    table: list[tuple[int, str]] = field(default_factory=list)  # each line with its number in the file

    def says(self, label: str) -> str:
        return self.labels.get(label, "")

    def number(self, label: str, default: float | None = None) -> float:
        number = number_or_none(self.says(label).replace(",", ".")) if self.says(label) else default
        if number is None or not math.isfinite(number):
            raise cut_short(self.name, f"its ##{label} is missing or not a number")
        return number

    @property
    def is_calibration(self) -> bool:
        return any(_CALIBRATION.fullmatch(self.says(label)) for label in ("TITLE", "SAMPLEDESCRIPTION"))


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    name = source.name
    blocks = [block for block in _blocks(source.text) if any(label in block.labels for label in _TABLES)]
    if not blocks:
        raise UserError(
            f"{name} is a JCAMP-DX file with no XYDATA or XYPOINTS. Peak tables, structures and NTUPLES are not read. "
            "Export the spectrum itself."
        )
    samples = [block for block in blocks if not block.is_calibration] or blocks
    if 8 * sum(abs(block.number("NPOINTS", 0)) for block in samples[1:]) > allowed_bytes(len(source.data)):
        raise UserError(f"{name} claims far more points than a file of its size holds. Export it again.")
    studies = (_read_block(block, has_calibrations=len(samples) < len(blocks)) for block in samples)
    if len(samples) > 1:
        titles = (block.says("TITLE")[:200] for block in samples)
        studies = (with_facts(study, name=title) for study, title in zip(studies, titles, strict=True))
    study = stack(studies, name)
    if len(units := study.distinct("units")) > 1:
        raise UserError(f"{name} has blocks in {' and in '.join(units)}. Export each kind to a file of its own.")
    return SpectrumFile("JCAMP-DX", study)


def _blocks(text: Text) -> list[_Block]:
    """A LINK block holds the others."""
    blocks: list[_Block] = []
    unended: list[_Block] = []
    label = ""
    for number, whole_line in enumerate(text.lines, text.first_line):
        line = whole_line.partition("$$")[0].strip(" \t\x1a")
        if not line.startswith("##"):
            if line and label in _TABLES and unended:
                unended[-1].table.append((number, line))
            continue
        spelled, _, value = line[2:].partition("=")
        if not spelled:  # ##= is a comment
            continue
        label = re.sub(r"[\s/_-]", "", spelled).upper()
        if label == "END":
            del unended[-1:]
            continue
        if not blocks or (label == "TITLE" and not (unended and "TITLE" not in unended[-1].labels)):
            if len(blocks) == _MAX_BLOCKS:
                raise UserError(f"{text.name} has more than {_MAX_BLOCKS:,} blocks. Split it.")
            blocks.append(_Block(f"{text.name}, line {number}" if blocks else text.name))
            unended.append(blocks[-1])
        if unended:
            unended[-1].labels.setdefault(label, value.strip())
    # Some programs leave out the ##END of a LINK block, whose count of blocks then shows that all are there.
    if any(block.table or not 0 < block.number("BLOCKS", 0) < len(blocks) for block in unended):
        raise cut_short(text.name, "it ends before its ##END")
    return blocks


def _read_block(block: _Block, has_calibrations: bool) -> Study:
    form = (block.says("XYDATA") or block.says("XYPOINTS")).replace(" ", "").upper()
    if "," in block.says("FIRSTX") + block.says("LASTX") + block.says("FIRSTY"):
        block = replace(block, table=[(number, _DECIMAL_COMMA.sub(".", line)) for number, line in block.table])
    with np.errstate(all="ignore"):  # what overflows is missing
        if form.startswith("(X++(Y..Y)"):
            axis, values = _evenly_spaced(block)
        elif form in ("(XY..XY)", "(XY)"):
            axis, values = _pairs(block)
        else:
            raise UserError(
                f"{block.name} has a table of the form {quoted(form)}. Export it as (X++(Y..Y)) or (XY..XY)."
            )
        values = values * block.number("YFACTOR", 1)
    is_ocean = "OCEANOPTICS" in block.says("ORIGIN").upper()
    # SpectraSuite gives the processed units to all three blocks, but writes the sample's counts in the first.
    value_words = "" if is_ocean and has_calibrations else block.says("YUNITS")
    study = stated_study(axis, values[None], block.name, block.says("XUNITS"), value_words)
    return with_facts(study, integration_ms=exposure_text(block.number(".ACQUISITIONTIME", 0)) if is_ocean else "")


def _lines(block: _Block, points: int) -> Iterator[tuple[int, list[float], bool]]:
    """Each line's number in the file, its numbers, and whether it ends in a difference."""
    for number, line in block.table:
        try:
            yield number, *line_numbers(line, points)
        except ValueError as error:
            raise cut_short(block.name, f"on line {number} {error}") from None


def _evenly_spaced(block: _Block) -> tuple[FloatArray, FloatArray]:
    points = int(block.number("NPOINTS"))
    check_size(block.name, 1, points)
    values: list[float] = []
    places, stated = [], []
    begins_with_check = False
    for number, numbers, ends_in_difference in _lines(block, points):
        if len(numbers) < 2:
            continue
        x, *row = numbers
        if begins_with_check:  # after a difference, a line starts with the last value again
            if abs(row[0] - values[-1]) > 1e-6 * max(1, abs(row[0])) and not (len(values) == points and row == [0]):
                raise cut_short(block.name, f"the check value on line {number} differs from the line before")
            row[0] = values.pop()
        places.append(len(values))
        stated.append(x)
        values += row
        begins_with_check = ends_in_difference
        if len(values) > points:
            break
    _check_count(block, len(values), points)
    axis = np.linspace(block.number("FIRSTX"), block.number("LASTX"), points)
    line_starts = np.array(stated) * block.number("XFACTOR", 1)
    # Programs round a line's X, and some give that of its neighbour.
    allowed = max(2 * abs(axis[1] - axis[0]), abs(block.number("XFACTOR", 1)))
    if not (np.abs(line_starts - axis[places]) <= allowed).all():
        if len(places) == points:  # an uneven axis, with a line for each point
            return line_starts, np.array(values)
        raise UserError(f"{block.name}: its lines do not step evenly from FIRSTX to LASTX. Export it as XYPOINTS.")
    return axis, np.array(values)


def _pairs(block: _Block) -> tuple[FloatArray, FloatArray]:
    points = int(block.number("NPOINTS", 0))
    check_size(block.name, 1, points or max(2, len(block.table)))
    numbers: list[float] = []
    for number, row, _ in _lines(block, 0):
        if len(row) % 2:
            raise cut_short(block.name, f"line {number} has an X without a Y")
        numbers += row
    _check_count(block, len(numbers) // 2, points or len(numbers) // 2)
    return np.array(numbers[::2]) * block.number("XFACTOR", 1), np.array(numbers[1::2])


def _check_count(block: _Block, found: int, points: int) -> None:
    if found != points:
        raise cut_short(
            block.name, f"it has {'fewer' if found < points else 'more'} points than its NPOINTS, {points:,}"
        )

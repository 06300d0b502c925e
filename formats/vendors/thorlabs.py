"""Text saved by Thorlabs' OSA and ThorSpectra: `#Key;Value` lines, then points between [Data] and [EndOfFile].

Its IntegrationTime has no unit, so no exposure is stated.
"""

import re

from ...core.axis_units import unit_named
from ...core.errors import UserError
from ..read_options import ReadOptions
from ..source import Source, SpectrumFile
from ..stack import with_facts
from ..tables.in_columns import read_in_columns
from ..tables.sheet import split_cells

_AXIS_UNIT = re.compile(r"#XAxisUnit\W+([^\s;,\"]+)")
_MARKER = re.compile(r'[\s"]*\[(\w+)\]')


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    text = source.text
    markers = [(found[1].lower(), index) for index, line in enumerate(text.lines) if (found := _MARKER.match(line))]
    starts, stops = ([index for name, index in markers if name == wanted] for wanted in ("data", "endoffile"))
    if len(starts) > 1:
        raise text.fault(starts[1], "a second spectrum starts here. Save each in its own file.")
    if not starts or not stops:
        raise UserError(f"{text.name} ends before its [EndOfFile], so it was cut short. Copy it again.")
    study = read_in_columns(split_cells(text.part(starts[0] + 1, stops[-1])))
    stated = _AXIS_UNIT.search("\n".join(text.lines[: starts[0]]))
    unit = unit_named(stated[1] if stated else "")
    return SpectrumFile("Thorlabs text", with_facts(study, axis_unit="" if unit == "nm" else unit))

"""Text saved by Thorlabs' OSA and ThorSpectra: `#Key;Value` lines, then points between [Data] and [EndOfFile].

Its IntegrationTime has no unit, so no exposure is stated.
"""

import re

from ...core.errors import UserError
from ..read_options import ReadOptions
from ..source import Source, SpectrumFile
from ..tables.in_columns import read_in_columns
from ..tables.sheet import split_cells

_MARKER = re.compile(r'[\s"]*\[(\w+)\]')


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    text = source.text
    markers = [(found[1].lower(), index) for index, line in enumerate(text.lines) if (found := _MARKER.match(line))]
    starts, stops = ([index for name, index in markers if name == wanted] for wanted in ("data", "endoffile"))
    if len(starts) > 1:
        raise text.fault(starts[1], "a second spectrum starts here. Save each in its own file.")
    if not starts or not stops:
        raise UserError(f"{text.name} ends before its [EndOfFile], so it was cut short. Copy it again.")
    return SpectrumFile("Thorlabs text", read_in_columns(split_cells(text.part(starts[0] + 1, stops[-1]))))

"""Text saved by StellarNet's SpectraWiz: lines of settings that open with a quote, then wavelengths and values.

No library on PyPI reads it.
"""

import re
from dataclasses import replace

from ...core.errors import UserError
from ..read_options import ReadOptions
from ..source import Source, SpectrumFile
from ..stack import with_facts
from ..tables.numbers import find_marks, read_numbers
from ..tables.sheet import split_cells
from .exposure import exposure_text
from .stated import refuse_cut_number, stated_study

_MODE = re.compile(r"([A-Z]{3})[A-Z]{0,12} ?->", re.IGNORECASE)
_MODES = {"ABS": "absorbance", "TRA": "transmittance", "TRM": "transmittance", "RAD": "irradiance"}
_AXIS_UNIT = re.compile(r"Wave: *[-\d.,]+([a-z]\S*)")
_EXPOSURE_MS = re.compile(r"Time: *(\d{1,9}(?:[.,]\d{1,9})?) ?ms")
_DATA = re.compile(r'[\s"]*[-+]?\d')
_FOOTER = re.compile(r'[\s"]*:')  # such as ": 5"


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    text = source.text
    start = next((index for index, line in enumerate(text.lines) if _DATA.match(line)), None)
    if start is None:
        raise UserError(f"{text.name} has a header but no spectrum. Export it again.")
    header = "\n".join(line[:400] for line in text.lines[:start])
    data = text.part(start, len(text.lines))
    data = replace(data, lines=["" if _FOOTER.match(line) else line for line in data.lines])
    refuse_cut_number(data)
    sheet = split_cells(data)
    width = max(2, len(sheet.cells(0)))
    sheet, columns = sheet.with_width(width, "the first"), range(1, width)
    axis_mark, mark = find_marks(sheet, [0], sheet, columns)
    mode, unit, exposure = (pattern.search(header) for pattern in (_MODE, _AXIS_UNIT, _EXPOSURE_MS))
    study = stated_study(
        read_numbers(sheet, [0], axis_mark)[:, 0],
        read_numbers(sheet, columns, mark).T,
        text.name,
        unit[1] if unit else "",
        _MODES.get(mode[1].upper(), "") if mode else "",
    )
    exposure_ms = exposure_text(float(exposure[1].replace(",", "."))) if exposure else ""
    return SpectrumFile("SpectraWiz text", with_facts(study, integration_ms=exposure_ms))

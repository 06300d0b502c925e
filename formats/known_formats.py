"""The formats that are read, in the order in which they are tried.

To add one, write a module with `read(source: Source, options: ReadOptions) -> SpectrumFile`, and give it a line in
`FORMATS`. A module is imported only once a file passes its test, so it may load large libraries.
"""

import re
from collections.abc import Callable
from importlib import import_module

from ..core.errors import UserError
from .read_options import ReadOptions
from .source import Source, SpectrumFile
from .vendors.unsupported import refuse_unsupported

_Test = Callable[[Source], bool]
_FIRST_BYTES = 1024
_LINE_CHARACTERS = 200


def _starts_with(pattern: bytes) -> _Test:
    return lambda source: re.match(pattern, source.data[:_FIRST_BYTES], re.DOTALL) is not None


def _has_member(pattern: str) -> _Test:
    """For a ZIP archive."""
    return lambda source: any(re.fullmatch(pattern, member, re.IGNORECASE) for member in source.members)


def _has_line(pattern: str, among_first: int = 12) -> _Test:
    """For text, or a sheet of a workbook. The pattern must match from the start of a line."""

    def test(source: Source) -> bool:
        opening = "\n".join(line[:_LINE_CHARACTERS] for line in source.first_lines(among_first))
        return re.search(f"^(?:{pattern})", opening, re.IGNORECASE | re.MULTILINE) is not None

    return test


FORMATS: dict[str, _Test] = {
    ".vendors.procspec": _has_member(r"(?:.*/)?ps_[^/]*\.xml"),
    ".workbook": _has_member(r"xl/workbook\.xml"),
    ".vendors.matlab.reader": _starts_with(rb"(?=MATLAB \d\.\d MAT-file)|.{124}(?:\0\x01IM|\x01\0MI)"),
    ".vendors.spc": _starts_with(rb"(?!PK[\x03\x05])(?=.{0,80}\0\0\0)(?:.[KL][\0-\x0e]|.M.[\0\xff])"),
    ".vendors.jcamp": _has_line(r"[ \t]*## ?(?:TITLE|JCAMP-?DX) *="),
    ".vendors.enlighten": _has_line(
        r'\W*(?:ENLIGHTEN Version|Dash Output v|Measurement ID[",;\t]+\d+-\d+-|Integration Time\W+Timestamp\W+Blank)'
    ),
    ".vendors.stellarnet": _has_line(r'"+ *File:.*\n+".*(?:Wave|Pix|Time):'),
    ".vendors.thorlabs": _has_line(r'"?(?:#Thorlabs|\[SpectrumHeader\])', among_first=2),
    ".vendors.ocean_text": _has_line(r'[ \t"]*>>>[^<\n]*<<<', among_first=200),
}
_ANY_OTHER_TEXT = ".plain_table"


def read_source(source: Source, options: ReadOptions) -> SpectrumFile:
    module = next((module for module, fits in FORMATS.items() if fits(source)), None)
    if module is None:
        refuse_unsupported(source)
    elif options.spectrum_column and module != ".workbook":
        raise UserError(
            f"{source.name} is not a plain table, so it has no columns to choose. Leave out --spectrum-column."
        )
    found: SpectrumFile = import_module(module or _ANY_OTHER_TEXT, __package__).read(source, options)
    return found

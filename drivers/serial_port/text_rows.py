"""Gathering a text board's lines into rows of fields, each of which may be a frame."""

import re
from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from .text_format import TextOptions

_NUMBER = re.compile(rb"\d{1,10}(?:\.\d{1,17})?")
_SEPARATOR = re.compile(rb"[,;][ \t]*|[ \t]+")
_ENDING = re.compile(rb"[,;]?\]?\Z")
_SKIPPABLE = re.compile(rb"[ -~]+")
_MOST_SURPLUS_LINES = 10_000


def is_number(field: bytes) -> bool:
    return bool(_NUMBER.fullmatch(field))


@dataclass(frozen=True)
class TextRow:
    fields: list[bytes]
    punctuation: tuple[bytes, bytes]  # the brackets, comma or markers before and after it
    joined_late: bool  # its start may have been missed

    def counts(self, options: TextOptions) -> FloatArray | None:
        """The pixels in the board's order, or None unless the row has the shape of a frame."""
        if len(self.fields) != options.fields:
            return None
        stop = options.skip_first + options.pixels
        pixels = self.fields[options.skip_first : stop]
        skipped = self.fields[: options.skip_first] + self.fields[stop:]
        if all(map(_NUMBER.fullmatch, pixels)) and all(map(_SKIPPABLE.fullmatch, skipped)):
            return np.array(pixels, float)
        return None


class RowGatherer:
    """A row is one line or, where the URI gives markers, all the lines between one marker and the next."""

    def __init__(self, options: TextOptions) -> None:
        self._options = options
        names = b"|".join(re.escape(marker.encode()) for marker in options.markers)
        self._marker = re.compile(rb"(%s)(?:[ \t:=][ -~]*)?" % names)  # a frame number may follow
        self.start_afresh()

    def start_afresh(self) -> None:
        """Input has been thrown away. Only a board that waits to be asked is now between frames."""
        self._joined_late = not self._options.request
        self._last_marker = b""
        self._values: list[bytes] = []

    def marker_in(self, line: bytes) -> bytes | None:
        match = self._marker.fullmatch(line) if self._options.markers else None
        return match[1] if match else None

    def add(self, line: bytes) -> TextRow | None:
        """The row that this line completes, if any."""
        if not self._options.markers:
            return self._split(line)
        if marker := self.marker_in(line):
            return self._close(marker)
        if len(self._values) < self._options.fields + _MOST_SURPLUS_LINES:
            self._values.append(line.rstrip(b",;"))
        return None

    def _split(self, line: bytes) -> TextRow:
        opening = b"[" if line.startswith(b"[") else b""
        ending = _ENDING.findall(line[-2:])[0]
        row = TextRow(
            _SEPARATOR.split(line[len(opening) : len(line) - len(ending)]), (opening, ending), self._joined_late
        )
        self._joined_late = False
        return row

    def _close(self, marker: bytes) -> TextRow | None:
        row = TextRow(self._values, (self._last_marker, marker), self._joined_late)
        self._values, self._last_marker, self._joined_late = [], marker, False
        return row if row.fields else None

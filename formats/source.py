"""A file's bytes, and its text as numbered lines."""

import logging
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..core.errors import UserError
from ..core.limits import MAX_FILE_BYTES, MAX_SPECTRA
from ..core.study import Study
from ..core.text import printable
from .archive import unpack

_MAX_LINES = 2 * MAX_SPECTRA  # leaves room for titles and empty lines
_CONTROL_CODE = re.compile(rb"[\x01-\x08]")
_BINARY = re.compile(r"[\x01-\x08]|(?:[^\0]\0){8}")  # control codes, or a NUL in every other place

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it takes an empty file for one that it cannot decode


@dataclass(frozen=True)
class Text:
    name: str  # for messages
    lines: list[str]
    first_line: int = 1
    delimiter: str | None = None  # where it is known without looking

    def part(self, start: int, stop: int) -> "Text":
        return replace(self, lines=self.lines[start:stop], first_line=self.first_line + start)

    def fault(self, index: int, message: str) -> UserError:
        return UserError(f"{self.name}, line {self.first_line + index}: {message}")


@dataclass(frozen=True)
class Source:
    """A user's file, as every reader is given it. It is unpacked or decoded once, when that is first asked for."""

    path: Path
    name: str  # for messages
    data: bytes
    listed: bool = False  # a file that a table names may not list files in its turn
    sheet: Text | None = None  # a workbook's sheet stands in for a text file

    @cached_property
    def members(self) -> dict[str, bytes]:
        """Empty unless it is a ZIP archive."""
        return unpack(self.data, self.name) if self.data.startswith(b"PK\3\4") else {}

    @property
    def text(self) -> Text:
        if self._text is None:
            raise UserError(
                f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252. Export it as UTF-8 text or XLSX."
            )
        return self._text

    def first_lines(self, count: int) -> list[str]:
        """Empty unless it is text."""
        return self._text.lines[:count] if self._text else []

    @cached_property
    def _text(self) -> Text | None:
        if self.sheet:
            return self.sheet
        text = as_text(self.data)
        return None if text is None else split_lines(text, self.name)


@dataclass(frozen=True)
class SpectrumFile:
    """What every reader returns."""

    format: str  # in words, such as "SpectraSuite text"
    study: Study


def open_source(path: Path, listed: bool = False) -> Source:
    name, kind = printable(path.name), file_kind(path)
    if kind == "recording":
        raise UserError(f"{name} is a recording (an SQLite database). Make a table of it with `optaxon export`.")
    if kind == "model":
        raise UserError(f"{name} is a model or other JSON file. Name a spectrum file or a table here.")
    return Source(path, name, read_bytes(path), listed)


def file_kind(path: Path) -> Literal["recording", "model", "spectra"]:
    """Which reader a file is for, by its first bytes. That reader finds out whether it is sound."""
    if os.path.isdir(path):  # noqa: PTH112, since pathlib's raises where permission is lacking
        return "spectra"
    start = read_bytes(path, 256)
    if start.startswith(b"SQLite format 3\0"):
        return "recording"
    return "model" if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{") else "spectra"


def quoted(text: str) -> str:
    """A cell as a message shows it."""
    return f"'{printable(text[:40])}{'...' if text[40:] else ''}'"


def number_or_none(text: str | None) -> float | None:
    try:
        return float(text or "")
    except ValueError:
        return None


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """The whole file, or its first `limit` bytes."""
    name = printable(str(path))
    try:
        if not path.exists():
            raise UserError(f"{name} does not exist. Check the path.")
        if not path.is_file():  # a pipe or a device could block for ever
            raise UserError(f"{name} is a folder or a device. Name a file, or a table that lists files.")
        if limit < 0 and path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{name} is larger than {MAX_FILE_BYTES >> 20} MB. Split it.")
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}. Check the path and its permissions.") from None


def as_text(data: bytes) -> str | None:
    """None if it is not text."""
    from bs4 import UnicodeDammit  # most commands read no text file, and start sooner without

    if not data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")) and _CONTROL_CODE.search(data, 0, 4096):
        return None  # spares decoding a large binary file
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return None if text is None or _BINARY.search(text, 0, 4096) else text


def split_lines(text: str, name: str, delimiter: str | None = None) -> Text:
    text = text.replace("\0", " ")  # fixed-width fields are padded with NULs
    if "\r" in text:
        for line_end in ("\r\r\n", "\r\n", "\n\r", "\r"):  # OceanView writes the first and the third
            text = text.replace(line_end, "\n")
    lines = text.split("\n", _MAX_LINES)
    if len(lines) > _MAX_LINES:
        raise UserError(f"{name} has more than {_MAX_LINES:,} lines. Split it.")
    return Text(name, lines, delimiter=delimiter)

"""What separates a table's cells: a tab, a semicolon, a comma or spaces."""

import re
from collections import Counter

_DELIMITERS = ("\t", ";", ",", " ")  # earlier ones win a tie
_SAMPLED_LINES = 12
_SAMPLED_CHARACTERS = 300
_DECLARED = re.compile(r'"?sep=([\t;,|])', re.IGNORECASE)  # Excel's convention
_AFTER_KNOWN_NAME = re.compile(r'[\t;, ]*"?(?:subject|label|file)"? *([\t;,])', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r" *[-+]?[\d.,]*\d\.?(?:[eE][-+]?\d+)? *")
_UNSPLIT_NUMBERS = re.compile(r"[-+\d.eE]+(?:[\t; ]+[-+\d.eE]+)+")


def find_delimiter(lines: list[str]) -> str:
    """A single space stands for any run of spaces."""
    lines = [line for line in lines if line and not line.isspace()]
    for line in lines[:_SAMPLED_LINES]:
        if found := _DECLARED.match(line) or _AFTER_KNOWN_NAME.match(line[:_SAMPLED_CHARACTERS]):
            return found[1]
    sample = [_QUOTED.sub("0", line) for line in lines[:: -max(1, len(lines) // _SAMPLED_LINES)]]
    return max(_DELIMITERS, key=lambda mark: (sum(_numbers(line, mark) for line in sample), _regular(sample, mark)))


def _numbers(line: str, delimiter: str) -> int:
    """How many numbers splitting at the delimiter gives, less the cells that still hold several.

    Splitting at a decimal comma gives a few numbers, but leaves the others joined.
    """
    line = line[-_SAMPLED_CHARACTERS:]
    cells = line.split(None if delimiter == " " else delimiter)
    if len(cells) < 2 or (delimiter == " " and ("\t" in line or ";" in line)):
        return 0
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    if delimiter == " ":
        return numbers if 2 * numbers > len(cells) else 0  # not prose with a number in it
    return numbers - sum(bool(_UNSPLIT_NUMBERS.fullmatch(cell.strip())) for cell in cells)


def _regular(sample: list[str], delimiter: str) -> int:
    """The most lines that the delimiter cuts into the same number of cells."""
    if delimiter == " ":
        return 0
    return max(Counter(line.count(delimiter) for line in sample if delimiter in line).values(), default=0)

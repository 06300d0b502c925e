"""The numbers of a JCAMP-DX table: plain (AFFN), packed (PAC), squeezed (SQZ), differences (DIF) and repeats (DUP)."""

import math
import re

_PLAIN = r"[-+]?(?:\d++\.?\d*+|\.\d++)"
_PLAIN_CELL = re.compile(rf"{_PLAIN}(?:[eE][-+]?\d++)?|\?")
# E and e are also squeezed digits, so among packed numbers an exponent is known by its sign.
_TOKEN = re.compile(rf"{_PLAIN}(?:[eE][-+]\d++)?|[@%A-Za-s]\d*+\.?\d*+|[^\s,;]")
# Each letter stands for a first digit.
_SQUEEZED = dict(zip("ihgfedcba@ABCDEFGHI", map(str, range(-9, 10)), strict=True))
_DIFFERENCES = dict(zip("rqponmlkj%JKLMNOPQR", map(str, range(-9, 10)), strict=True))
_REPEATS = dict(zip("STUVWXYZs", map(str, range(1, 10)), strict=True))


def line_numbers(line: str, room: int) -> tuple[list[float], bool]:
    """A line's numbers, and whether it ends in a difference. `room` bounds what its repeats may add.

    Raises ValueError, with the cause.
    """
    cells = line.replace(",", " ").replace(";", " ").split()
    if len(cells) > 1 and all(map(_PLAIN_CELL.fullmatch, cells)):
        return [math.nan if cell == "?" else float(cell) for cell in cells], False
    numbers: list[float] = []
    step: float | None = None
    for token in _TOKEN.findall(line):
        letter, rest = token[0], token[1:]
        if letter in _DIFFERENCES and len(numbers) > 1:
            step = float(_DIFFERENCES[letter] + rest)
            numbers.append(numbers[-1] + step)
        elif letter in _REPEATS and len(numbers) > 1:
            count = float(_REPEATS[letter] + rest)
            if len(numbers) + count > room + 3:  # the line's X, its check value and the repeated number itself
                raise ValueError("it repeats a number more often than NPOINTS allows")
            last = numbers[-1]
            numbers += [last + (step or 0) * repeat for repeat in range(1, int(count))]
        else:
            step = None
            numbers.append(_absolute(token))
    return numbers, step is not None


def _absolute(token: str) -> float:
    if token == "?":
        return math.nan
    try:
        return float(_SQUEEZED.get(token[0], token[0]) + token[1:])
    except ValueError:
        raise ValueError("it has text among its numbers") from None

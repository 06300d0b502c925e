"""A file's structs and cells as plain arrays, with names such as `data.spectra` and `runs{2}`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....core.errors import UserError
from ....core.limits import MAX_FILE_BYTES
from ....core.text import printable

Array: TypeAlias = NDArray[Any]  # numbers or text, with no dimension of length 1
# A struct, a cell or an array of structs, an array, or what is not read: an object, or complex or sparse numbers.
Node: TypeAlias = "dict[str, Node] | list[Node] | Array | None"
Variables: TypeAlias = Mapping[str, Array | None]

MAX_DEPTH = 32
MAX_PARTS = 200_000
_MOST_LISTED = 12


def too_large(name: str, allowed: int) -> UserError:
    return UserError(
        f"{name} unpacks to more than {allowed >> 20} MB, {MAX_PARTS:,} parts or {MAX_DEPTH} levels. "
        "Save only the spectra, the axis and their labels."
    )


def flatten(node: Node, name: str = "") -> Iterator[tuple[str, Array | None]]:
    if isinstance(node, dict):
        for field, child in node.items():
            yield from flatten(child, f"{name}.{field}" if name else field)
    elif not isinstance(node, list):
        yield name, node
    elif (joined := _joined(node)) is not None:
        yield from flatten(joined, name)
    else:
        for index, child in enumerate(node, 1):
            yield from flatten(child, f"{name}{{{index}}}")


def _joined(items: list[Node]) -> Node:
    """Like items as one: a struct for each scan becomes a struct of columns, and vectors become a matrix's rows."""
    if len(items) == 1:
        return items[0]
    structs = [item for item in items if isinstance(item, dict)]
    if structs and len(structs) == len(items) and all(each.keys() == structs[0].keys() for each in structs):
        return {field: [each[field] for each in structs] for field in structs[0]}
    arrays = [item for item in items if isinstance(item, np.ndarray)]
    if not arrays or len(arrays) < len(items):
        return None
    if all(array.size <= 1 for array in arrays):
        cells = [as_text(array)[0] if array.size else "" for array in arrays]
        return np.array(cells) if 4 * len(cells) * max(map(len, cells)) <= MAX_FILE_BYTES else None
    are_like_vectors = all(is_numeric(array) and array.shape == (arrays[0].size,) for array in arrays)
    return np.array(arrays) if are_like_vectors else None


def is_numeric(array: Array) -> bool:
    return array.dtype.kind in "biuf"


def as_text(array: Array) -> list[str]:
    """The code 7 is not 7.0."""
    if is_numeric(array):
        return [str(number).removesuffix(".0") for number in array.ravel()]
    return [cell.strip() for cell in array.ravel().tolist()]


def last_name(name: str) -> str:
    """`data.Wavelength_nm` is `wavelength_nm`."""
    return re.sub(r"\{\d+\}", "", name).rpartition(".")[2].lower()


def parent(name: str) -> str:
    return name.rpartition(".")[0]


def listed(variables: Variables) -> str:
    """The largest, with their shapes."""
    names = sorted(variables, key=lambda name: -getattr(variables[name], "size", 2))
    words = [f"{printable(name[:80])} ({_shape(variables[name])})" for name in names[:_MOST_LISTED]]
    return ", ".join(words) + (f" and {len(names) - len(words):,} more" if names[_MOST_LISTED:] else "") or "nothing"


def _shape(array: Array | None) -> str:
    if array is None:
        return "of a kind that is not read"
    return ("x".join(map(str, array.shape)) or "1") + ("" if is_numeric(array) else " text")

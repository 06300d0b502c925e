"""Versions 5 to 7. SciPy trusts the sizes and types that a file states, so they are all checked first."""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator

import numpy as np
from scipy.io import loadmat

from ...archive import allowed_bytes
from ...source import Source
from ..stated import cut_short
from .variables import MAX_DEPTH, MAX_PARTS, Node, is_numeric, too_large

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15  # types of element
_PLAIN_TYPES = frozenset((1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18))
_CELL, _STRUCT, _OBJECT, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 5, 16, 17  # classes of matrix
_COMPLEX = 0x800
_PLAIN_PARTS = {_CELL: 3, _STRUCT: 5, _OBJECT: 6}  # flags, shape, name, and then the names of a class and its fields


def load(source: Source) -> dict[str, Node]:
    try:
        with warnings.catch_warnings(action="ignore"):
            loaded = loadmat(io.BytesIO(_Checker(source).checked_file()))
    except (ValueError, TypeError, LookupError, ArithmeticError, OSError, struct.error, zlib.error):
        raise cut_short(source.name, "a variable in it is incomplete") from None
    return {name: _node(value) for name, value in loaded.items() if not name.startswith("__")}


def _node(value: object) -> Node:
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.names:
        structs: list[Node] = [{name: _node(each[name]) for name in value.dtype.names} for each in value.ravel("F")]
        if _Checker.UNREAD in value.dtype.names:
            return None
        return structs[0] if len(structs) == 1 else structs
    if value.dtype == object:
        return [_node(each) for each in value.ravel("F")]
    return np.asarray(value).squeeze() if is_numeric(value) or value.dtype.kind == "U" else None


class _Checker:
    """Writes the file again, unpacked, with an empty struct in place of each matrix of a kind that is not read."""

    UNREAD = "_unread"  # that struct's field, which no name in MATLAB can be

    def __init__(self, source: Source) -> None:
        self._source, self._allowed, self._parts = source, allowed_bytes(len(source.data)), 0
        self._order = {b"IM": "<", b"MI": ">"}[source.data[_HEADER_BYTES - 2 : _HEADER_BYTES]]

    def checked_file(self) -> bytes:
        pieces, room = [self._source.data[:_HEADER_BYTES]], self._allowed
        for kind, body in self._elements(memoryview(self._source.data)[_HEADER_BYTES:]):
            if kind == _COMPRESSED:
                unpacker = zlib.decompressobj()
                unpacked = unpacker.decompress(body, room + 1)
                if (room := room - len(unpacked)) < 0:
                    raise too_large(self._source.name, self._allowed)
                kind, body = next(self._elements(memoryview(unpacked)), (0, body))
            if kind != _MATRIX:
                raise ValueError
            pieces.append(self._matrix(body, 0))
        return b"".join(pieces)

    def _elements(self, data: memoryview) -> Iterator[tuple[int, memoryview]]:
        place = 0
        while place < len(data):
            kind, size = struct.unpack_from(self._order + "II", data, place)
            if kind >> 16:  # four bytes or fewer share the tag's own eight
                kind, size, start, place = kind & 0xFFFF, min(kind >> 16, 4), place + 4, place + 8
            else:
                start, place = place + 8, place + 8 + size + (0 if kind == _COMPRESSED else -size % 8)
            if start + size > len(data):
                raise ValueError
            yield kind, data[start : start + size]

    def _element(self, kind: int, body: bytes | memoryview) -> bytes:
        return b"".join((struct.pack(self._order + "II", kind, len(body)), body, bytes(-len(body) % 8)))

    def _matrix(self, body: memoryview, depth: int) -> bytes:
        self._parts += 1
        if self._parts > MAX_PARTS or depth > MAX_DEPTH:
            raise too_large(self._source.name, self._allowed)
        if not len(body):
            return self._element(_MATRIX, b"")
        elements = self._elements(body)
        (flags,) = struct.unpack_from(self._order + "I", body, 8)
        if not _CELL <= (matrix_class := flags & 0xFF) <= _OPAQUE:
            raise ValueError
        is_unread = matrix_class in (_SPARSE, _FUNCTION, _OPAQUE) or flags & _COMPLEX
        count = 3 if is_unread else _PLAIN_PARTS.get(matrix_class, 4)
        plain = [element for _, element in zip(range(count), elements, strict=False)]
        if len(plain) < count or len(plain[0][1]) != 8 or not _PLAIN_TYPES.issuperset(kind for kind, _ in plain):
            raise ValueError
        if is_unread:
            return self._unread(plain[1 if matrix_class == _OPAQUE else 2][1])
        shape = np.frombuffer(plain[1][1][:256], self._order + "i4").tolist()
        if (
            len(shape) < 2
            or min(shape) < 0
            or math.prod(filter(None, shape)) > (len(body) if all(shape) else MAX_PARTS)
        ):
            raise ValueError
        children = [self._matrix(child, depth + 1) for _, child in elements] if matrix_class in _PLAIN_PARTS else []
        if matrix_class in _PLAIN_PARTS and len(children) != math.prod(shape) * self._fields(matrix_class, plain):
            raise ValueError
        return self._element(_MATRIX, b"".join([*(self._element(*element) for element in plain), *children]))

    def _fields(self, matrix_class: int, plain: list[tuple[int, memoryview]]) -> int:
        if matrix_class == _CELL:
            return 1
        name_bytes: int = struct.unpack(self._order + "i", plain[-2][1])[0]
        fields = len(plain[-1][1]) // max(name_bytes, 1)
        if fields > MAX_PARTS:
            raise too_large(self._source.name, self._allowed)
        return fields

    def _unread(self, name: memoryview) -> bytes:
        parts = [
            (6, struct.pack(self._order + "II", _STRUCT, 0)),
            (5, struct.pack(self._order + "ii", 0, 0)),
            (1, bytes(name)),
            (5, struct.pack(self._order + "i", 8)),
            (1, self.UNREAD.encode() + b"\0"),
        ]
        return self._element(_MATRIX, b"".join(self._element(*part) for part in parts))

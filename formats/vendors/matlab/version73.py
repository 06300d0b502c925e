"""Version 7.3, which is HDF5 with every array transposed. Nothing outside the file itself is ever opened."""

import io

import h5py
import numpy as np

from ....core.errors import UserError
from ...archive import allowed_bytes
from ...source import Source
from ..stated import cut_short
from .variables import MAX_DEPTH, MAX_PARTS, Array, Node, is_numeric, too_large

_PLAIN_CLASSES = ("", "double", "single", "logical", "char", "cell", "struct", "canonical empty")
_PLAIN_FILTERS = (h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32)


def load(source: Source) -> dict[str, Node]:
    try:
        with h5py.File(io.BytesIO(source.data), "r") as file:
            return _Loader(source, file).fields(file, 0)
    except (OSError, ValueError, TypeError, LookupError, ArithmeticError, RuntimeError):
        raise cut_short(source.name, "its HDF5 contents are incomplete") from None


class _Loader:
    def __init__(self, source: Source, file: h5py.File) -> None:
        self._name, self._file = source.name, file
        self._allowed = allowed_bytes(len(source.data))
        self._bytes = self._parts = 0

    def fields(self, group: h5py.Group, depth: int) -> dict[str, Node]:
        names = [name for name in group if not name.startswith("#")]  # MATLAB keeps the contents of cells in #refs#
        if not all(isinstance(group.get(name, getlink=True), h5py.HardLink) for name in names):
            raise self._linked()
        return {name: self._node(group[name], depth + 1) for name in names}

    def _node(self, item: h5py.Group | h5py.Dataset, depth: int) -> Node:
        self._parts += 1
        if self._parts > MAX_PARTS or depth > MAX_DEPTH:  # a cell can also hold itself
            raise too_large(self._name, self._allowed)
        stated = item.attrs.get("MATLAB_class", "")
        matlab_class = stated.decode() if isinstance(stated, bytes) else str(stated)
        if (matlab_class not in _PLAIN_CLASSES and "int" not in matlab_class[:4]) or "MATLAB_sparse" in item.attrs:
            return None
        if isinstance(item, h5py.Group):
            return self.fields(item, depth)
        if "MATLAB_empty" in item.attrs:
            return np.empty(0)
        is_cell = isinstance(item, h5py.Dataset) and h5py.check_ref_dtype(item.dtype) is h5py.Reference
        if not isinstance(item, h5py.Dataset) or not (is_cell or is_numeric(item)):
            return None
        array = self._array(item)
        if is_cell:
            return [self._node(self._file[reference], depth + 1) for reference in array.ravel("F")]
        if matlab_class == "char" and array.ndim == 2:
            rows = [row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in array[: MAX_PARTS + 1]]
            return np.array(rows, str).squeeze() if len(rows) <= MAX_PARTS else None
        return array.squeeze()

    def _array(self, item: h5py.Dataset) -> Array:
        if item.is_virtual or item.external:
            raise self._linked()
        self._bytes += max(item.nbytes, item.dtype.itemsize * int(np.prod(item.chunks or 0, dtype=float)))
        if self._bytes > self._allowed or (item.dtype == object and item.size > MAX_PARTS):
            raise too_large(self._name, self._allowed)
        properties = item.id.get_create_plist()
        if any(properties.get_filter(index)[0] not in _PLAIN_FILTERS for index in range(properties.get_nfilters())):
            raise ValueError  # HDF5 would look for a plug-in
        if item.size and not _is_all_stored(item):
            raise ValueError  # HDF5 would fill in zeros
        return np.asarray(item[()]).T

    def _linked(self) -> UserError:
        return UserError(
            f"{self._name} links to data elsewhere, which is not followed. Save the data in the file itself."
        )


def _is_all_stored(item: h5py.Dataset) -> bool:
    if item.chunks is None:
        return bool(item.id.get_storage_size())
    return bool(item.id.get_num_chunks() >= np.ceil(np.divide(item.shape, item.chunks)).prod())

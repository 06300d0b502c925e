"""From what a client receives to arrays and tables. NumPy is loaded on use, since most commands need none."""

from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING, Any

from .commands import Reply
from .messages import ArraySpec

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..core.study import Study

ReceivedPage = tuple[Reply, list[bytes]]


def arrays_of(specs: Iterable[ArraySpec], blobs: list[bytes]) -> "dict[str, NDArray[Any]]":
    import numpy as np

    pairs = zip(specs, blobs, strict=True)
    return {spec.name: np.frombuffer(blob, spec.dtype).reshape(spec.shape) for spec, blob in pairs}


def joined_columns(pages: list[ReceivedPage]) -> dict[str, list[str]]:
    parts = [reply.columns for reply, _ in pages if reply.columns]
    columns: dict[str, list[str]] = {name: [] for part in parts for name in part}
    for part, name in product(parts, columns):
        columns[name] += part.get(name, [""] * max(map(len, part.values())))  # a column may be imported meanwhile
    return columns


def joined_study(pages: list[ReceivedPage]) -> "Study":
    import numpy as np

    from ..core.study import Study

    arrays = [arrays_of(reply.arrays, blobs) for reply, blobs in pages]
    spectra = np.concatenate([each["spectra"] for each in arrays], dtype=float)
    columns = {name: np.array(cells, str) for name, cells in joined_columns(pages).items()}
    return Study(arrays[0]["axis"], spectra, columns, "the station's record")

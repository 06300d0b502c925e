"""A chart of bars in plain characters."""

import numpy as np

from ..core.arrays import FloatArray

_BLOCKS = " ▁▂▃▄▅▆▇█"


def bars(shares: FloatArray, rows: int) -> list[str]:
    """A column for each share of the full height, as lines from the top down."""
    fills = np.clip(np.round(shares * rows * 8).astype(int) - 8 * np.arange(rows)[::-1, None], 0, 8)
    return ["".join(_BLOCKS[fill] for fill in row) for row in fills.tolist()]

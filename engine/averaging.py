"""The running average."""

import numpy as np

from ..core.arrays import FloatArray


class RunningAverage:
    """The plain mean of the latest frames. Unlike a decaying one, it holds no trace of any older frame."""

    def __init__(self, capacity: int, pixels: int) -> None:
        self.capacity = capacity
        self.added = 0  # since the last restart
        self._ring = np.zeros((capacity, pixels), np.float32)
        self._sum = np.zeros(pixels, np.float32)

    @property
    def count(self) -> int:
        return min(self.added, self.capacity)

    def restart(self) -> None:
        self.added = 0

    def add(self, light: FloatArray) -> None:
        slot = self._ring[self.added % self.capacity]
        if self.added == 0:
            self._sum[:] = 0
        elif self.added >= self.capacity:
            self._sum -= slot
        slot[...] = light
        self._sum += light
        self.added += 1
        if self.added % (16 * self.capacity) == 0:  # or rounding would build up over weeks
            self._ring.sum(axis=0, out=self._sum)

    def mean(self) -> FloatArray:
        return self._sum * (1 / self.count)

    def frames(self) -> FloatArray:
        """Oldest first."""
        oldest = self.added % self.capacity if self.added > self.capacity else 0
        return np.roll(self._ring, -oldest, axis=0) if oldest else self._ring[: self.count]

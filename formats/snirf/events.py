"""Marks, baselines and spans with no values, as SNIRF's stimuli. MNE makes annotations of them."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from ...core.arrays import FloatArray
from ...core.tissue import NEW_BASELINE
from ...core.trace import TracedFrame

# MNE leaves any BAD span out of epochs. With this prefix its filters skip it too, and so do not spread its NaN.
_BAD = "BAD_ACQ_SKIP"
_MOVED = "probe moved"
_MEANINGFUL_PREFIXES = ("bad", "edge", NEW_BASELINE, _MOVED)
_PRESENT, _GAP = 0, 1


class Events:
    """Told of every frame, and then of every sample."""

    def __init__(self) -> None:
        self.instants_s: dict[str, list[float]] = defaultdict(list)
        self._codes = {"": _PRESENT, "gap": _GAP}
        self._changes: list[tuple[int, int]] = []  # the sample at which each code begins
        self._baseline: int | None = None
        self._moved = False

    def note_frame(self, frame: TracedFrame) -> int:
        """Gives a code for why its changes are absent, if they are."""
        for mark in frame.marks:
            is_ambiguous = mark.name.lower().startswith(_MEANINGFUL_PREFIXES)
            self.instants_s[f"mark: {mark.name}" if is_ambiguous else mark.name].append(mark.time_s)
        if not (changes := frame.tissue):
            return self._codes.setdefault(frame.absent["hbo2_um"][0], len(self._codes))
        if changes.baseline != self._baseline:
            self.instants_s[NEW_BASELINE].append(frame.time_s)
        if self._baseline is not None and changes.moved != self._moved:
            self.instants_s[_MOVED].append(frame.time_s)
        self._baseline, self._moved = changes.baseline, changes.moved
        return _PRESENT

    def note_samples(self, first: int, codes: FloatArray) -> None:
        """A code is NaN in a gap."""
        whole = np.nan_to_num(codes, nan=_GAP).astype(int)
        before = self._changes[-1][1] if self._changes else _PRESENT
        self._changes += [(first + int(at), int(whole[at])) for at in np.flatnonzero(np.diff(whole, prepend=before))]

    def stimuli(self, zero_s: float, period_s: float, samples: int) -> dict[str, list[tuple[float, float, float]]]:
        """For each name, the onset, duration and amplitude of every occurrence."""
        found = {name: [(each - zero_s, 0.0, 1.0) for each in times_s] for name, times_s in self.instants_s.items()}
        causes = list(self._codes)
        for (first, code), (stop, _) in pairwise([*self._changes, (samples, _PRESENT)]):
            if code != _PRESENT:
                found.setdefault(f"{_BAD} {causes[code]}", []).append(
                    (first * period_s, (stop - first) * period_s, 1.0)
                )
        return found

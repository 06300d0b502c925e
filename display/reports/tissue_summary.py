"""What a run of frames showed of the tissue, in a few lines."""

import math
from collections import Counter, defaultdict

from ...core.tissue import CHANGE_NAMES, Cause, advice_for
from ...core.trace import TracedFrame
from .summary import Table

_TITLES = {
    "hbo2_um": "Oxyhaemoglobin, change in uM",
    "hhb_um": "Deoxyhaemoglobin, change in uM",
    "oxcco_um": "Cytochrome oxidase, change in uM",
    "saturation": "Oxygen saturation, estimate in %",
    "pulse": "Pulse, beats a minute",
}


class TissueTally:
    def __init__(self) -> None:
        self._frames: Counter[str] = Counter()
        self._ranges = dict.fromkeys(_TITLES, (math.inf, -math.inf))
        self._causes: dict[str, Counter[Cause]] = defaultdict(Counter)
        self._baselines: set[tuple[str | None, int]] = set()
        self._factors: set[float] = set()
        self._moved = False

    def add(self, frame: TracedFrame) -> None:
        values: dict[str, float | None] = {name: getattr(frame.tissue, name, None) for name in CHANGE_NAMES}
        values["saturation"] = frame.saturation.sto2_percent if frame.saturation else None
        values["pulse"] = frame.pulse.rate_per_min if frame.pulse else None
        for name, value in values.items():
            if value is not None:
                least, most = self._ranges[name]
                self._ranges[name] = min(least, value), max(most, value)
                self._frames[name] += 1
        for absent_name, causes in frame.absent.items():
            self._causes[absent_name][causes[0]] += 1
        if frame.tissue:
            self._baselines.add((frame.measurement, frame.tissue.baseline))
            self._factors.add(frame.tissue.path_length_factor)
            self._moved |= frame.tissue.moved

    def table(self) -> Table:
        rows = []
        for name, title in _TITLES.items():
            if self._frames[name]:
                rows.append([title, f"{self._frames[name]:,}", "{:.1f} to {:.1f}".format(*self._ranges[name])])
            else:
                rows.append([title, "0", advice_for(self._causes[name].most_common(1)[0][0])])
        factors = " and ".join(f"{each:g}" for each in sorted(self._factors))
        caption = f"With a path length factor of {factors}." if factors else ""
        return Table("The tissue", ["", "Frames", "Range"], rows, caption)

    def cautions(self) -> list[str]:
        if self._moved:
            return ["The probe slipped or lifted, which adds a step to the frames marked `moved`."]
        if any(number > 1 for _, number in self._baselines):
            return ["A new baseline was taken after a slip, a lift or a long gap. Compare changes only within one."]
        return []

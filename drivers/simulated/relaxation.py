"""How the lamp and the blood follow a change: not at once, but with a time constant."""

import math
from dataclasses import dataclass, replace

LONG_AGO_S = -1e12


@dataclass(frozen=True)
class Relaxation:
    """A level that closes in on its goal exponentially."""

    time_constant_s: float
    level: float
    goal: float
    since_s: float = LONG_AGO_S

    def mean(self, start_s: float, stop_s: float) -> float:
        length = (stop_s - start_s) / self.time_constant_s
        averaged = -math.expm1(-length) / length if length else 1.0
        left = math.exp(-max(start_s - self.since_s, 0) / self.time_constant_s)
        return self.goal + (self.level - self.goal) * left * averaged

    def toward(self, goal: float, at_s: float) -> "Relaxation":
        return self if goal == self.goal else replace(self, level=self.mean(at_s, at_s), goal=goal, since_s=at_s)

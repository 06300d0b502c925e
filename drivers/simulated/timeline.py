"""Which scene holds when, with the lifts between placements and the slow responses of the lamp and the blood."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from ...core.scene import Scene
from .circulation import Circulation
from .movement import Placement, blood_swings
from .options import SimulatorOptions
from .relaxation import LONG_AGO_S, Relaxation

LIFT_S = 0.3
_DRIFT_COOLING = 0.03
_DRIFT_TIME_CONSTANT_S = 1.5
_SINKING_TIME_CONSTANT_S = 120.0
_where_the_probe_is = attrgetter("target", "subject", "tissue_class", "placement", "separation_mm", "fiber_um")
_start_s = attrgetter("start_s")


@dataclass(frozen=True)
class Period:
    """From one change of scene to the next."""

    start_s: float
    scene: Scene
    lands_s: float  # the probe is in the air until then
    lifts: int
    placement: Placement
    cooling: Relaxation  # of the filament, as a share of its temperature
    sinking: Relaxation  # how much of the option `drift` has come about since the probe landed, from 0 to 1
    circulation: Circulation


class Timeline:
    def __init__(self, seed: int, options: SimulatorOptions, scene: Scene) -> None:
        self._seed = seed
        self._swings = blood_swings(options)
        cooling = Relaxation(_DRIFT_TIME_CONSTANT_S, 0, _cooling_goal(scene))
        sinking = _sinking_from(0.0)  # counted from long ago, it would be over before the first frame
        circulation = Circulation.settled(scene.cuff)
        self._periods = [Period(LONG_AGO_S, scene, LONG_AGO_S, 0, self._place(scene, 0), cooling, sinking, circulation)]

    def change(self, scene: Scene, at_s: float) -> None:
        """Takes the place of any change planned for later."""
        at_s = max(at_s, LONG_AGO_S)
        index = self._index(at_s)
        last = self._periods[index]
        cooling = last.cooling.toward(_cooling_goal(scene), at_s)
        circulation = last.circulation if scene.subject == last.scene.subject else Circulation.settled(cuff=False)
        circulation = circulation.with_cuff(scene.cuff, at_s)
        period = replace(last, start_s=at_s, scene=scene, cooling=cooling, circulation=circulation)
        if _where_the_probe_is(scene) != _where_the_probe_is(last.scene):
            lifts, lands_s = last.lifts + 1, at_s + LIFT_S
            placement = self._place(scene, lifts)
            period = replace(period, lands_s=lands_s, lifts=lifts, placement=placement, sinking=_sinking_from(lands_s))
        self._periods[index + 1 :] = [period]

    def forget_before(self, time_s: float) -> None:
        del self._periods[: self._index(time_s)]

    def scene_at(self, time_s: float) -> Scene:
        return self._periods[self._index(time_s)].scene

    def spans(self, start_s: float, stop_s: float) -> Iterator[tuple[float, float, Scene, Period]]:
        """Cut an exposure at every change, giving the start, the stop and what the probe sees in each piece."""
        while start_s < stop_s:
            index = self._index(start_s)
            period = self._periods[index]
            until_s = min(stop_s, self._periods[index + 1].start_s) if index + 1 < len(self._periods) else stop_s
            scene = period.scene
            if start_s < period.lands_s:
                until_s = min(until_s, period.lands_s)
                scene = scene.model_copy(update={"target": "air"})
            yield start_s, until_s, scene, period
            start_s = until_s

    def _index(self, time_s: float) -> int:
        return bisect_right(self._periods, time_s, lo=1, key=_start_s) - 1

    def _place(self, scene: Scene, lifts: int) -> Placement:
        random = np.random.default_rng([self._seed, lifts, scene.subject, scene.placement, 1])
        return Placement(scene, self._swings, random)


def _sinking_from(landed_s: float) -> Relaxation:
    return Relaxation(_SINKING_TIME_CONSTANT_S, level=0.0, goal=1.0, since_s=landed_s)


def _cooling_goal(scene: Scene) -> float:
    return _DRIFT_COOLING if "lamp_drift" in scene.faults else 0.0

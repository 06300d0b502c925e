"""The blood of a limb under a cuff, and after its release.

The sizes and times were chosen so that the light at 30 mm follows a real forearm's. That arm grew brighter under the
cuff: blood pools only while the cuff inflates, and then drains from under the probe.
"""

from dataclasses import dataclass, replace

from .relaxation import Relaxation

# The time constants of each part of `Circulation`: under the cuff, and after its release.
_TIME_CONSTANTS_S = {"stopped": (1.5, 5.0), "drained": (25.0, 4.0), "starved": (80.0, 7.0), "dilated": (40.0, 40.0)}
# What each does in full, as shares of the resting volume or saturation.
_POOLED_VOLUME = 0.05  # the veins close before the arteries
_DRAINED_VOLUME = 0.26
_STARVED_SATURATION = 0.36
_FLUSHED_VOLUME = 0.12
_FLUSHED_SATURATION = 0.2
_RECOVERED_AFTER_S = 600.0  # by then, under a millionth of the overshoot is left


@dataclass(frozen=True)
class Blood:
    """Each is a multiple of its value at rest."""

    volume: float = 1.0
    saturation: float = 1.0
    pulse: float = 1.0


@dataclass(frozen=True)
class Circulation:
    """Each part rises from 0 toward 1 under the cuff, and sinks back without it."""

    stopped: Relaxation  # the flow
    drained: Relaxation  # the vessels under the probe
    starved: Relaxation  # of oxygen, which the tissue goes on using
    dilated: Relaxation  # the arterioles, in answer

    @classmethod
    def settled(cls, cuff: bool) -> "Circulation":
        """As if the cuff had always been on, or off."""
        level = float(cuff)
        return cls(*(Relaxation(cuffed_s, level, level) for cuffed_s, _ in _TIME_CONSTANTS_S.values()))

    def with_cuff(self, cuff: bool, at_s: float) -> "Circulation":
        parts = {}
        for name, (cuffed_s, released_s) in _TIME_CONSTANTS_S.items():
            turned = getattr(self, name).toward(float(cuff), at_s)
            parts[name] = replace(turned, time_constant_s=cuffed_s if cuff else released_s)
        return Circulation(**parts)

    def at_rest(self, time_s: float) -> bool:
        return not self.stopped.goal and time_s > self.stopped.since_s + _RECOVERED_AFTER_S

    def blood(self, start_s: float, stop_s: float) -> Blood:
        """The mean over a span that is short beside the time constants."""
        stopped, drained, starved, dilated = (
            part.mean(start_s, stop_s) for part in (self.stopped, self.drained, self.starved, self.dilated)
        )
        flow = 1 - stopped
        flush = flow * dilated  # wide vessels fill only once blood flows again, which makes the overshoot
        return Blood(
            volume=1 + _POOLED_VOLUME * stopped - _DRAINED_VOLUME * drained + _FLUSHED_VOLUME * flush,
            saturation=1 - _STARVED_SATURATION * starved + _FLUSHED_SATURATION * flush,
            pulse=flow,
        )

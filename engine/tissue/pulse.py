"""The pulse in the level of the light. It shows that the probe is in contact with living tissue."""

from collections import deque
from functools import cache
from itertools import chain

import numpy as np

from ...core.arrays import FloatArray
from ...core.smoothing import middle
from ...core.tissue import Absence, Cause, Pulse

LONGEST_PERIOD_S = 0.16  # between frames: two to a beat at 187 a minute
_RATES_HZ = (0.6, 3.1)
_SAMPLE_S = 0.04  # quicker frames are averaged down to this
_SHORTEST_WINDOW_S, _WINDOW_S, _RENEWED_S = 5.0, 8.0, 1.0
_POINTS = round(_WINDOW_S / _SAMPLE_S)
_CYCLES = np.arange(
    _RATES_HZ[0] * _SHORTEST_WINDOW_S, _RATES_HZ[1] * _WINDOW_S, 0.1
)  # in a window; 0.75 a minute apart
_LEAST_PROMINENCE = 40.0  # of the peak's power over the median. Noise alone seldom reaches this
_LEAST_FUNDAMENTAL = 0.2  # of the peak's power, at half its rate, for the peak to be taken for a harmonic


class PulseWatch:
    """`found` is the pulse, or why there is none. It is renewed once a second."""

    def __init__(self, integration_ms: float, off_pace: bool = False) -> None:
        self._exposure_s = integration_ms / 1000
        self._lacking: tuple[Cause, ...] = ()  # why these frames can never show a pulse
        if off_pace:
            self._lacking = (Absence.SIMULATED_SPEED,)
        elif self._exposure_s > LONGEST_PERIOD_S:
            self._lacking = (Absence.SLOW_FRAMES,)
        self._samples: deque[tuple[float, float]] = deque(maxlen=_POINTS)  # stamp and level
        self.found: Pulse | tuple[Cause, ...]
        self.restart()

    def restart(self, causes: tuple[Cause, ...] = (Absence.LISTENING,)) -> None:
        self._samples.clear()
        self._total, self._frames, self._due_s = 0.0, 0, 0.0
        self.found = self._lacking or causes

    def add(self, level: float, stamp_s: float) -> None:
        """For a good frame."""
        if self._lacking:
            return
        if not self._samples:
            self.restart()
            self._samples.append((stamp_s, level))
            self._due_s = stamp_s + _SHORTEST_WINDOW_S
            return
        self._total += level
        self._frames += 1
        if stamp_s - self._samples[-1][0] >= _SAMPLE_S:
            self._samples.append((stamp_s, self._total / self._frames))
            self._total, self._frames = 0.0, 0
            if stamp_s >= self._due_s:
                self._due_s, self.found = stamp_s + _RENEWED_S, self._look()

    def _look(self) -> Pulse | tuple[Cause, ...]:
        while self._samples[0][0] <= self._samples[-1][0] - _WINDOW_S:
            self._samples.popleft()
        stamps_s, levels = np.fromiter(chain.from_iterable(self._samples), float).reshape(-1, 2).T
        span_s = self._samples[-1][0] - self._samples[0][0]
        if span_s >= LONGEST_PERIOD_S * (stamps_s.size - 1):
            return (Absence.SLOW_FRAMES,)
        if levels.min() <= 0:
            return (Absence.NO_PULSE,)
        even = np.interp(stamps_s[0] + span_s / (_POINTS - 1) * np.arange(_POINTS), stamps_s, np.log(levels))
        possible = slice(*np.searchsorted(_CYCLES, np.multiply(_RATES_HZ, span_s)))
        rates_hz, powers = _CYCLES[possible] / span_s, np.square(_waves()[:, possible] @ even).sum(axis=0)
        peak = _beat(rates_hz, powers)
        if peak is None:
            return (Absence.NO_PULSE,)
        # An exposure, and the line drawn from one frame to the next, each blur the wave.
        rate_hz, period_s = rates_hz.item(peak), span_s / (stamps_s.size - 1)
        by_exposure, by_line = np.sinc([rate_hz * self._exposure_s, rate_hz * period_s]).tolist()
        return Pulse(round(60 * rate_hz, 1), round(200 * powers.item(peak) ** 0.5 / (by_exposure * by_line**2), 3))


@cache
def _waves() -> FloatArray:
    """Cosine and sine, by `_CYCLES`, by points: the weights that give each wave's amplitude.

    They leave out a cubic first, which holds the slow waves of breathing and of the vessels.
    """
    places, window = np.linspace(0, 1, _POINTS), np.hanning(_POINTS)
    phases, trends = 2 * np.pi * np.outer(_CYCLES, places), np.linalg.qr(np.vander(places, 4)).Q
    waves = np.stack([np.cos(phases), np.sin(phases)]) * (2 * window / window.sum())
    return np.asarray(waves - waves @ trends @ trends.T)


def _beat(rates_hz: FloatArray, powers: FloatArray) -> int | None:
    """The place of the heart's own rate. An end of the range is no peak, but the flank of a slower wave."""
    peaks = 1 + np.flatnonzero((powers[1:-1] > powers[:-2]) & (powers[1:-1] >= powers[2:]))
    if not peaks.size:
        return None
    tallest = int(peaks[powers[peaks].argmax()])
    if powers[tallest] < max(_LEAST_PROMINENCE * middle(powers), 0.5 * powers.max()):
        return None
    at_half = peaks[np.abs(2 * rates_hz[peaks] - rates_hz[tallest]) < 0.15]
    return next((int(each) for each in at_half if powers[each] > _LEAST_FUNDAMENTAL * powers[tallest]), tallest)

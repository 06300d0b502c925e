"""The pulse in the level of the light. It shows that the probe is in contact with living tissue."""

from collections import deque

import numpy as np

from ...core.arrays import FloatArray
from ...core.tissue import Absence, Cause, Pulse

LONGEST_PERIOD_S = 0.16  # between frames: two to a beat at 187 a minute
_RATES_HZ = (0.6, 3.1)
_SAMPLE_S = 0.04  # quicker frames are averaged down to this
_SHORTEST_WINDOW_S, _WINDOW_S, _RENEWED_S = 5.0, 8.0, 1.0
_TRANSFORM_SIZE = 2048  # a step of 0.7 a minute
_LEAST_PROMINENCE = 40.0  # of the peak's power over the median. Noise alone seldom reaches this
_LEAST_FUNDAMENTAL = 0.2  # of the peak's power, at half its rate, for the peak to be taken for a harmonic


class PulseWatch:
    """`found` is the pulse, or why there is none. It is renewed once a second."""

    def __init__(self, integration_ms: float) -> None:
        self._exposure_s = integration_ms / 1000
        self._samples: deque[tuple[float, float]] = deque(maxlen=round(_WINDOW_S / _SAMPLE_S))  # stamp and level
        self.found: Pulse | tuple[Cause, ...]
        self.restart()

    def restart(self, causes: tuple[Cause, ...] = (Absence.LISTENING,)) -> None:
        self._samples.clear()
        self._total, self._frames, self._due_s = 0.0, 0, 0.0
        self.found = (Absence.SLOW_FRAMES,) if self._exposure_s > LONGEST_PERIOD_S else causes

    def add(self, level: float, stamp_s: float) -> None:
        """For a good frame."""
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
        stamps_s, levels = np.array(self._samples).T
        recent = stamps_s > stamps_s[-1] - _WINDOW_S
        stamps_s, levels = stamps_s[recent], levels[recent]
        if stamps_s[-1] - stamps_s[0] >= LONGEST_PERIOD_S * (stamps_s.size - 1):
            return (Absence.SLOW_FRAMES,)
        if levels.min() <= 0:
            return (Absence.NO_PULSE,)
        even = np.interp(np.arange(stamps_s[0], stamps_s[-1], _SAMPLE_S), stamps_s, np.log(levels))
        rates_hz, amplitudes = _amplitudes(even)
        peak = _beat(rates_hz, amplitudes**2)
        if peak is None:
            return (Absence.NO_PULSE,)
        # An exposure, and the line drawn from one frame to the next, each blur the wave.
        period_s = (stamps_s[-1] - stamps_s[0]) / (stamps_s.size - 1)
        kept = np.sinc(rates_hz[peak] * self._exposure_s) * np.sinc(rates_hz[peak] * period_s) ** 2
        return Pulse(round(60 * float(rates_hz[peak]), 1), round(200 * float(amplitudes[peak] / kept), 3))


def _amplitudes(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """At each rate that a pulse can have, without the slow waves of breathing and of the vessels."""
    trends = np.vander(np.linspace(-1, 1, values.size), 4)
    values = values - trends @ np.linalg.solve(trends.T @ trends, trends.T @ values)
    window, rates_hz = np.hanning(values.size), np.fft.rfftfreq(_TRANSFORM_SIZE, _SAMPLE_S)
    possible = (rates_hz >= _RATES_HZ[0]) & (rates_hz <= _RATES_HZ[1])
    return rates_hz[possible], 2 * np.abs(np.fft.rfft(values * window, _TRANSFORM_SIZE))[possible] / window.sum()


def _beat(rates_hz: FloatArray, powers: FloatArray) -> int | None:
    """The place of the heart's own rate. An end of the range is no peak, but the flank of a slower wave."""
    peaks = 1 + np.flatnonzero((powers[1:-1] > powers[:-2]) & (powers[1:-1] >= powers[2:]))
    if not peaks.size:
        return None
    tallest = int(peaks[powers[peaks].argmax()])
    if powers[tallest] < max(_LEAST_PROMINENCE * np.median(powers), 0.5 * powers.max()):
        return None
    at_half = peaks[np.abs(2 * rates_hz[peaks] - rates_hz[tallest]) < 0.15]
    return next((int(each) for each in at_half if powers[each] > _LEAST_FUNDAMENTAL * powers[tallest]), tallest)

"""What varies while the probe is on a target: how it sits, the blood under it, and a hand that shakes it."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from ...core.scene import Scene
from ...models.optics.chromophores import GRID_NM
from .options import SimulatorOptions
from .tissue import TYPICAL_SUBJECT, subject_tissue

# Scatter between placements: of the logarithm of the light, of its slope, and of the share of blood pressed out.
_PLACEMENT_SCATTER = {"tissue": (0.04, 0.01, 2e-4), "phantom": (0.01, 0.001, 0.0)}
_SHAKE_HZ = np.geomspace(0.07, 6, 14)
_SHAKE_GAIN = 0.25
_SHAKE_TILT = 0.04
_SHAKE_STEP_S = 0.02


@dataclass(frozen=True)
class Waves:
    hertz: FloatArray
    amplitudes: FloatArray
    phases: FloatArray

    @classmethod
    def draw(cls, hertz: FloatArray, amplitudes: FloatArray, random: np.random.Generator) -> "Waves":
        return cls(hertz, amplitudes, random.uniform(0, 2 * np.pi, hertz.size))

    def mean(self, middle_s: FloatArray | float, length_s: float) -> FloatArray:
        """Their sum, averaged over spans of one length."""
        waves = np.sin(np.multiply.outer(middle_s, 2 * np.pi * self.hertz) + self.phases)
        total: FloatArray = waves @ (self.amplitudes * np.sinc(self.hertz * length_s))
        return total


@dataclass(frozen=True)
class Contact:
    """How light gets through, over some span of time."""

    log_gain: float
    tilt: float  # added to `log_gain` for each 200 nm past 800
    arterial_blood: float  # shares of the volume, over what the tissue holds at rest
    mixed_blood: float


def blood_swings(options: SimulatorOptions) -> tuple[float, float]:
    """The shares of blood that give the pulse and the vasomotion their stated sizes in a typical person."""
    typical = subject_tissue(TYPICAL_SUBJECT, "control", options).response(Scene().separation_mm)
    at_800_nm = np.searchsorted(GRID_NM, 800)
    return options.pulse / typical.arterial_loss[at_800_nm], options.vasomotion / typical.mixed_loss[at_800_nm]


class Placement:
    """One setting-down of the probe."""

    def __init__(self, scene: Scene, swings: tuple[float, float], random: np.random.Generator) -> None:
        scatter = _PLACEMENT_SCATTER.get(scene.target, (0.0, 0.0, 0.0))
        self._log_gain, self._tilt, self._pressed_blood = random.normal(0, scatter).tolist()
        heart_hz = random.uniform(0.9, 1.25)
        self._pulse = Waves.draw(heart_hz * np.array([1, 2]), swings[0] * np.array([1, 0.25]), random)
        slow_hz = random.uniform(0.8, 1.2, 2) * np.array([0.1, 0.035])
        self._vasomotion = Waves.draw(slow_hz, swings[1] * np.array([0.8, 0.6]), random)
        shake_hz = _SHAKE_HZ * random.uniform(0.88, 1.12, _SHAKE_HZ.size)
        unit_variance = np.full(shake_hz.size, np.sqrt(2 / shake_hz.size))
        self._shake_gain = Waves.draw(shake_hz, _SHAKE_GAIN * unit_variance, random)
        self._shake_tilt = Waves.draw(shake_hz, _SHAKE_TILT * unit_variance, random)

    def contact(self, start_s: float, stop_s: float, shaken: bool) -> Contact:
        span = (start_s + stop_s) / 2, stop_s - start_s
        log_gain, tilt = self._log_gain, self._tilt
        if shaken:
            log_gain += self._shaken_log_gain(start_s, stop_s)
            tilt += float(self._shake_tilt.mean(*span))
        mixed_blood = self._pressed_blood + float(self._vasomotion.mean(*span))
        return Contact(log_gain, tilt, float(self._pulse.mean(*span)), mixed_blood)

    def _shaken_log_gain(self, start_s: float, stop_s: float) -> float:
        """The swings are too large to average as logarithms. A loose probe loses light more often than it gains."""
        steps = int((stop_s - start_s) / _SHAKE_STEP_S) + 1
        step_s = (stop_s - start_s) / steps
        log_gains = self._shake_gain.mean(start_s + (np.arange(steps) + 0.5) * step_s, step_s)
        return float(np.log(np.exp(log_gains).mean())) - _SHAKE_GAIN

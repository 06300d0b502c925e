"""The whole simulated instrument, with no clock: the caller says when each exposure starts."""

from itertools import pairwise

import numpy as np

from ...core.arrays import FloatArray
from ...core.scene import Scene
from ...core.settings import Settings
from ..protocol import Readout, check_exposure
from .detector import INTEGRATION_RANGE_MS, Detector, Truth
from .optics import Optics, Rendering
from .options import SimulatorOptions
from .relaxation import Relaxation
from .sources import filament_k, planck
from .timeline import Period, Timeline

_STRAY_SHARE_OF_PEAK = 5e-4
_COLD_LAMP_COOLING = 0.015  # of the filament's temperature, until the bulb and its holder have warmed
_WARM_UP_TIME_CONSTANT_S = 10.0
_BLOOD_STEP_S = 1.0
_MOST_BLOOD_STEPS = 32  # a cohort asks for the mean over minutes


class Bench:
    """The same seed and calls give the same frames. The probe has always been on `scene`, by default on tissue."""

    def __init__(self, seed: int, options: SimulatorOptions | None = None, scene: Scene | None = None) -> None:
        self.options = options or SimulatorOptions()
        self.detector = Detector(seed, self.options)
        self.instrument = self.detector.instrument
        self._optics = Optics(self.instrument.raw_axis, self.options)
        self._timeline = Timeline(seed, self.options, scene or Scene())
        self._tilt_axis = (self.instrument.raw_axis - 800) / 200
        cold = _COLD_LAMP_COOLING if self.options.lamp else 0.0
        self._warm_up = Relaxation(_WARM_UP_TIME_CONSTANT_S, cold, cold)
        self._last_counts: FloatArray | None = None

    def set_scene(self, scene: Scene, at_s: float) -> None:
        """Any move but a slip lifts the probe for 0.3 s first. Changes may be planned ahead, in order of time."""
        self._timeline.change(scene, at_s)

    def forget_before(self, time_s: float) -> None:
        """Let go of scenes that no exposure will reach back to, so that a long run does not grow."""
        self._timeline.forget_before(time_s)

    def expose(self, start_s: float, settings: Settings) -> Readout:
        truth = self.truth(start_s, settings)
        self._warm_up = self._warm_up_with(settings, start_s)
        frozen = "frozen" in self._timeline.scene_at(start_s + settings.integration_ms / 1000).faults
        if self._last_counts is None or not frozen:
            self._last_counts = self.detector.read(truth)
        return Readout(self._last_counts.copy(), self.options.detector_c)

    def truth(self, start_s: float, settings: Settings) -> Truth:
        """What `expose` would give without noise, and that noise's size. It changes nothing, and never freezes."""
        check_exposure("simulator", settings.integration_ms, INTEGRATION_RANGE_MS)
        light_per_ms = self.light_per_ms(start_s, settings.integration_ms / 1000, settings)
        return self.detector.truth(light_per_ms, settings.integration_ms)

    def light_per_ms(self, start_s: float, length_s: float, settings: Settings) -> FloatArray:
        """The mean light on each pixel over any length of time, in counts."""
        switched_off = self.options.lamp and not settings.lamp_on
        shut = self.options.shutter and not settings.shutter_open
        warm_up = self._warm_up_with(settings, start_s)
        light = np.zeros(self.options.pixels)
        for from_s, to_s, scene, period in self._timeline.spans(start_s, start_s + length_s):
            rendering = self._optics.at_rest(scene)
            share = (to_s - from_s) / length_s
            light += share * rendering.room
            if switched_off or shut:
                continue
            cooling = period.cooling.mean(from_s, to_s) + warm_up.mean(from_s, to_s)
            lamp_share = share * self._cooled(scene, cooling)
            if scene.target == "tissue" and not period.circulation.at_rest(from_s):
                light += lamp_share * self._through_changing_blood(from_s, to_s, scene, period)
            else:
                light += lamp_share * self._passed(from_s, to_s, scene, period, rendering) * rendering.lamp
            if "partial_contact" in scene.faults:
                light += lamp_share * rendering.skipped
        light += _STRAY_SHARE_OF_PEAK * light.max()
        return light

    def _through_changing_blood(self, from_s: float, to_s: float, scene: Scene, period: Period) -> FloatArray:
        """A cuff moves the blood too far for a linear loss, so the diffusion model is solved anew at each step."""
        steps = min(int((to_s - from_s) / _BLOOD_STEP_S) + 1, _MOST_BLOOD_STEPS)
        light = np.zeros(self.options.pixels)
        for start_s, stop_s in pairwise(np.linspace(from_s, to_s, steps + 1).tolist()):
            blood = period.circulation.blood(start_s, stop_s)
            rendering = self._optics.render(scene, blood)
            light += self._passed(start_s, stop_s, scene, period, rendering, blood.pulse) * rendering.lamp
        return light / steps

    def _passed(
        self, from_s: float, to_s: float, scene: Scene, period: Period, rendering: Rendering, pulse: float = 1.0
    ) -> FloatArray:
        """What the placement, the pulse, vasomotion and drift make of the rendered lamp light, as a factor."""
        contact = period.placement.contact(from_s, to_s, shaken="motion" in scene.faults)
        absorbed = pulse * contact.arterial_blood * rendering.arterial_loss + contact.mixed_blood * rendering.mixed_loss
        if self.options.drift:
            absorbed += period.sinking.mean(from_s, to_s) * rendering.drift_loss
        passed: FloatArray = np.exp(contact.log_gain + contact.tilt * self._tilt_axis - absorbed)
        return passed

    def _warm_up_with(self, settings: Settings, at_s: float) -> Relaxation:
        return self._warm_up.toward(_COLD_LAMP_COOLING if self.options.lamp and not settings.lamp_on else 0.0, at_s)

    def _cooled(self, scene: Scene, cooling: float) -> FloatArray | float:
        """The share of its light that a cooler filament keeps."""
        if not cooling:
            return 1.0
        warm_k = filament_k(scene.lamp_age_h)
        return planck(self.instrument.raw_axis, warm_k * (1 - cooling)) / planck(self.instrument.raw_axis, warm_k)

"""From a scene to the light on each pixel: target, fiber, grating and the silicon's response."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.scene import Scene
from ...models.optics.chromophores import GRID_NM
from .circulation import Blood
from .options import SimulatorOptions
from .sources import filtered_daylight_spectrum, filtered_tube_spectrum, lamp_spectrum, room_spectrum
from .tissue import Response, phantom_reflectance, subject_tissue

_SENSITIVITY = np.exp(-(((GRID_NM - 680) / 230) ** 2)) / (1 + np.exp((GRID_NM - 1020) / 25))
_LAMP_COUNTS_PER_MS = 2.26e11  # through a 1,000 um fiber, for a reflectance of 1 per mm^2
_ROOM_COUNTS_PER_MS = 27.0  # what leaks in around a probe on the skin, through the same fiber
_TUBE_COUNTS_PER_MS = 505.0  # likewise, for the fault `tube_light`
_DAYLIGHT_COUNTS_PER_MS = 64.0  # and for `daylight`
_PRESSED_TARGETS = ("tissue", "phantom")  # the probe touches these, so it can slip or lose contact
_SKIPPED_PER_MM2 = 1.4e-7  # lamp light that crosses the gap under a tilted probe, as a reflectance at 20 mm
_FLAT_REFLECTANCE = {"tile": 2.6e-5, "air": 1e-9, "cap": 0.0}
# Room light that reaches the fiber, in the dim room and with the lights on. The tile stands off from the probe.
_ROOM_LEAK = {"tissue": (0, 1), "phantom": (0, 1), "tile": (0, 10), "air": (0.2, 10), "cap": (0, 0)}
_CRACK_GAP_NM = 27_000
_CRACK_FACE_REFLECTANCE = 0.045
_CRACK_TRANSMISSION = 0.55


@dataclass(frozen=True)
class Rendering:
    """On the pixels. Light is in counts per ms, and the losses are those of `Response`."""

    lamp: FloatArray  # by way of the target
    skipped: FloatArray  # the lamp's too, but it never entered the target
    room: FloatArray
    arterial_loss: FloatArray
    mixed_loss: FloatArray
    drift_loss: FloatArray  # how far the logarithm of `lamp` falls once the option `drift` has run its course


class Optics:
    def __init__(self, axis_nm: FloatArray, options: SimulatorOptions) -> None:
        self._axis_nm = axis_nm
        self._options = options
        self.at_rest = lru_cache(maxsize=16)(self.render)
        self._line_shapes = lru_cache(maxsize=8)(self._work_out_line_shapes)

    def render(self, scene: Scene, blood: Blood | None = None) -> Rendering:
        """Without `blood`, tissue is at rest."""
        response = self._response(scene, blood)
        collected = _SENSITIVITY * (scene.fiber_um / 1000) ** 2
        if "cracked_fiber" in scene.faults:
            collected = collected * _crack_transmission()
        source = _LAMP_COUNTS_PER_MS * self._options.lamp_power * lamp_spectrum(scene.lamp_age_h)
        coupling = scene.coupling if scene.target in _PRESSED_TARGETS else 1.0
        points, weights = self._line_shapes(scene.fiber_um, scene.wavelength_shift_nm)

        def on_pixels(spectrum: FloatArray) -> FloatArray:
            blurred: FloatArray = np.einsum("pk,pk->p", spectrum[points], weights)
            return blurred

        mixed_loss = on_pixels(response.mixed_loss)
        return Rendering(
            lamp=on_pixels(source * response.reflectance * collected * coupling),
            skipped=on_pixels(source * _skipped_per_mm2(scene) * collected),
            room=on_pixels(_room_light(scene) * collected),
            arterial_loss=on_pixels(response.arterial_loss),
            mixed_loss=mixed_loss,
            drift_loss=self._drifted_blood(scene, response) * mixed_loss,
        )

    def _drifted_blood(self, scene: Scene, response: Response) -> float:
        """The added share of blood that takes the share `drift` of the light at 800 nm."""
        if scene.target != "tissue":
            return 0.0
        return float(-np.log1p(-self._options.drift) / np.interp(800, GRID_NM, response.mixed_loss))

    def _response(self, scene: Scene, blood: Blood | None) -> Response:
        if scene.target == "tissue":
            tissue = subject_tissue(scene.subject, scene.tissue_class, self._options)
            if blood is not None:
                tissue = tissue.with_blood(blood)
            return tissue.response(scene.separation_mm)
        bloodless = np.zeros_like(GRID_NM)
        if scene.target == "phantom":
            return Response(phantom_reflectance(scene.separation_mm), bloodless, bloodless)
        return Response(np.full_like(GRID_NM, _FLAT_REFLECTANCE[scene.target]), bloodless, bloodless)

    def _work_out_line_shapes(self, fiber_um: float, shift_nm: float) -> tuple[IntArray, FloatArray]:
        """The grid points that each pixel sees, and their weights. The fiber is the slit, so a wide one blurs."""
        sigma_nm = float(np.hypot(2.2, 0.0035 * fiber_um)) / 2.355
        centres_nm = (self._axis_nm - shift_nm)[:, None]
        reach = int(5 * sigma_nm) + 1
        points = np.searchsorted(GRID_NM, centres_nm) + np.arange(-reach, reach)
        weights = np.exp(-0.5 * ((GRID_NM[points] - centres_nm) / sigma_nm) ** 2)
        return points, weights / weights.sum(axis=1, keepdims=True)


def _room_light(scene: Scene) -> FloatArray:
    """All that reaches a 1,000 um fiber from the room."""
    dim_leak, lit_leak = _ROOM_LEAK[scene.target]
    light = _ROOM_COUNTS_PER_MS * (lit_leak if "room_light" in scene.faults else dim_leak) * room_spectrum()
    if "tube_light" in scene.faults:
        light += _TUBE_COUNTS_PER_MS * lit_leak * filtered_tube_spectrum()
    if "daylight" in scene.faults:
        light += _DAYLIGHT_COUNTS_PER_MS * lit_leak * filtered_daylight_spectrum()
    return light


def _skipped_per_mm2(scene: Scene) -> float:
    """Light in the gap only spreads, so it falls far more slowly with separation than light in tissue does."""
    if "partial_contact" not in scene.faults or scene.target not in _PRESSED_TARGETS:
        return 0.0
    return _SKIPPED_PER_MM2 * (20 / scene.separation_mm) ** 2


def _crack_transmission() -> FloatArray:
    """The two faces of a break scatter light away, and make an etalon of the air between them."""
    finesse = 4 * _CRACK_FACE_REFLECTANCE / (1 - _CRACK_FACE_REFLECTANCE) ** 2
    airy: FloatArray = 1 / (1 + finesse * np.sin(2 * np.pi * _CRACK_GAP_NM / GRID_NM) ** 2)
    return _CRACK_TRANSMISSION * airy

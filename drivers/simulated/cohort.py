"""A whole study measured on the simulated bench, as the station would export it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.scene import Scene
from ...core.settings import Probe, Settings
from ...core.study import Study
from .bench import Bench
from .detector import FULL_SCALE, INTEGRATION_RANGE_MS
from .options import SimulatorOptions
from .timeline import LIFT_S

FIRST_SUBJECT = 1000  # lower numbers are left for subjects that no model has seen
_CALIBRATION_FRAMES = 64
_LAMP_WARM_UP_S = 600.0
_WELL_EXPOSED_COUNTS = 0.6 * FULL_SCALE
_USABLE_SHARE_OF_PEAK = 0.01


@dataclass(frozen=True)
class _Average:
    """Frames averaged, less their dark, on the good active pixels. Light and its noise are in counts per ms."""

    light: FloatArray
    noise: FloatArray
    integration_ms: float
    duration_s: float


def simulate_cohort(
    subjects_per_class: int,
    seed: int,
    probes: Sequence[Probe] = (Probe(),),
    placements: int = 2,
    *,
    options: SimulatorOptions | None = None,
    first_subject: int = FIRST_SUBJECT,
    frames: int = 64,
    max_integration_ms: float = INTEGRATION_RANGE_MS[1],
    max_duration_s: float = np.inf,
    noise: bool = True,
) -> Study:
    """Reflectance, in a row for each subject, probe and placement, each with a dark and a reference of its own.

    Parameters
    ----------
    subjects_per_class : int
        Simulated people in each of the classes "control" and "disease".
    seed : int
        Picks the unit, the placements and the noise, but not the people.
    probes : list of Probe, optional
        Separations in mm and fibers in um. What a probe leaves unstated is 20 mm and 1000 um.
    placements : int, default 2
        Rows for each subject and probe.
    options : SimulatorOptions, optional
        The bench and the tissue.
    first_subject : int, default 1000
        Picks the people. A test set needs another number, such as 2000.
    frames : int, default 64
        Frames in each row's average, or fewer where they would take over `max_duration_s`.
    max_integration_ms, max_duration_s : float, optional
        The longest exposure, and the longest time for one row.
    noise : bool, default True
        False gives the same rows without the detector's noise.

    Returns
    -------
    Study
        Marked as simulated.

    Examples
    --------
    >>> len(optaxon.simulate_cohort(10, seed=1))
    40
    """
    if min(subjects_per_class, len(probes), placements, frames) < 1:
        raise UserError("A simulated cohort needs at least one subject in each class, probe, placement and frame.")
    longest_ms = min(max_integration_ms, INTEGRATION_RANGE_MS[1])
    if min(longest_ms, 1000 * max_duration_s) < INTEGRATION_RANGE_MS[0]:
        raise UserError(f"The simulator's shortest exposure is {INTEGRATION_RANGE_MS[0]:g} ms. Allow at least that.")
    station = _CohortBench(Bench(seed, options), np.random.default_rng([seed, 2]) if noise else None)
    spectra, rows = [], []
    for index, probe, placement in product(range(2 * subjects_per_class), probes, range(placements)):
        scene = Scene(
            subject=first_subject + index,
            tissue_class="disease" if index % 2 else "control",
            placement=placement,
            **probe.model_dump(exclude_none=True),
        )
        sample = station.average(scene, frames, longest_ms, max_duration_s)
        spectra.append(station.reflectance(sample, scene.fiber_um))
        rows.append(_describe(scene, sample))
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return Study(station.axis, np.array(spectra), columns, "the simulated cohort")


def population_spectra(
    subjects_per_class: int, probes: Sequence[Probe] = (Probe(),), options: SimulatorOptions | None = None
) -> Study:
    """One placement of each subject with no detector noise, from which true gaps and spreads follow."""
    return simulate_cohort(subjects_per_class, 0, probes, placements=1, options=options, noise=False)


class _CohortBench:
    """Measures one scene after another, and draws the noise of a whole average at once."""

    def __init__(self, bench: Bench, random: np.random.Generator | None) -> None:
        self._bench = bench
        self._random = random
        self._references: dict[float, _Average] = {}
        self.axis = bench.instrument.axis
        bad = np.concatenate([bench.detector.hot_pixels, bench.detector.dead_pixels])
        self._good = np.setdiff1d(np.arange(*bench.instrument.active_pixels), bad)
        self._good_axis = bench.instrument.raw_axis[self._good]
        bench.expose(0.0, Settings())  # switches the lamp on
        self._now_s = _LAMP_WARM_UP_S

    def average(self, scene: Scene, frames: int, longest_ms: float, longest_s: float) -> _Average:
        bench = self._bench
        bench.set_scene(scene, self._now_s)
        start_s = self._now_s + LIFT_S
        well_exposed_ms = _WELL_EXPOSED_COUNTS / bench.light_per_ms(start_s, 1, Settings()).max()
        frames, integration_ms = _fit_in_time(frames, min(float(f"{well_exposed_ms:.3g}"), longest_ms), longest_s)
        duration_s = frames * integration_ms / 1000
        self._now_s = start_s + duration_s
        lit = bench.detector.truth(bench.light_per_ms(start_s, duration_s, Settings()), integration_ms)
        if (lit.unclipped[self._good] >= FULL_SCALE).any():
            probe = Probe(separation_mm=scene.separation_mm, fiber_um=scene.fiber_um)
            raise UserError(
                f"The simulated {scene.target} saturates the detector at {probe} and {integration_ms:g} ms. "
                "Use a longer separation, a thinner fiber, a weaker lamp or a cooler detector."
            )
        dark = bench.detector.truth(np.zeros_like(lit.light), integration_ms)
        noise = np.sqrt(lit.linear_noise**2 / frames + dark.linear_noise**2 / _CALIBRATION_FRAMES)
        light_per_ms, noise_per_ms = lit.light[self._good] / integration_ms, noise[self._good] / integration_ms
        return _Average(light_per_ms, noise_per_ms, integration_ms, duration_s)

    def reflectance(self, sample: _Average, fiber_um: float) -> FloatArray:
        if fiber_um not in self._references:
            tile = Scene(target="tile", fiber_um=fiber_um)
            self._references[fiber_um] = self.average(tile, _CALIBRATION_FRAMES, INTEGRATION_RANGE_MS[1], np.inf)
        reference = self._references[fiber_um]
        usable = reference.light >= _USABLE_SHARE_OF_PEAK * reference.light.max()
        ratio = np.divide(self._draw(sample), self._draw(reference), out=np.zeros(usable.size), where=usable)
        bridged: FloatArray = np.interp(self.axis, self._good_axis, ratio)
        return bridged

    def _draw(self, average: _Average) -> FloatArray:
        return average.light if self._random is None else self._random.normal(average.light, average.noise)


def _fit_in_time(frames: int, integration_ms: float, longest_s: float) -> tuple[int, float]:
    """Where time runs out, use all of it, so that settings are compared on equal terms."""
    shortest_ms, total_ms = INTEGRATION_RANGE_MS[0], 1000 * longest_s
    integration_ms = max(integration_ms, shortest_ms)
    frames = int(min(frames, np.ceil(total_ms / integration_ms), np.floor(total_ms / shortest_ms)))
    return frames, min(integration_ms, total_ms / frames)


def _describe(scene: Scene, sample: _Average) -> dict[str, str]:
    return {
        "subject": str(scene.subject),
        "label": scene.tissue_class,
        "separation_mm": f"{scene.separation_mm:g}",
        "fiber_um": f"{scene.fiber_um:g}",
        "integration_ms": f"{sample.integration_ms:g}",
        "duration_s": f"{sample.duration_s:g}",
        "quantity": "reflectance",
        "origin": "simulated",
        "reference_geometry": "standoff",
    }

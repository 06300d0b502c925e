"""Simulated tissue behind an emulated STS on a serial line, and the truth about what it was placed on when."""

import time
from collections import deque

import numpy as np

from optaxon.core.clock import steady_s
from optaxon.core.scene import Scene
from optaxon.core.settings import Probe, Settings
from optaxon.drivers.simulated.bench import Bench
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.drivers.simulated.options import SimulatorOptions
from support.emulators.detector import Detector, Exposure
from support.emulators.obp import Sts
from support.emulators.serial_cable import SerialCable

# The classes lie so far apart that a wrong verdict is the station's fault, and never the model's.
OPTICS = SimulatorOptions(pixels=1024, depth_mm=3, effect=5, lamp_power=0.06, shutter=True)
PROBE = Probe(separation_mm=10, fiber_um=1000)
EXPOSURE_MS = 12
_BAUD = 921600
_AXIS_COEFFICIENTS = [570, 540 / 1023, -34 / 1023**2, -6 / 1023**3]

# Each spoils a frame's counts in place. The plug-in driver turns 1 into NaN and 2 into infinity.
SPOILERS = {
    "all NaN": lambda counts: counts.fill(1),
    "one NaN": lambda counts: counts[500:501].fill(1),
    "infinite": lambda counts: counts[300:400].fill(2),
    "zero": lambda counts: counts.fill(0),
    "level": lambda counts: counts.fill(9000),
    "full": lambda counts: counts.fill(65535),
}


def train_campaign_model():
    from optaxon.models.training.train import TrainOptions, train_model

    cohort = simulate_cohort(30, 0, [PROBE], placements=2, options=OPTICS)
    return train_model(cohort, TrainOptions(method="taxonomic", folds=3, benchmarks=False, jobs=1)).model


class TissueDetector(Detector):
    def __init__(self, bench):
        super().__init__(OPTICS.pixels, (0, OPTICS.pixels), 65535)
        self.coefficients, self.nonlinearity = _AXIS_COEFFICIENTS, list(bench.instrument.nonlinearity)
        self.spoilers = deque()
        self.exposed_s = {}  # by the hash of a frame's counts
        self._bench = bench

    def expose(self, start_s=None):
        now_s, ms = steady_s(), self.exposure_ms
        self._bench.forget_before(now_s)
        counts = self._bench.expose(now_s, Settings(integration_ms=ms, shutter_open=self.shutter_open)).counts
        if self.spoilers:
            SPOILERS[self.spoilers.popleft()](counts)
        else:
            self.exposed_s[hash(counts.tobytes())] = now_s + ms / 1000
        return Exposure(0, ms, self.shutter_open, (start_s or time.monotonic()) + ms / 1000, counts)


class FastSts(Sts):
    """Starts at the fast rate, which spares a second each time that it is plugged in."""

    def power_up(self):
        super().power_up()
        self.baud = _BAUD


class TissueProbe:
    def __init__(self, seed, dev):
        self._scene = Scene(target="tile", **PROBE.model_dump())
        self._bench = Bench(seed, OPTICS, self._scene)
        self.firmware = FastSts()
        self.firmware.detector = self.detector = TissueDetector(self._bench)
        self.cable = SerialCable(self.firmware, dev).plug()
        self.uri = f"campaign:{self.cable.by_id}?protocol=obp&baud={_BAUD}&full_scale=65535&lamp=false&settle_s=0"
        self.placements = [(-np.inf, None)]  # since when, and the class of the tissue if it is on any

    def place(self, **where):
        self._scene = self._scene.model_copy(update=where)
        with self.firmware.changed:
            self._bench.set_scene(self._scene, steady_s())
            self.placements.append((steady_s(), self._scene.tissue_class if self._scene.target == "tissue" else None))

    def classes_between(self, start_s, stop_s):
        found = set()
        for since_s, tissue_class in reversed(self.placements):
            if since_s <= stop_s:
                found.add(tissue_class)
            if since_s <= start_s:
                break
        return found

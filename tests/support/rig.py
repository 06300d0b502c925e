"""The simulated bench and the engine, joined by a simulated clock."""

import fcntl
import os
from functools import cache
from pathlib import Path

from optaxon.core.calibration import Calibration
from optaxon.core.frame import Frame
from optaxon.core.rules import Rules
from optaxon.core.scene import Scene
from optaxon.core.settings import Probe, Settings
from optaxon.core.setup import Setup
from optaxon.drivers.simulated.bench import Bench
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.drivers.simulated.options import SimulatorOptions
from optaxon.engine.batch import create_engine
from optaxon.engine.captures.dark import take_darks
from optaxon.engine.captures.exposure import find_exposure_ms
from optaxon.engine.captures.measurement import Measurement
from optaxon.engine.captures.reference import take_reference
from optaxon.engine.judge import Judge
from optaxon.models.model_file import load_model, save_model
from optaxon.models.training.train import TrainOptions, train_model

NEAR = Probe(separation_mm=20, fiber_um=1000)  # well exposed at 50 ms
FAR = Probe(separation_mm=30, fiber_um=600)  # well exposed at 3 s


@cache
def simulated_model(probe=NEAR, method="taxonomic", pixels=2048, folds=5):
    """Trained once in a test run, by whichever worker needs it first."""

    def train():
        cohort = simulate_cohort(30, 0, [probe], options=SimulatorOptions(pixels=pixels))
        return train_model(cohort, TrainOptions(method=method, folds=folds, benchmarks=False)).model

    if "OPTAXON_TEST_MODELS" not in os.environ:  # a benchmark is using the rig
        return train()
    path = Path(os.environ["OPTAXON_TEST_MODELS"], f"{probe} {method} {pixels} {folds}.json")
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            save_model(train(), path)
    return load_model(path)


class Rig:
    def __init__(self, seed=1, probe=NEAR, integration_ms=50, rules=None, **options):
        self.scene = Scene(separation_mm=probe.separation_mm, fiber_um=probe.fiber_um)
        self.bench = Bench(seed, SimulatorOptions(**options), self.scene)
        self.now_s = 0.0
        self.setup = Setup(
            instrument=self.bench.instrument,
            settings=Settings(integration_ms=integration_ms),
            probe=probe,
            rules=rules or Rules(reference_s=0.3),
        )
        self.engine = None

    def change(self, **changes):
        self.scene = self.scene.model_copy(update=changes)
        self.bench.set_scene(self.scene, self.now_s)
        return self

    def place(self, **changes):
        """Change the scene, and let the probe come to rest with no frames taken."""
        self.change(**changes).now_s += 1
        return self

    def frame(self, settings=None):
        settings = settings or self.setup.settings
        readout = self.bench.expose(self.now_s, settings)
        self.now_s += settings.integration_ms / 1000
        return Frame(readout.counts, self.now_s, 1.8e9 + self.now_s, readout.detector_c)

    def capture(self, script):
        """Run a capture to its end. `wants` keeps what it asked for."""
        self.wants = [next(script)]
        try:
            while True:
                self.wants.append(script.send(self.frame(self.wants[-1].settings)))
        except StopIteration as stop:
            return stop.value

    def dark(self, integration_ms):
        return self.place(target="cap").capture(take_darks(self.setup, [integration_ms])).darks[0]

    def reference(self, target="tile", geometry="standoff"):
        own_dark = self.dark(self.place(target=target).capture(find_exposure_ms(self.setup)))
        return self.place(target=target).capture(take_reference(self.setup, own_dark, geometry))

    def calibrate(self):
        calibration = Calibration(dark=self.dark(self.setup.settings.integration_ms), reference=self.reference())
        self.setup = self.setup.model_copy(update={"calibration": calibration})
        return self.place(target="tissue")

    def start(self, model=None, **setup_changes):
        self.setup = self.setup.model_copy(update=setup_changes)
        self.engine = create_engine(self.setup, Judge(model, self.setup.instrument.axis))
        return self

    def steps(self, count):
        return [self.engine.step(self.frame()) for _ in range(count)]

    def run(self, seconds):
        return self.steps(round(1000 * seconds / self.setup.settings.integration_ms))


def measure(rig, goal, meanwhile=lambda measurement: None):
    measurement = Measurement(rig.engine, goal)
    while not measurement.ending:
        meanwhile(measurement)
        frame = rig.frame()
        measurement.add(frame, rig.engine.step(frame))
    return measurement, measurement.outcome(measurement.ending)

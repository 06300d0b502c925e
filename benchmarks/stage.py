"""What the engine's and the daemon's benchmarks share: simulated frames, the default model, and the peer script."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from chemotools.derivative import SavitzkyGolay
from chemotools.scatter import StandardNormalVariate
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

from optaxon.core.frame import Frame
from optaxon.core.settings import Probe
from optaxon.core.setup import Setup
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.models.frozen import FrozenModel
from optaxon.models.training.train import TrainOptions, train_model

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.rig import Rig

PIXELS = (288, 2048, 3648)
# Close enough to be well exposed at 1 ms, with the deep layer brought within its reach.
PROBE, BENCH = Probe(separation_mm=10, fiber_um=1000), {"depth_mm": 3, "effect": 3}


@dataclass(frozen=True)
class Stage:
    setup: Setup
    frames: list[Frame]  # 1 ms apart, of a control subject
    model: FrozenModel
    script: Callable[[np.ndarray], np.ndarray]  # from raw counts to probabilities


@cache
def build_stage(pixels: int, frames: int = 4000) -> Stage:
    rig = Rig(1, PROBE, 1, pixels=pixels, **BENCH).calibrate()
    cohort = simulate_cohort(25, 0, [PROBE], placements=3, options=rig.bench.options)
    model = train_model(cohort, TrainOptions(folds=3, benchmarks=False, jobs=1)).model

    dark, reference = rig.setup.calibration.dark, rig.setup.calibration.reference
    lit = np.flatnonzero(cohort.spectra.min(axis=0) > 0)
    used = slice(lit[0], lit[-1])
    raw_used = slice(used.start + rig.setup.instrument.active.start, used.stop + rig.setup.instrument.active.start)
    white = reference.counts[used] * dark.integration_ms / reference.integration_ms
    pipeline = make_pipeline(
        StandardNormalVariate(), SavitzkyGolay(15, 2, 1), PCA(10, random_state=0), LinearDiscriminantAnalysis()
    ).fit(-np.log10(np.maximum(cohort.spectra[:, used], 1e-6)), cohort.columns["label"])

    def script(counts: np.ndarray) -> np.ndarray:
        absorbance = -np.log10(np.maximum((counts[raw_used] - dark.counts[used]) / white, 1e-6))
        return pipeline.predict_proba(absorbance[None])[0]

    return Stage(rig.setup, [rig.frame() for _ in range(frames)], model, script)

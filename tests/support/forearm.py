"""Raw frames of a real forearm through a cuff occlusion, and the engine for frames that come with no instrument."""

from functools import cache

import numpy as np

from optaxon.core.calibration import Calibration, Dark
from optaxon.core.frame import Frame
from optaxon.core.instrument import Instrument
from optaxon.core.settings import Probe, Settings
from optaxon.core.setup import Setup
from optaxon.engine.batch import create_engine
from optaxon.engine.judge import Judge
from support.command import SHARED_DATA

PERIOD_S = 0.556


@cache
def forearm():
    """The axis, and the light in each frame."""
    cells = np.genfromtxt(SHARED_DATA / "tissue" / "forearm_occlusion.csv", delimiter=",")
    return cells[0, 1:], cells[1:, 1:] - 600


def bare_setup(axis, period_s=PERIOD_S, full_scale=65535, read_noise=6, reference=None):
    """For light whose dark is already off."""
    dark = Dark(
        id="none",
        taken_unix_s=0,
        taken_s=1e6,
        integration_ms=1000 * period_s,
        frames=64,
        counts=np.zeros(axis.size),
        read_noise=read_noise,
        hot_pixels=[],
        masked_level=None,
        detector_c=None,
        cooler_c=None,
    )
    return Setup(
        instrument=Instrument(
            model="saved", serial="", raw_axis=axis, active_pixels=(0, axis.size), full_scale=full_scale
        ),
        settings=Settings(integration_ms=1000 * period_s),
        probe=Probe(separation_mm=30),
        calibration=Calibration(dark=dark, reference=reference),
    )


def frames_of(setup, lights):
    return [Frame(light.astype(np.float32), index * setup.frame_period_s) for index, light in enumerate(lights)]


def steps_of(setup, lights):
    engine = create_engine(setup, Judge(None, setup.instrument.axis))
    return [engine.step(frame) for frame in frames_of(setup, lights)]

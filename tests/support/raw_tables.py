"""Tables of raw frames, made up or taken from the simulated bench."""

import numpy as np

from optaxon.core.study import Study
from optaxon.formats.study_table import write_study

AXIS = np.linspace(700, 955, 256)
DARK, READ_NOISE, SHOT_GAIN = 600, 8.0, 0.5
LIGHT = 20_000 * np.exp(-(((AXIS - 830) / 45) ** 2))
OPTIONS = {"dark": DARK, "integration_ms": 400, "separation_mm": 30}


def noisy(frames, light=LIGHT, seed=0):
    """Whole raw counts."""
    noise = np.random.default_rng(seed).standard_normal((frames, AXIS.size))
    return (DARK + light + noise * np.sqrt(READ_NOISE**2 + SHOT_GAIN * light)).round()


def write_table(path, counts, axis=AXIS, **columns):
    """Each column is one value, or one for each row."""
    cells = {name: np.broadcast_to(values, len(counts)).astype(str) for name, values in columns.items()}
    write_study(Study(axis, np.asarray(counts, float), cells), path, overwrite=True)
    return path


def write_frames(path, rig, frames, **columns):
    """The active pixels of a rig's frames, as its vendor's program would save them."""
    instrument = rig.setup.instrument
    counts = [frame.counts[instrument.active] for frame in frames]
    times_s = [round(frame.stamp_s, 3) for frame in frames]
    return write_table(path, counts, instrument.axis, time_s=times_s, origin="simulated", **columns)


def flags(**changes):
    """The usual options of `trace`. One that is None is left out."""
    options = {name: value for name, value in (OPTIONS | changes).items() if value is not None}
    return [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]


def device(path, **changes):
    options = (f"{name}={value}" for name, value in (OPTIONS | changes).items() if value is not None)
    return f"replay:{path}?{'&'.join(options)}"

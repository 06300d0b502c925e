"""Quality logic on saved spectra: made-up ones, and real instruments' where they are to hand."""

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.frame import Frame
from optaxon.core.instrument import Instrument
from optaxon.core.setup import Setup
from optaxon.engine.captures.dark import take_darks
from optaxon.engine.quality.file_quality import clipped_pixels
from optaxon.formats.reader import read_study
from support.command import SHARED_DATA, ask, needs_shared_data

FILES = SHARED_DATA / "files"


def test_inspect_finds_the_noise_and_the_clipped_pixels_of_repeats(tmp_path):
    random, axis = np.random.default_rng(0), np.linspace(600, 1000, 800)
    light = 66_000 * np.exp(-(((axis - 800) / 150) ** 2))
    for scan in range(12):
        counts = np.minimum(light * (1 + 0.002 * scan) + random.normal(0, 20, axis.size), 64_000)
        counts[:3] = 64_000
        np.savetxt(tmp_path / f"{scan:02}.txt", np.c_[axis, counts], "%.3f")
    found = ask("inspect", *sorted(tmp_path.iterdir()))
    assert np.median(found["noise"]) == pytest.approx(20, rel=0.15)
    assert found["clipped_pixels"] == [pixel for pixel in np.flatnonzero(counts == 64_000) if pixel > 2]


@needs_shared_data
@pytest.mark.parametrize("kind", ["dark", "halogen"])
def test_real_repeats_give_their_noise(kind):
    """Against an independent measure: the roughness from pixel to pixel of the difference between two scans."""
    paths = sorted((FILES / "oceanview_repeats").glob(f"{kind}_*.txt"))
    scans = np.vstack([read_study(path).spectra for path in paths])
    roughness = np.diff(scans, axis=0)[:, 8:] - np.diff(scans, axis=0)[:, :-8]
    noise = np.array(ask("inspect", *paths)["noise"])
    assert np.sqrt(np.mean(noise**2)) == pytest.approx(np.sqrt(np.mean(roughness**2)) / 2, rel=0.1)


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "ceiling"),
    [
        ("flame_saturated", 65535),
        ("maya_saturated_nonlin", 68393.61),
        *((name, None) for name in ("flame_light", "flame_dark", "maya_light", "maya_dark")),
    ],
)
def test_real_saturated_spectra_give_their_clipped_pixels(name, ceiling):
    spectrum = read_study(FILES / "spectrasuite" / f"{name}.txt").spectra[0]
    expected = [pixel for pixel in np.flatnonzero(spectrum == ceiling) if pixel > 2]
    assert bool(expected) == bool(ceiling)
    assert np.flatnonzero(clipped_pixels(spectrum)).tolist() == expected


def capture_dark(name):
    study, random = read_study(FILES / name), np.random.default_rng(0)
    instrument = Instrument(model="saved", serial="", raw_axis=study.axis, active_pixels=(0, study.axis.size))
    script = take_darks(Setup(instrument=instrument), [1000])
    next(script)
    try:
        while True:
            script.send(Frame((study.spectra[0] + random.normal(0, 3, study.axis.size)).astype(np.float32), 0))
    except StopIteration as stop:
        return stop.value.darks[0]


@needs_shared_data
def test_real_darks_are_taken_and_real_lamps_refused():
    for name in ("spectrasuite/flame_dark.txt", "spectrasuite/maya_dark.txt", "oceanview_repeats/dark_0.txt"):
        assert capture_dark(name).hot_pixels.size < 100
    capture_dark("oceanview/maya_dark_comma.txt")
    for name in ("spectrasuite/flame_light.txt", "spectrasuite/maya_light.txt", "oceanview_repeats/halogen_0.txt"):
        with pytest.raises(UserError, match="Light is reaching"):
            capture_dark(name)

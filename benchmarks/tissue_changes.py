"""The changes of haemoglobin and cytochrome for one frame, beside mms-nirs's UCLn. One thread each.

Run: python benchmarks/tissue_changes.py

Each takes its own extinction spectra. The peer is given the baseline and one frame, as it would be live, and then a
whole recording at once, which is its best case.
"""

import time
from collections.abc import Callable
from importlib.resources import files

import numpy as np
from mms_nirs.UCLN import UCLN, UCLNConstants
from threadpoolctl import threadpool_limits

from optaxon.engine.tissue.ucln import Ucln

PIXELS, FRAMES, TURNS = (288, 2048, 3648), 200, 9
SEPARATION_MM, ARM_FACTOR = 30, 4.16
# The peer's own reader of this table needs pyarrow.
TABLE = np.genfromtxt(files("mms_nirs.UCLN") / "defaults.csv", delimiter=",", names=True, encoding="utf-8-sig")
PER_MM_CM = np.column_stack([TABLE[name] for name in ("HbO2", "HHb", "CCO")])


def occlusion(axis: np.ndarray) -> np.ndarray:
    """Made-up light through a cuff's inflation. The first frame is the baseline."""
    changes_mm = np.linspace(0, 1, FRAMES)[:, None] * [-0.010, 0.015, -0.002]
    attenuation = changes_mm @ PER_MM_CM.T * TABLE["wl_dep"] * SEPARATION_MM / 10 * ARM_FACTOR
    lamp = 30_000 * np.exp(-(((axis - 820) / 150) ** 2))
    return np.array([lamp * 10 ** -np.interp(axis, TABLE["wavelength"], each) for each in attenuation])


def best_times_us(*works: Callable[[], object]) -> list[float]:
    """CPU time for each frame: the best of several turns taken in alternation."""
    times_s = np.empty((TURNS, len(works)))
    for turn, index in np.ndindex(times_s.shape):
        began_s = time.process_time()
        works[index]()
        times_s[turn, index] = time.process_time() - began_s
    return list(1e6 * times_s.min(axis=0) / FRAMES)


def compare(pixels: int) -> None:
    axis = np.linspace(650, 1000, pixels)
    lights = occlusion(axis)
    ours = Ucln(axis, SEPARATION_MM * ARM_FACTOR)
    baseline, pairs = ours.bands(lights[0]), [lights[[0, index]] for index in range(FRAMES)]
    peer = UCLN(UCLNConstants(PER_MM_CM, TABLE["wl_dep"], SEPARATION_MM / 10, "adult_arm", (780, 900)))

    def our_changes() -> list[list[float]]:
        return [ours.changes_um(baseline, ours.bands(light)) for light in lights]

    ours_us, live_us, batch_us = best_times_us(
        our_changes,
        lambda: [peer.calc_concentrations(pair, axis) for pair in pairs],
        lambda: peer.calc_concentrations(lights, axis),
    )
    expected_um = 1000 * peer.calc_concentrations(lights, axis)
    difference = (np.abs(our_changes() - expected_um).max(axis=0) / np.ptp(expected_um, axis=0)).max()
    assert difference < 0.02, difference
    print(
        f"{pixels} pixels: ours {ours_us:.1f} us; UCLn {live_us:.0f} us for one frame, {live_us / ours_us:.0f}x, and "
        f"{batch_us:.0f} us a frame in a recording, {batch_us / ours_us:.0f}x (target 20x); "
        f"they differ by at most {difference:.2%} of a value's range"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        for count in PIXELS:
            compare(count)

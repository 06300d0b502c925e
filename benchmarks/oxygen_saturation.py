"""Oxygen saturation: one fit beside mms-nirs's BRUNO, and the error on simulated people. One thread each.

Run: python benchmarks/oxygen_saturation.py

The simulator shares its chromophores and its diffusion model with the fit, so the errors are a best case.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from mms_nirs.BRUNO import Boundaries, BoundaryType, calc_values
from mms_nirs.utils import ExtinctionCoefficients
from threadpoolctl import threadpool_limits

from optaxon.models.optics.chromophores import DEOXYGENATED_BLOOD, GRID_NM, OXYGENATED_BLOOD
from optaxon.models.optics.diffusion import reflectance
from optaxon.models.optics.warm_water import WARM_WATER
from optaxon.models.oximetry.estimate import Oximeter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.oximetry import Spectrograph, errors

SEPARATIONS_MM, PEOPLE = [15, 20, 25, 30], 200
INSTRUMENTS = {
    "650 to 1,000 nm": Spectrograph(),
    "700 to 910 nm": Spectrograph(from_nm=700, to_nm=910),
    "axis 2 nm high": Spectrograph(shift_nm=2),
    "axis 2 nm low": Spectrograph(shift_nm=-2),
    "ten times the noise": Spectrograph(noise=0.02),
    "dark wrong by 1%": Spectrograph(offset=-0.01),
    "3% stray light": Spectrograph(stray=0.03),
    "10% stray light": Spectrograph(stray=0.1),
    "30% stray light": Spectrograph(stray=0.3),
    "lines 15 nm wide": Spectrograph(step_nm=2, width_nm=15),
    "lines 30 nm wide": Spectrograph(step_nm=5, width_nm=30),
}


def best_time(fit: Callable[[], float], turns: int) -> tuple[float, float]:
    """Milliseconds of CPU, and the saturation found."""
    times_s = []
    for _ in range(turns):
        began_s = time.process_time()
        found = fit()
        times_s.append(time.process_time() - began_s)
    return 1000 * min(times_s), found


def time_fits() -> None:
    """On a liquid phantom at 70%, and the wavelengths that BRUNO's own table has. Its quickest model is timed."""
    spectrograph, random = Spectrograph(from_nm=704, to_nm=911, step_nm=1, noise=0.001), np.random.default_rng(0)
    mua = 0.012 * (0.7 * OXYGENATED_BLOOD + 0.3 * DEOXYGENATED_BLOOD) + 0.98 * WARM_WATER
    musp, axis = 0.8 * (GRID_NM / 800) ** -1.2, spectrograph.axis
    spectra = np.array([spectrograph.see(reflectance(mua, musp, mm), random) for mm in SEPARATIONS_MM])
    slope, extinction = np.polyfit(SEPARATIONS_MM, -np.log10(spectra), 1)[0], ExtinctionCoefficients.to_numpy()
    peer_ms, peer_found = best_time(
        lambda: calc_values(slope, extinction, axis, Boundaries.boundaries, BoundaryType.ZBC, 22.5)[0], 3
    )
    print(f"BRUNO, four separations: {peer_ms:.0f} ms, finds {peer_found:.0f}%")
    for name, fit in {
        "four separations": lambda: Oximeter(axis).from_separations(spectra, SEPARATIONS_MM).sto2_percent,
        "one spectrum": lambda: Oximeter(axis).from_spectrum(spectra[2], SEPARATIONS_MM[2]).sto2_percent,
    }.items():
        ours_ms, found = best_time(fit, 30)
        print(f"ours, {name}: {ours_ms:.1f} ms, finds {found:.0f}%; {peer_ms / ours_ms:.0f}x faster (target 20x)")


def measure_errors() -> None:
    print(f"\n{PEOPLE} simulated people from 30 to 95%. In points: rms, bias, worst; then the share withheld")
    for name, spectrograph in INSTRUMENTS.items():
        cells = []
        for separations_mm in ([10], [25], SEPARATIONS_MM):
            found = errors(spectrograph, separations_mm, PEOPLE)
            given, withheld = found[~np.isnan(found)], np.isnan(found).mean()
            figures = f"{np.sqrt(np.mean(given**2)):.1f}, {given.mean():+.1f}, {np.abs(given).max():.0f}"
            cells.append(f"{separations_mm} mm: {figures}; {withheld:.0%}")
        print(f"{name:<20}", " | ".join(cells))


if __name__ == "__main__":
    with threadpool_limits(1):
        time_fits()
        measure_errors()

"""The permutation test of `signal`, beside MNE's cluster test on the same spectra, on one thread each.

Run: python benchmarks/permutation.py
"""

from functools import partial

import mne
import numpy as np
from read_table import best_seconds
from scipy import ndimage
from threadpoolctl import threadpool_limits

from optaxon.models.cohort.units import units_of
from optaxon.models.signal.permutation import search_regions
from optaxon.models.signal.statistics import StatisticName

PERMUTATIONS = 1_000


def made_up_spectra(subjects: int, pixels: int) -> tuple[np.ndarray, np.ndarray]:
    noise = ndimage.gaussian_filter1d(np.random.default_rng(0).normal(size=(subjects, pixels)), 3)
    marks = np.arange(subjects) >= subjects // 2
    return noise / noise.std() + marks[:, None] * np.exp(-(((np.arange(pixels) - pixels // 2) / 10) ** 2)), marks


def ours(spectra: np.ndarray, marks: np.ndarray, name: StatisticName = "t") -> dict[tuple[int, int], float]:
    shuffled = units_of(np.arange(marks.size), marks.astype(int)).shuffled_classes(
        PERMUTATIONS, np.random.default_rng(0)
    )
    runs, p = search_regions(spectra, marks, shuffled == 1, name, min_pixels=1)
    return dict(zip(zip(runs.start.tolist(), runs.pixels.tolist(), strict=True), p.tolist(), strict=True))


def peer(spectra: np.ndarray, marks: np.ndarray, same_statistic: bool = False) -> dict[tuple[int, int], float]:
    """Timed with MNE's own t, its fastest form. Given ln s in its place, MNE makes the very same test."""

    def log_s(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        # Unsigned, because MNE's null for two groups keeps only the largest positive cluster.
        t = mne.stats.ttest_ind_no_p(first, second)
        return np.log(np.maximum(np.abs(t) / 1.96, 1))

    _, clusters, p, _ = mne.stats.permutation_cluster_test(
        [spectra[marks], spectra[~marks]],
        threshold=1e-12 if same_statistic else 1.96,
        stat_fun=log_s if same_statistic else mne.stats.ttest_ind_no_p,
        n_permutations=PERMUTATIONS,
        rng=0,
        buffer_size=None,
        verbose="error",
    )
    return {(int(pixels[0]), pixels.size): float(each) for (pixels,), each in zip(clusters, p, strict=True)}


def compare(subjects: int, pixels: int) -> None:
    study = made_up_spectra(subjects, pixels)
    found, expected = ours(*study), peer(*study, same_statistic=True)
    assert found.keys() == expected.keys(), "the regions differ"
    np.testing.assert_allclose([found[run] for run in expected], list(expected.values()), atol=0.08)  # other shuffles
    names: tuple[StatisticName, ...] = ("t", "p", "fp")
    mne_s, t_s, p_s, fp_s = best_seconds(partial(peer, *study), *(partial(ours, *study, name) for name in names))
    print(
        f"{subjects:4} x {pixels:4}: t {t_s * 1e3:4.0f} ms, {mne_s / t_s:.0f}x MNE ({mne_s * 1e3:.0f} ms); "
        f"p {p_s * 1e3:.0f} ms; fp {fp_s * 1e3:.0f} ms"
    )


if __name__ == "__main__":
    print(f"{PERMUTATIONS} permutations, subjects x pixels. The target is 40x at 150 x 4255.")
    with threadpool_limits(1):
        for size in ((150, 4255), (40, 2048), (150, 288)):
            compare(*size)

"""How often the whole pipeline finds something in made-up studies that hold nothing. Each rate should be at most 5%.

Run: python benchmarks/null_studies.py [--studies 200] [--method taxonomic] [--effect 0] [signal|settings|train|folds]
With an effect (in standard deviations between subjects, on one line), the rates are the power to find it.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy import ndimage

from optaxon.core.study import Study
from optaxon.models.assessment.chance import chance_of
from optaxon.models.assessment.predictions import Predictions
from optaxon.models.preprocessing import Preprocessing
from optaxon.models.signal.analysis import analyse_signal
from optaxon.models.signal.comparison import compare_settings
from optaxon.models.signal.options import SignalOptions
from optaxon.models.training.train import TrainOptions, train_model

AXIS = np.arange(800.0, 920.0)
LINE = np.exp(-0.5 * ((AXIS - 861) / 4) ** 2)

# Subjects in each class, scans of each, and the blur in pixels. Few independent pixels are the hardest case for
# validation, since every fold then learns the same accident.
DESIGNS = ((20, 20, 3, 3), (20, 20, 1, 40), (8, 8, 2, 10), (45, 15, 1, 10))


def made_up_study(seed: int, design: tuple[int, int, int, int], effects: list[float]) -> Study:
    """With a setting for each of the effects."""
    controls, cases, scans, blur = design
    random, count = np.random.default_rng([seed, *design]), controls + cases

    def smooth_noise(rows: int) -> np.ndarray:
        noise = ndimage.gaussian_filter1d(random.normal(size=(rows, AXIS.size + 8 * blur)), blur)
        return noise[:, 4 * blur : -4 * blur] / noise.std()

    setting, subject, _ = np.indices((len(effects), count, scans)).reshape(3, -1)
    ill = subject >= controls
    spectra = 20 + 0.9 * smooth_noise(count)[subject] + 0.44 * smooth_noise(subject.size)
    spectra += np.outer(ill * np.array(effects)[setting], LINE)
    columns = {"subject": subject, "label": np.where(ill, "ill", "control"), "lamp": setting}
    return Study(AXIS, spectra, {name: cells.astype(str) for name, cells in columns.items()})


def finds_region(seed: int, design: tuple[int, int, int, int], effect: float, statistic: str) -> bool:
    options = SignalOptions(statistic=statistic, preprocessing=Preprocessing(), permutations=399, seed=seed)
    return bool(analyse_signal(made_up_study(seed, design, [effect]), options).findings.regions)


def names_best(seed: int, design: tuple[int, int, int, int], effect: float, settings: int) -> bool:
    study = made_up_study(seed, design, [1.5 + effect] + [1.5] * (settings - 1))
    return compare_settings(study, ["lamp"], SignalOptions(preprocessing=Preprocessing())).best is not None


def beats_chance(seed: int, design: tuple[int, int, int, int], effect: float, method: str) -> bool:
    options = TrainOptions(method=method, seed=seed, benchmarks=False, jobs=1)
    return train_model(made_up_study(seed, design, [effect]), options).model.validation.better_than_chance


def picker_beats_chance(seed: int, effect: float, folds: int, subjects: int = 200, pixels: int = 200) -> bool:
    """The hardest case found for the test against chance: every fold picks the best of many independent pixels."""
    classes, fold_of = np.arange(subjects) * 2 // subjects, np.arange(subjects) % folds
    spectra = np.random.default_rng([seed, folds]).normal(size=(subjects, pixels))
    spectra[:, 0] += effect * classes
    guesses = np.empty(subjects, int)
    for fold in range(folds):
        first, second = (spectra[(fold_of != fold) & (classes == index)].mean(axis=0) for index in (0, 1))
        best = np.abs(second - first).argmax()
        guesses[fold_of == fold] = ((spectra[fold_of == fold] - (first + second) / 2) * (second - first))[:, best] > 0
    predictions = Predictions(
        ("control", "ill"), "ill", classes, guesses, np.eye(2)[guesses], np.arange(subjects), guesses >= 0
    )
    return chance_of(predictions, folds).beaten


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["signal", "settings", "train", "folds"])
    parser.add_argument("--studies", type=int, default=200, help="of each design")
    parser.add_argument("--method", default="taxonomic")
    parser.add_argument("--effect", type=float, default=0.0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    trials: dict[str, Callable[..., bool]] = {
        **{f"signal finds a region by {name}": partial(finds_region, statistic=name) for name in ("t", "fp")},
        **{f"settings has a best of {count}": partial(names_best, settings=count) for count in (2, 4)},
        f"train beats chance by {options.method}": partial(beats_chance, method=options.method),
    }
    print(f"{'':34}", *(f"{a}+{b} x{scans} blur {blur}".rjust(17) for a, b, scans, blur in DESIGNS), "    all")
    with Parallel(options.jobs) as pool:
        for name, trial in trials.items():
            if name.split()[0] in options.parts:
                seeds = range(options.studies)
                rates = [
                    np.mean(pool(delayed(trial)(seed, each, options.effect) for seed in seeds)) for each in DESIGNS
                ]
                print(f"{name:34}", *(f"{rate:17.1%}" for rate in rates), f"{np.mean(rates):7.1%}", flush=True)
        for folds in (5, 10, 20) if "folds" in options.parts else ():
            passes = pool(
                delayed(picker_beats_chance)(seed, options.effect, folds) for seed in range(4 * options.studies)
            )
            print(f"{f'best pixel beats chance, {folds} folds':34}", f"{np.mean(passes):79.1%}", flush=True)


if __name__ == "__main__":
    main()

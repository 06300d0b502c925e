"""Balanced accuracy of one method on a folder of studies, beside a baseline on the same folds, as a Markdown table.

Run: python benchmarks/accuracy.py FOLDER [--method auto|taxonomic|flnd|flnd-paper] [--repeats N]

FOLDER holds NAME.csv study tables and a benchmark.json that gives, under each NAME, "folds" (for each repeat, a string
with one digit a row) and "baseline" (the baseline's balanced accuracy on each repeat).
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from optaxon.core.study import Study
from optaxon.formats.reader import read_study
from optaxon.models.scoring import Scorer
from optaxon.models.training.flnd.options import FlndOptions
from optaxon.models.training.train import TrainOptions, train_model

METHODS = {
    "auto": TrainOptions(folds=0, jobs=1),
    "taxonomic": TrainOptions(method="taxonomic", folds=0),
    "flnd": TrainOptions(method="flnd", folds=0),
    "flnd-paper": TrainOptions(method="flnd", folds=0, flnd=FlndOptions(paper=True)),
}


def one_repeat(study: Study, folds: np.ndarray, options: TrainOptions) -> tuple[float, float, float]:
    """Balanced accuracy of the best guesses, the share called unlike the training data, and CPU seconds a fit."""
    guesses, unlike = np.empty_like(study.column("label")), np.empty(len(study), bool)
    start = time.process_time()
    for fold in np.unique(folds):
        model = train_model(study.take(folds != fold), options).model
        scores = Scorer(model, study.axis).score(study.spectra[folds == fold])
        guesses[folds == fold], unlike[folds == fold] = np.array(model.classes)[scores.best], scores.unlikeness > 1
    seconds = (time.process_time() - start) / np.unique(folds).size
    return balanced_accuracy_score(study.column("label"), guesses), float(unlike.mean()), seconds


def print_row(name: str, baseline: float, ours: float, unlike: float, seconds: float) -> None:
    print(f"| {name} | {baseline:.1%} | {ours:.1%} | {unlike:.1%} | {seconds:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", choices=METHODS, default="auto")
    parser.add_argument("--repeats", type=int, help="use only the first N splits of each study")
    arguments = parser.parse_args()
    listing, options = arguments.folder / "benchmark.json", METHODS[arguments.method]
    if not listing.is_file():
        parser.error(f"there is no {listing}")
    print(f"| study | baseline | {arguments.method} | unlike training | seconds a fit |\n|---|---|---|---|---|")
    rows = []
    for name, entry in json.loads(listing.read_text()).items():
        study = read_study(arguments.folder / f"{name}.csv")
        repeats = [one_repeat(study, np.array(list(folds)), options) for folds in entry["folds"][: arguments.repeats]]
        rows.append([np.mean(entry["baseline"][: arguments.repeats]), *np.mean(repeats, axis=0)])
        print_row(name, *rows[-1])
    baseline, ours, *rest = np.mean(rows, axis=0)
    print_row("mean", baseline, ours, *rest)
    print(f"\nError as a ratio to the baseline's: {(1 - ours) / (1 - baseline):.2f}")


if __name__ == "__main__":
    main()

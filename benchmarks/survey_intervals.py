"""How often the leading setting's 95% interval holds the signal that new subjects give, in made-up surveys.

Run: python benchmarks/survey_intervals.py [--surveys 200]
"""

import argparse

import numpy as np
from null_studies import AXIS, made_up_study
from scipy import stats

from optaxon.models.preprocessing import Preprocessing
from optaxon.models.signal.comparison import compare_settings
from optaxon.models.signal.options import SignalOptions

# Subjects in each class, and the effect at the best of three settings. The others have a half and a quarter of it.
CASES = ((3, 0), (3, 4), (3, 15), (8, 0), (8, 4), (20, 0), (20, 2), (20, 4))
REPEATS, BLUR = 100, 3


def rates(subjects: int, effect: float, surveys: int) -> np.ndarray:
    effects, outcomes = [effect / 4, effect / 2, effect], []
    new = made_up_study(surveys, (REPEATS * subjects, REPEATS * subjects, 1, BLUR), effects).spectra
    control, ill = new.reshape(len(effects), 2, subjects, REPEATS, -1).swapaxes(0, 1)
    mean_log_s = np.log(np.abs(stats.ttest_ind(ill, control, axis=1).statistic) / 1.96).mean(axis=1)
    for seed in range(surveys):
        study = made_up_study(seed, (subjects, subjects, 1, BLUR), effects)
        found = compare_settings(study, ["lamp"], SignalOptions(preprocessing=Preprocessing()))
        (region,), index = found.regions, int(found.leader["lamp"])
        truth, leader = mean_log_s[index, (region.start <= AXIS) & (region.end >= AXIS)].sum(), found.settings[index]
        outcomes.append((leader.low <= truth <= leader.high, leader.low > 0, "no setting" not in found.conclusion))
    return np.mean(outcomes, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=200)
    surveys = parser.parse_args().surveys
    print("| Subjects | Effect | Holds the truth | Lies above 0 | Classes told apart |\n|---|---|---|---|---|")
    for subjects, effect in CASES:
        shares = " | ".join(f"{rate:.1%}" for rate in rates(subjects, effect, surveys))
        print(f"| {subjects} + {subjects} | {effect} | {shares} |", flush=True)


if __name__ == "__main__":
    main()

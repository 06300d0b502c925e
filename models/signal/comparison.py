"""Which separation, fiber or other setting carries the most signal, with the region held fixed."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import special

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.errors import UserError
from ...core.study import Study
from ..cohort.columns import listed
from ..cohort.description import describe_cohort
from ..cohort.selection import select_cohort
from ..frozen import FrozenModel
from ..preprocessing import Preprocessing
from ..progress import Progress, stepper
from .balanced_sample import BalancedSample, choose_balanced_sample, describe_setting
from .choice import fair_region, least_t, t_by_luck
from .findings import Comparison, SettingSignal, Span
from .options import SignalOptions
from .runs import region_signal
from .statistics import ALPHA, StatisticName, StudentT, statistic_for, student_t
from .targets import Target, preprocessing_for, targets_to_confirm

RESAMPLES = 2_000
CELLS_PER_BATCH = 1 << 16  # small enough to stay in the cache


def compare_settings(
    study: Study,
    by: Sequence[str],
    options: SignalOptions | None = None,
    model: FrozenModel | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Several regions, the user's or the model's, are scored as one. Too few labelled rows raise a UserError."""
    options = options or SignalOptions()
    cohort = select_cohort(study, options.selection, compared=[name.lower() for name in by])
    names = cohort.class_names
    if len(names) > 2:
        raise UserError(f"Settings are compared on two classes. Choose two of {listed(names)} with --classes.")
    random = np.random.default_rng(options.seed)
    sample = choose_balanced_sample(cohort, by, random)
    marks = sample.classes == 1
    if model:
        cohort, targets = targets_to_confirm(cohort, model, options)
    steps = targets[0].preprocessing if model else preprocessing_for(cohort, options)

    @cache
    def means(preprocessing: Preprocessing) -> tuple[FloatArray, FloatArray]:
        axis, spectra = preprocessing.apply(cohort.study.axis, cohort.study.spectra)
        return axis, sample.means(spectra)

    axis, t = means(steps)[0], np.array([student_t(spectra, marks) for spectra in means(steps)[1]])
    found = None if model or options.regions else fair_region(t)
    if not model:
        named = [(axis[found][0], axis[found][-1])] if found else options.regions
        targets = [Target(start, end, steps, (0, 1)) for start, end in named]
    regions = [_signed(target, *means(target.preprocessing), marks, names) for target in targets]
    spans, signed = zip(*regions, strict=True)
    values, name = np.concatenate(signed, axis=2), options.statistic or "t"
    direction, advance = 1 if name == "t1" else None, stepper(progress, len(values))
    by_luck = t_by_luck(sample, means(steps)[1] if found else values, found is not None, random)
    region_t = np.array([student_t(own, marks) for own in values])
    mean_t = np.abs(region_t).mean(axis=1)
    signals, lows, resampled = np.empty(len(values)), np.empty(len(values)), np.empty((len(values), RESAMPLES))
    for index, (own, draws) in enumerate(zip(values, sample.resamples(RESAMPLES, random), strict=True)):
        signals[index] = _signals(own, np.arange(marks.size)[None], marks, name, direction)[0]
        resampled[index] = _signals(own, draws, marks, name, direction)
        # Choosing only ever flatters, so only the lower limit allows for it.
        lows[index] = _lower_limit(own, draws, marks, name, direction, by_luck)
        advance(1)
    entries, leader = _entries(sample, signals, lows, resampled, region_t.sum(axis=1) < 0), int(signals.argmax())
    seen = signals[leader] > 0 and mean_t.max() > by_luck
    clear = seen and sum(entry.close_to_leader for entry in entries) == 1
    used = np.isin(sample.cells.of_row, sample.members)
    return Comparison(
        by=tuple(sample.settings[0]),
        statistic=name,
        regions=spans,
        region_was_chosen=found is not None,
        subjects=dict(zip(names, np.bincount(sample.classes).tolist(), strict=True)),
        paired=sample.subjects is not None,
        settings=entries,
        leader=sample.settings[leader],
        best=sample.settings[leader] if clear else None,
        conclusion=_conclusion(entries, bool(seen)),
        notes=(*cohort.notes, *sample.notes),
        cohort=describe_cohort(cohort.study.take(used), cohort.subjects[used]),
        seed=options.seed,
        axis=axis,
        t=t,
    )


def _signed(
    target: Target, axis: FloatArray, means: FloatArray, marks: BoolArray, names: tuple[str, ...]
) -> tuple[Span, FloatArray]:
    """The region's values at each setting, with their sign set so that the marked class is expected to be higher."""
    at = target.within(axis)
    total_t = sum(student_t(own[:, at], marks).sum() for own in means)
    direction = target.direction or (1 if total_t >= 0 else -1)
    span = Span(
        start=axis[at][0],
        end=axis[at][-1],
        pixels=axis[at].size,
        classes=(names[0], names[1]),
        higher_in=names[1] if direction > 0 else names[0],
        preprocessing=target.preprocessing,
    )
    return span, direction * means[:, :, at]


def _signals(
    values: FloatArray, draws: IntArray, marks: BoolArray, name: StatisticName, direction: int | None
) -> FloatArray:
    """The signal of each draw of subjects."""
    if name != "fp":
        student = StudentT(values, name)
        return region_signal(student.resampled_strength(draws, marks), student, direction)
    signals = []  # medians need the draws themselves, which are laid side by side as if they were more pixels
    for batch in np.array_split(draws, min(len(draws) * values.size // CELLS_PER_BATCH + 1, len(draws))):
        statistic = statistic_for(name, values[batch.T].reshape(len(values), -1))
        signals.append(region_signal(statistic.strength(marks[None]).reshape(len(batch), -1), statistic, direction))
    return np.concatenate(signals)


def _lower_limit(
    values: FloatArray, draws: IntArray, marks: BoolArray, name: StatisticName, direction: int | None, by_luck: float
) -> float:
    """From resamples in which the gap between the classes is cut by as much as the choices lower its own limit."""
    mean_t, freedom = float(np.abs(student_t(values, marks)).mean()), marks.size - 2
    plain_limit, gap = least_t(mean_t, freedom), values[marks].mean(axis=0) - values[~marks].mean(axis=0)

    def signals(share_of_gap: float, draws: IntArray) -> FloatArray:
        return _signals(values - (1 - share_of_gap) * np.outer(marks, gap), draws, marks, name, direction)

    low = float(_interval(signals(least_t(mean_t, freedom, by_luck) / (plain_limit or 1.0), draws), marks)[0])
    if plain_limit > 1:  # no resample can show that a few subjects lie closer together than their kind do
        return min(low, float(signals(plain_limit / mean_t, np.arange(marks.size)[None])[0]))
    return low


def _interval(draws: FloatArray, marks: BoolArray, comparisons: int = 1) -> FloatArray:
    """Percentiles, widened as Hesterberg proposed, because resampling a few subjects understates their spread."""
    count = min(int(marks.sum()), int((~marks).sum()))
    tail = special.ndtr(math.sqrt(count / (count - 1)) * special.stdtrit(2 * count - 2, ALPHA / 2 / comparisons))
    return np.asarray(np.quantile(draws, [tail, 1 - tail], method="nearest"))


def _entries(
    sample: BalancedSample, signals: FloatArray, lows: FloatArray, resampled: FloatArray, reversed_: BoolArray
) -> tuple[SettingSignal, ...]:
    leader, marks, entries = int(signals.argmax()), sample.classes == 1, []
    # Where neither has a signal, neither is ahead.
    leads = np.subtract(
        resampled[leader], resampled, out=np.zeros_like(resampled), where=resampled[leader] != resampled
    )
    # Any of these might have led by luck, so a lead allows for a comparison with each.
    contenders = sum(int(_interval(lead, marks)[0] <= 0) for lead in leads)
    for index, (draws, lead) in enumerate(zip(resampled, leads, strict=True)):
        high = _interval(draws, marks)[1]
        least, most = _interval(lead, marks, contenders)
        entries.append(
            SettingSignal(
                setting=sample.settings[index],
                signal=_finite(signals[index]),
                low=_finite(min(lows[index], signals[index])),
                high=_finite(high),
                behind_leader=None if index == leader else (_finite(least), _finite(most)),
                close_to_leader=least <= 0,
                reversed=bool(reversed_[index]),
                duration_s=sample.durations_s[index],
            )
        )
    return tuple(entries)


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _conclusion(entries: Sequence[SettingSignal], seen: bool) -> str:
    if not seen:
        return "Too close to call: no setting tells the classes apart in this region."
    close = [entry for entry in entries if entry.close_to_leader]
    close.sort(key=lambda entry: entry.behind_leader is not None)  # the leader first
    if len(close) == 1:
        return f"Best setting: {describe_setting(close[0].setting)}."
    rivals = "; ".join(describe_setting(entry.setting) for entry in close[1:4])
    more = f"; and {len(close) - 4} more" if len(close) > 4 else ""
    return f"Too close to call: {describe_setting(close[0].setting)} leads, but is not clear of {rivals}{more}."

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from optaxon.core.errors import UserError
from optaxon.models.cohort.selection import Selection
from optaxon.models.preprocessing import Preprocessing
from optaxon.models.signal.analysis import analyse_signal
from optaxon.models.signal.options import SignalOptions
from optaxon.models.signal.runs import find_runs
from optaxon.models.signal.statistics import StudentT, statistic_for
from optaxon.models.training.train import TrainOptions, train_model
from support.studies import AXIS, joined, line_at, made_up_study, with_columns

STUDY = made_up_study()


def findings(study, model=None, **options):
    steps = None if model else Preprocessing()
    return analyse_signal(
        study, SignalOptions(**{"preprocessing": steps, "permutations": 399, **options}), model
    ).findings


def fraction_product(first, second):
    cut = (np.median(first) + np.median(second)) / 2
    low, high = (((each < cut).mean() + (each <= cut).mean()) / 2 for each in (first, second))
    return max(low * (1 - high), high * (1 - low), 0.25)


@pytest.mark.parametrize("name", ["t", "t1", "p", "fp"])
def test_the_signal_follows_its_definition_on_subject_means(name):
    means = STUDY.spectra.reshape(30, 2, -1).mean(axis=1)[:, (AXIS >= 858) & (AXIS <= 864)]
    t, p = stats.ttest_ind(means[15:], means[:15])
    fp = np.array([fraction_product(pixel[:15], pixel[15:]) for pixel in means.T])
    s = {"t": abs(t) / 1.96, "t1": t / 1.65, "p": 0.05 / p, "fp": fp / 0.25}[name]
    (region,) = findings(STUDY, statistic=name, regions=[(858, 864)]).regions
    assert (region.start, region.end, region.pixels, region.higher_in) == (858, 864, 7, "ill")
    assert region.signal == pytest.approx(np.log(s).sum())


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 140), st.integers(1, 140), st.sampled_from([1, 2, 5, 1000]))
def test_fraction_products_by_counting_match_the_definition_with_ties(first, second, levels):
    random = np.random.default_rng(0)
    values = random.integers(levels, size=(first + second, 3)).astype(float)
    marks = random.permuted(np.tile(np.arange(first + second) < first, (4, 1)), axis=1)
    expected = [[fraction_product(pixel[~row], pixel[row]) for pixel in values.T] for row in marks]
    np.testing.assert_allclose(0.25 * np.exp(np.abs(statistic_for("fp", values).strength(marks))), expected)


def test_a_fraction_product_is_the_same_to_the_last_digit_whichever_class_is_higher():
    random = np.random.default_rng(0)
    values, marks = random.normal(size=(30, 500)), np.arange(30)[None] < 13
    strength = statistic_for("fp", values).strength(marks)
    np.testing.assert_array_equal(statistic_for("fp", -values).strength(marks), -strength)


def test_a_p_too_small_for_a_float_still_has_its_logarithm():
    freedom, t = 998, 100.0
    tail = integrate.quad(lambda x: math.exp(stats.t.logpdf(x, freedom) - stats.t.logpdf(t, freedom)), t, t + 20)[0]
    log_p = math.log(2 * tail) + stats.t.logpdf(t, freedom)
    log_s = StudentT(np.zeros((freedom + 2, 1)), "p").log_s(np.array([t / math.hypot(t, math.sqrt(freedom))]))
    assert log_p < -1000
    assert log_s[0] == pytest.approx(math.log(0.05) - log_p)


def test_runs_end_at_a_gap_a_change_of_direction_and_the_end_of_the_spectrum():
    strength = np.array([[2, 2, -2, -2, 0, 2, 0, 3, 3], [4, 4, 4, 0, 0, 0, 0, 0, 0], [0] * 9], float)
    runs = find_runs(strength, statistic_for("fp", np.eye(2)), threshold=1, min_pixels=2)
    found = np.column_stack([runs.labelling, runs.start, runs.pixels, runs.direction, runs.signal]).tolist()
    assert found == [[0, 0, 2, 1, 4], [0, 2, 2, -1, 4], [0, 7, 2, 1, 6], [1, 0, 3, 1, 12]]


@pytest.mark.parametrize("name", ["t", "t1", "p", "fp"])
def test_a_planted_line_is_found_and_scores_the_same_when_named(name):
    (region,) = findings(STUDY, statistic=name).regions
    assert 845 < region.start < 861 < region.end < 877
    named = findings(STUDY, statistic=name, regions=[(region.start, region.end)]).regions[0]
    assert named.signal == pytest.approx(region.signal)


@pytest.mark.parametrize("name", ["t", "fp"])
def test_smooth_noise_with_repeated_scans_seldom_gives_a_region(name):
    results = [findings(made_up_study(0, seed, scans=3), statistic=name, permutations=99) for seed in range(60)]
    assert sum(bool(result.regions) for result in results) <= 7  # 3 are expected
    assert sum(result.nearest_miss is not None for result in results) > 20, "runs of significant pixels are common"


def test_three_against_three_cannot_be_significant_however_far_apart():
    result = findings(made_up_study(5000, subjects=6))
    assert not result.regions
    assert result.nearest_miss.p == pytest.approx(0.1, abs=0.04)  # 2 of the 20 ways to label six
    assert any("few subjects" in note for note in result.notes)


def test_three_classes_are_compared_by_pairs():
    third = with_columns(made_up_study(0, seed=1, subjects=16, prefix="t"), label="other")
    study = joined(STUDY, replace(third, spectra=third.spectra - 3 * line_at(900)))
    against_control = findings(study, selection=Selection(positive="control")).regions
    assert {region.classes for region in against_control} == {("ill", "control"), ("other", "control")}
    result = findings(study)
    found = {(*region.classes, region.higher_in, region.end > 885) for region in result.regions}
    assert found == {
        ("control", "ill", "ill", False),
        ("ill", "other", "ill", False),
        ("ill", "other", "ill", True),
        ("control", "other", "control", True),
    }


def test_strata_remove_a_difference_that_belongs_to_the_site():
    north = np.repeat(np.arange(40) % 20 < np.repeat([4, 16], 20), 2)
    study = with_columns(made_up_study(0, subjects=40), site=np.where(north, "north", "south"))
    study = replace(study, spectra=study.spectra + 6 * np.outer(north, line_at(880)))
    misled, stratified = findings(study), findings(study, selection=Selection(strata=("site",)))
    assert misled.regions
    assert "'site'" in misled.confounding.cautions[0]
    assert not stratified.regions
    assert not stratified.confounding.cautions
    with pytest.raises(UserError, match="--strata"):
        findings(study, selection=Selection(strata=("label",)))


def test_constant_pixels_are_no_finding_and_have_no_logarithm():
    study = replace(STUDY, spectra=np.where(AXIS < 820, 0.1, STUDY.spectra))
    assert [region.start > 840 for region in findings(study).regions] == [True]
    flat = findings(study, regions=[(800, 810)]).regions[0]
    assert (flat.signal, flat.p) == (None, 1)
    assert "no difference" in flat.remark
    assert findings(study, regions=[(800, 810)], statistic="fp").regions[0].signal == 0


def test_a_region_outside_the_spectra_is_refused():
    with pytest.raises(UserError, match="800 to 919"):
        findings(STUDY, regions=[(300, 400)])


def test_a_models_region_is_confirmed_only_in_its_own_direction_on_new_subjects():
    model = train_model(
        STUDY, TrainOptions(method="taxonomic", regions=1, folds=0, preprocessing=Preprocessing())
    ).model
    same = findings(made_up_study(3, seed=1, prefix="new"), model).regions[0]
    assert (same.start, same.end, same.confirmed) == (model.regions[0].start, model.regions[0].end, True)
    assert same.signal > 0
    for name in ("t", "t1"):
        opposite = findings(made_up_study(-3, seed=1, prefix="new"), model, statistic=name).regions[0]
        assert (opposite.confirmed, opposite.signal) == (False, None)
        assert "other way" in opposite.remark
    with pytest.raises(UserError, match=r"30 subjects.*--different-subjects"):
        findings(STUDY, model)
    assert findings(made_up_study(seed=1), model, different_subjects=True).regions[0].confirmed


def test_the_least_effect_size_allows_for_the_search():
    misses = [findings(made_up_study(0, seed, subjects=16)) for seed in range(20)]
    best = [region for each in misses for region in (*each.regions, each.nearest_miss) if region]
    assert np.mean([region.effect_size for region in best]) > 1
    assert sum(region.least_effect_size > 0 for region in best) <= 2
    assert 1 < findings(STUDY).regions[0].least_effect_size < 3  # the line is 3 high at its peak
    assert findings(STUDY, regions=[(858, 864)]).regions[0].least_effect_size is None

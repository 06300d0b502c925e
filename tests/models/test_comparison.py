import numpy as np
import pytest
from scipy import stats

from optaxon.core.errors import UserError
from optaxon.models.preprocessing import Preprocessing
from optaxon.models.signal.comparison import compare_settings
from optaxon.models.signal.findings import Comparison
from optaxon.models.signal.options import SignalOptions
from support.studies import AXIS, joined, made_up_survey, with_columns

SURVEY = made_up_survey({5: 0.3, 20: 1.5, 25: 4.0, 100: 1.0})


def compare(study, by=("separation_mm",), **options):
    return compare_settings(study, by, SignalOptions(preprocessing=Preprocessing(), **options))


def test_each_setting_has_the_defined_signal_an_interval_and_its_time():
    comparison = compare(SURVEY, regions=[(858, 864)])
    assert [entry.setting["separation_mm"] for entry in comparison.settings] == ["5", "20", "25", "100"]
    assert [entry.duration_s for entry in comparison.settings] == [0.5, 2, 2.5, 10]
    for entry, spectra in zip(comparison.settings, np.split(SURVEY.spectra[:, abs(AXIS - 861) <= 3], 4), strict=True):
        t = stats.ttest_ind(spectra[20:], spectra[:20]).statistic
        assert entry.signal == pytest.approx(np.log(abs(t) / 1.96).sum())
        assert entry.low < entry.signal < entry.high
    assert Comparison.model_validate_json(comparison.model_dump_json()).settings == comparison.settings


@pytest.mark.parametrize("name", ["t", "t1", "p", "fp"])
def test_the_best_setting_is_named_on_a_region_that_was_found(name):
    comparison = compare(SURVEY, statistic=name)
    assert comparison.best == {"separation_mm": "25"}
    assert "25 mm" in comparison.conclusion
    assert comparison.regions[0].start < 861 < comparison.regions[0].end


@pytest.mark.parametrize("effect", [0, 1.5])
def test_equal_settings_are_seldom_told_apart(effect):
    results = [compare(made_up_survey({20: effect, 30: effect}, seed, subjects=24)) for seed in range(30)]
    assert sum(result.best is not None for result in results) <= 4
    assert all("close" in result.conclusion for result in results if result.best is None)


def leaders(effects, per_class, surveys, **options):
    """Each survey's comparison, its leader's entry, and the mean signal that new subjects give there."""
    new = made_up_survey(effects, 999, subjects=200 * per_class)
    for seed in range(surveys):
        comparison = compare(made_up_survey(effects, seed, subjects=2 * per_class), **options)
        (region,), (entry,) = comparison.regions, [each for each in comparison.settings if not each.behind_leader]
        spectra = new.spectra[new.column("separation_mm") == entry.setting["separation_mm"]]
        control, ill = spectra[:, (region.start <= AXIS) & (region.end >= AXIS)].reshape(2, per_class, 100, -1)
        yield comparison, entry, np.log(abs(stats.ttest_ind(ill, control).statistic) / 1.96).sum(axis=1).mean()


@pytest.mark.parametrize("per_class", [3, 10])
def test_with_no_effect_the_leaders_interval_seldom_lies_above_zero(per_class):
    found = list(leaders({15: 0, 20: 0, 25: 0}, per_class, 30))
    assert sum(entry.low > 0 for _, entry, _ in found) <= 2
    assert sum(not entry.low < truth < entry.high for _, entry, truth in found) <= 2
    assert sum("no setting tells" not in comparison.conclusion for comparison, _, _ in found) <= 4


@pytest.mark.parametrize(("per_class", "effect", "regions"), [(3, 25, []), (3, 10, [(858, 864)]), (20, 4, [])])
def test_a_real_effect_shows_and_its_interval_holds_what_new_subjects_give(per_class, effect, regions):
    found = list(leaders({15: 1, 25: effect}, per_class, 15, regions=regions))
    assert sum(entry.low > 0 for _, entry, _ in found) >= 12
    assert sum(entry.low < truth < entry.high for _, entry, truth in found) >= 13


def test_more_subjects_give_a_setting_no_advantage():
    survey = made_up_survey({20: 2, 30: 2}, subjects=80)
    comparison = compare(survey.take((survey.column("separation_mm") == "20") | (np.arange(160) % 4 == 0)))
    assert (comparison.subjects, comparison.paired, comparison.best) == ({"control": 10, "ill": 10}, True, None)
    assert "60" in comparison.notes[0]


def test_different_subjects_at_each_setting_are_compared_in_equal_numbers():
    few = with_columns(made_up_survey({30: 6}, seed=1, subjects=20), subject=range(20))
    comparison = compare(joined(made_up_survey({20: 1}), few))
    assert (comparison.subjects, comparison.paired) == ({"control": 10, "ill": 10}, False)
    assert comparison.best == {"separation_mm": "30"}


def test_subjects_measured_in_both_classes_are_resampled_whole():
    comparison = compare(with_columns(SURVEY, subject=np.arange(160) % 20))
    assert comparison.best == {"separation_mm": "25"}


def test_a_setting_with_the_opposite_effect_is_marked_and_has_no_one_tailed_signal():
    survey = made_up_survey({10: -2, 20: 2, 30: 2.5})
    assert [entry.reversed for entry in compare(survey).settings] == [True, False, False]
    assert compare(survey, statistic="t1").settings[0].signal is None


def test_a_survey_in_progress_says_what_is_missing():
    assert "100 mm has 20 control and 1 ill" in compare(SURVEY.take(np.arange(141))).notes[0]
    for rows, message in [(0, "no spectra"), (5, "only one class"), (45, "has 1; 20 mm has 5 control and 0 ill")]:
        with pytest.raises(UserError, match=message):
            compare(SURVEY.take(np.arange(rows)))


def test_fibers_are_not_pooled_unasked():
    survey = with_columns(SURVEY, fiber_um=[200, 600] * 80)
    with pytest.raises(UserError, match="mixes fiber_um"):
        compare(survey)
    assert len(compare(survey, by=("separation_mm", "fiber_um")).settings) == 8

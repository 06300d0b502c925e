from dataclasses import replace

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.settings import Probe
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.models.cohort.selection import Selection
from optaxon.models.preprocessing import Preprocessing
from optaxon.models.scoring import Scorer
from optaxon.models.training import baselines
from optaxon.models.training.train import TrainOptions, train_model
from support.studies import AXIS, joined, line_at, made_up_study, with_columns

STUDY = made_up_study()


def train(study, progress=None, **options):
    usual = {"method": "taxonomic", "benchmarks": False, "preprocessing": Preprocessing(), "jobs": 1}
    return train_model(study, TrainOptions(**usual | options), progress)


def test_taxonomic_recovers_the_simulators_two_features():
    model = train(simulate_cohort(20, seed=3, placements=1), preprocessing=None, folds=0).model
    first, second = sorted(model.regions, key=lambda region: region.start)
    assert first.start < 861 < first.end < second.start < 895 < second.end
    assert second.end - first.start < 0.3 * np.ptp(model.axis)
    assert (model.origin, model.takes) == ("simulated", "reflectance")


def test_taxonomic_is_an_unweighted_sum_cut_between_the_medians():
    study = made_up_study(scans=1)
    ill = study.column("label") == "ill"
    study = replace(study, spectra=study.spectra - 3 * np.outer(ill, line_at(895)))
    model = train(study, folds=0).model
    assert [(round((each.start + each.end) / 2, -1), each.direction) for each in model.regions] == [(860, 1), (890, -1)]
    total = 0
    for region in model.regions:
        values = study.spectra[:, (region.start <= AXIS) & (region.end >= AXIS)].mean(axis=1)
        total += region.direction * values / np.sqrt(values[ill].var() + values[~ill].var())
    past_cut = total - (np.median(total[ill]) + np.median(total[~ill])) / 2
    score = Scorer(model, AXIS).score(study.spectra).features[:, 0]
    np.testing.assert_allclose(score / score.std(), past_cut / past_cut.std(), atol=1e-4)


def test_a_real_effect_validates_beside_the_benchmarks_with_progress():
    steps = []
    validation = train(STUDY, lambda *step: steps.append(step), benchmarks=True, folds=3).model.validation
    assert validation.better_than_chance
    assert validation.balanced_accuracy == validation.per_scan.balanced_accuracy.value > 0.8
    assert (validation.per_scan.cases, validation.per_subject.cases, validation.folds) == (60, 30, 3)
    assert [each.name[:3] for each in validation.benchmarks] == ["LDA", "SVM", "PLS"]
    for benchmark in validation.benchmarks:
        assert benchmark.balanced_accuracy.value > 0.7
        assert benchmark.lead.value == pytest.approx(validation.balanced_accuracy - benchmark.balanced_accuracy.value)
    assert steps == [(done, 4) for done in range(5)]


def test_near_copies_of_scans_do_not_make_noise_look_learnable():
    validations = [train(made_up_study(0, seed, scans=3), folds=3).model.validation for seed in range(20)]
    assert sum(each.better_than_chance for each in validations) <= 2
    assert np.mean([each.balanced_accuracy for each in validations]) == pytest.approx(0.5, abs=0.07)


def test_three_classes_are_told_apart():
    third = with_columns(made_up_study(0, seed=1, subjects=16, prefix="t"), label="other")
    model = train(joined(STUDY, replace(third, spectra=third.spectra - 4 * line_at(900)))).model
    assert {region.classes for region in model.regions} == {(0, 1), (0, 2), (1, 2)}
    assert model.validation.balanced_accuracy > 0.75
    assert model.validation.per_scan.sensitivity is None


def test_classes_that_differ_only_by_date_are_called_out():
    day = np.repeat(np.arange(40), 2)  # the controls were measured first, while the instrument drifted
    study = made_up_study(0, subjects=40)
    study = replace(study, spectra=study.spectra + np.outer(day / 3, line_at(880)))
    study = with_columns(study, time=np.datetime64("2025-01-01T09:00") + day * np.timedelta64(3, "D"))
    trained = train(study)
    assert trained.model.validation.balanced_accuracy > 0.8
    assert "learned 'time'" in trained.model.validation.cautions[0]
    assert trained.confounding.columns_alone > 0.85
    assert trained.confounding.columns[0].score_p < 0.01
    assert not train(study, selection=Selection(strata=("time",))).model.validation.better_than_chance


def test_a_real_effect_outlasts_a_difference_in_age():
    study = made_up_study(4, subjects=60, scans=1)
    age = np.random.default_rng(0).normal(np.repeat([60, 68], 30), 7)
    (caution,) = train(with_columns(study, age=age.round())).model.validation.cautions
    assert "still beats chance" in caution


def test_the_model_records_the_study_and_the_options():
    study = with_columns(STUDY, separation_mm=[25, 30] * 30, reference_geometry="sphere")
    selection = Selection(pool=True, positive="control")
    model = train(study, selection=selection, takes="counts", threshold=0.3, undecided_band=0.2, folds=0).model
    assert model.probes == (Probe(separation_mm=25), Probe(separation_mm=30))
    assert (model.positive, model.takes, model.threshold, model.undecided_band) == ("control", "counts", 0.3, 0.2)
    assert (model.reference_geometries, model.validation) == (("sphere",), None)


@pytest.mark.parametrize("pixels", [1, 3, 20])
def test_the_smallest_studies_train_without_claiming_much(pixels):
    study = made_up_study(9, subjects=6, scans=1)
    study = replace(study, axis=AXIS[61:][:pixels], spectra=study.spectra[:, 61:][:, :pixels])
    validation = train(study, preprocessing=None, benchmarks=True, folds=3).model.validation
    assert not validation.better_than_chance


@pytest.mark.parametrize(
    ("study", "options", "message"),
    [
        (STUDY.take(np.arange(34)), {}, "'ill' .*2 subjects.*3"),
        (with_columns(STUDY, subject=np.arange(60) % 3), {}, "has 3 subjects"),
        (with_columns(STUDY, quantity="counts"), {"takes": "absorbance"}, "holds counts"),
        (with_columns(STUDY, reference_geometry="ceiling"), {}, "reference_geometry .*ceiling"),
        (with_columns(STUDY, label=np.repeat(list("abc"), 20)), {"threshold": 0.5}, "--threshold"),
        (STUDY, {"preprocessing": Preprocessing(crop=(100, 200))}, "crop=100:200"),
    ],
)
def test_what_cannot_be_trained_is_named(study, options, message):
    with pytest.raises(UserError, match=message):
        train(study, **options)


def test_the_benchmarks_of_a_large_study_are_as_good_as_the_exact_ones(monkeypatch):
    study = made_up_study(2, subjects=200)
    exact = train(study, benchmarks=True, folds=2).model.validation.benchmarks
    for name, rows in {"MOST_TUNING_ROWS": 120, "MOST_EXACT_SVM_ROWS": 50, "KERNEL_CENTRES": 40}.items():
        monkeypatch.setattr(baselines, name, rows)
    quick = train(study, benchmarks=True, folds=2).model.validation.benchmarks
    for own, theirs in zip(quick, exact, strict=True):
        assert 0.7 < own.balanced_accuracy.value == pytest.approx(theirs.balanced_accuracy.value, abs=0.07)

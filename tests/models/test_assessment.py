import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from optaxon.core.errors import UserError
from optaxon.core.reasons import Reason
from optaxon.core.verdict import Verdict
from optaxon.models.assessment.chance import chance_of
from optaxon.models.assessment.confounding import look_for_confounding
from optaxon.models.assessment.evaluation import evaluate_verdicts
from optaxon.models.assessment.figures import figures_of, roc_curve
from optaxon.models.assessment.intervals import area_under_roc, proportion
from optaxon.models.assessment.predictions import Predictions
from optaxon.models.cohort.selection import Selection, select_cohort
from support.spectra import banded_model
from support.studies import made_up_study, with_columns

CLASSES = ("control", "ill")


def model_of(classes):
    return banded_model().model_copy(update={"classes": classes, "positive": classes[-1]})


def predictions_from(scores, classes, subjects):
    chances = 1 / (1 + np.exp(-scores))
    probabilities, given = np.column_stack([1 - chances, chances]), np.ones(len(scores), bool)
    return Predictions(CLASSES, "ill", classes, (scores > 0).astype(int), probabilities, subjects, given)


def verdict(guess, *withheld):
    return Verdict(withheld, guess, guess and {name: 0.9 if name == guess else 0.1 for name in CLASSES})


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_a_share_has_the_exact_interval_and_copies_of_scans_do_not_narrow_it(hits):
    right, exact = np.arange(20) < hits, stats.binomtest(hits, 20).proportion_ci()
    for copies in (1, 5):
        estimate = proportion(np.repeat(right, copies), np.repeat(np.arange(20), copies))
        assert (estimate.low, estimate.high) == pytest.approx((exact.low, exact.high))


def test_figures_agree_with_scikit_learn():
    classes = np.repeat([0, 1], [50, 20])
    scores = np.round(np.random.default_rng(0).normal(classes - 0.5), 1)
    figures = figures_of(predictions_from(scores, classes, np.arange(70)))
    assert figures.balanced_accuracy.value == pytest.approx(metrics.balanced_accuracy_score(classes, scores > 0))
    assert figures.sensitivity.value == pytest.approx(metrics.recall_score(classes, scores > 0))
    assert figures.specificity.value == pytest.approx(metrics.recall_score(classes, scores > 0, pos_label=0))
    assert figures.auc.value == pytest.approx(metrics.roc_auc_score(classes, scores))
    np.testing.assert_array_equal(figures.confusion, metrics.confusion_matrix(classes, scores > 0))
    expected = metrics.roc_curve(classes, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc_curve(scores, classes == 1), expected)


def test_intervals_cover_the_truth_when_subjects_have_several_scans():
    random, subjects = np.random.default_rng(0), np.repeat(np.arange(30), 4)
    classes, covered = (subjects >= 18).astype(int), []
    truth = stats.norm.cdf(1), stats.norm.cdf(np.sqrt(2))
    for _ in range(200):
        scores = 2 * classes - 1 + 0.8 * random.normal(size=30)[subjects] + 0.6 * random.normal(size=120)
        figures = figures_of(predictions_from(scores, classes, subjects))
        estimates = figures.balanced_accuracy, figures.auc
        covered.append([each.low <= true <= each.high for each, true in zip(estimates, truth, strict=True)])
    assert (np.mean(covered, axis=0) >= 0.93).all()


def test_a_perfect_area_is_not_claimed_to_be_certain():
    estimate = area_under_roc(np.arange(10.0), np.arange(10) >= 5, np.arange(10))
    assert estimate.value == estimate.high == 1
    assert 0.5 < estimate.low < 0.8


def test_the_test_against_chance_is_fishers_and_counts_subjects():
    classes, scores = np.repeat([0, 1], 10), np.repeat([-1.0, 1, -1, 1], [8, 2, 3, 7])
    exact = stats.fisher_exact([[8, 2], [3, 7]], alternative="greater").pvalue
    for copies in (1, 6):
        predictions = predictions_from(*(np.repeat(each, copies) for each in (scores, classes, np.arange(20))))
        assert chance_of(predictions).p == pytest.approx(exact, abs=0.006)
    assert chance_of(predictions).beaten
    assert not chance_of(predictions, folds=5).beaten


def test_more_folds_need_more_evidence_and_a_clear_result_passes_with_any_number():
    classes, subjects = np.repeat([0, 1], 20), np.arange(40)
    fair = predictions_from(np.repeat([-1.0, 1, -1, 1], [15, 5, 5, 15]), classes, subjects)
    assert [chance_of(fair, folds).beaten for folds in (5, 40)] == [True, False]
    assert chance_of(predictions_from(classes - 0.5, classes, subjects), folds=40).beaten


def test_withheld_scans_are_left_out_once_and_counted_wrong_once():
    study = made_up_study(subjects=4)  # two scans of each
    verdicts = [
        *(verdict("control"), verdict("control")),
        *(verdict("ill"), Verdict((Reason.UNDECIDED,), "control", {"control": 0.55, "ill": 0.45})),
        *(verdict("ill"), verdict("ill")),
        *(verdict("ill", Reason.UNDECIDED, Reason.MOTION), verdict(None, Reason.BAD_FRAME)),
    ]
    evaluation = evaluate_verdicts(study, verdicts, model_of(CLASSES), "ill").evaluation
    assert (evaluation.withheld, evaluation.reasons) == (3, {"bad_frame": 1, "motion": 1, "undecided": 2})
    answered, strict = evaluation.answered, evaluation.withheld_as_wrong
    assert (answered.per_scan.sensitivity.value, answered.per_scan.specificity.value) == (1, 2 / 3)
    assert (strict.per_scan.sensitivity.value, strict.per_scan.specificity.value) == (0.5, 0.5)
    assert (strict.per_subject.confusion, strict.per_subject.unanswered) == (((1, 1), (0, 1)), (0, 1))
    assert evaluation.best_guesses.per_scan.balanced_accuracy.value == 0.75
    assert dict(evaluation.verdicts.per_scan) == {"right": 0.5, "wrong": 0.125, "undecided": 0.375}
    assert dict(evaluation.verdicts.per_subject) == {"right": 0.5, "wrong": 0.25, "undecided": 0.25}
    assert not evaluation.better_than_chance


def test_an_evaluation_with_no_verdicts_or_one_class_claims_nothing():
    study = made_up_study(subjects=4)
    silent = evaluate_verdicts(study, [verdict(None, Reason.MODEL_RANGE)] * 8, model_of(CLASSES), "ill").evaluation
    assert (silent.answered, silent.best_guesses, silent.better_than_chance) == (None, None, False)
    controls = evaluate_verdicts(
        study.take(np.arange(4)), [verdict("control")] * 4, model_of(CLASSES), "ill"
    ).evaluation
    figures = controls.answered.per_scan
    assert (figures.specificity.value, figures.sensitivity, figures.balanced_accuracy) == (1, None, None)
    with pytest.raises(UserError, match="does not know: ill"):
        evaluate_verdicts(study, [verdict("control")] * 8, model_of(("control", "AD")), "AD")


def test_columns_that_go_with_the_label_are_told_from_those_that_do_not():
    random, ill = np.random.default_rng(0), np.arange(40) >= 20
    study = with_columns(
        made_up_study(subjects=40, scans=1),
        age=np.round(random.normal(60 + 12 * ill, 7)),
        batch=[f"2025-{1 + 2 * (i % 3) + ill[i]:02}-10" for i in range(40)],  # alternate months, so no trend
        sex=random.choice(["f", "m", ""], 40),
        note=[f"remark {i}" for i in range(40)],
        instrument="one",
        verdict=np.where(ill, "ill", "control"),
        id=range(40),
    )
    confounding = look_for_confounding(study, select_cohort(study, Selection()).units)
    assert {link.column: link.label_p <= 0.05 for link in confounding.columns} == {
        "age": True,
        "batch": True,
        "sex": False,
    }
    assert len(confounding.cautions) == 2
    assert confounding.columns_alone > 0.9

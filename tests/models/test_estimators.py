import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from optaxon.core.study import Study
from optaxon.formats.study_table import write_study
from optaxon.models.training.estimators import AutoClassifier, FlndClassifier, TaxonomicClassifier
from support.command import optaxon
from support.spectra import AXIS, banded_set

DATA = banded_set((12, 12), effect=6)
QUICK_FLND = {"draws": 20, "sets": 2, "population": 10, "generations": 2}


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator",
    [AutoClassifier(preprocess="none"), TaxonomicClassifier(), FlndClassifier(settings=QUICK_FLND)],
    ids=["auto", "taxonomic", "flnd"],
)
def test_scikit_learns_checks_pass(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_an_estimator_freezes_to_the_file_that_the_command_writes(tmp_path):
    columns = {"subject": DATA.subjects.astype(str), "label": np.array(["well", "ill"])[DATA.classes]}
    spectra = DATA.spectra.round(6)
    write_study(Study(AXIS, spectra, columns), tmp_path / "study.csv")
    flags = "--preprocess", "snv", "--takes", "reflectance", "--seed", 3, "--folds", 0
    optaxon("train", tmp_path / "study.csv", "--out", tmp_path / "command.json", *flags)
    estimator = AutoClassifier(AXIS, "snv", "reflectance", random_state=3)
    estimator.fit(spectra, columns["label"], groups=columns["subject"]).save(tmp_path / "estimator.json")
    assert (tmp_path / "estimator.json").read_text() == (tmp_path / "command.json").read_text()
    assert (estimator.unlikeness([spectra[0], np.ones(AXIS.size)]) > 1).tolist() == [False, True]


def test_labels_whose_text_sorts_differently_keep_their_columns():
    labels = np.array([9, 10])[DATA.classes]
    for scoring in ("balanced_accuracy", "roc_auc"):
        estimator, by_subject = TaxonomicClassifier(AXIS), {"groups": DATA.subjects}
        folds = GroupKFold(3).split(DATA.spectra, labels, **by_subject)
        assert (
            cross_val_score(estimator, DATA.spectra, labels, scoring=scoring, cv=folds, params=by_subject).min() > 0.8
        )


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [({"axis": AXIS[::-1]}, "rising"), ({"preprocess": "msc"}, "msc"), ({"takes": "volts"}, "takes")],
)
def test_a_bad_parameter_is_a_value_error(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        AutoClassifier(**parameters).fit(DATA.spectra, DATA.classes)

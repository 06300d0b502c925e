from dataclasses import replace

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.settings import Probe
from optaxon.models.cohort.classes import choose_positive
from optaxon.models.cohort.columns import alike
from optaxon.models.cohort.selection import Selection, select_cohort
from optaxon.models.cohort.settings import probes_of
from optaxon.models.cohort.split import split_study, subjects_by_class
from optaxon.models.cohort.units import units_of
from support.studies import made_up_study, with_columns

STUDY = made_up_study(subjects=20)  # two rows each


def test_where_reads_numbers_as_numbers_but_not_subject_codes():
    study = with_columns(STUDY, separation_mm=["25", "25.0", "30", "10"] * 10)
    assert len(select_cohort(study, Selection(where={"separation_mm": ("25",)})).study) == 20
    codes = with_columns(STUDY, subject=["007", "7"] * 20)
    assert select_cohort(codes, Selection(where={"subject": ("7",)})).study.distinct("subject") == ["7"]


def test_blank_labels_are_counted_and_skipped():
    cohort = select_cohort(with_columns(STUDY, label=["", "", "", *STUDY.columns["label"][3:]]), Selection())
    (note,) = cohort.notes
    assert "3 rows" in note
    assert "label" in note
    assert cohort.subject_counts == {"control": 9, "ill": 10}


def test_a_spectrum_filed_under_two_subjects_is_noted():
    spectra = STUDY.spectra[[0, 0, 0, *range(3, 40)]]  # the first two rows are one subject's
    (note,) = select_cohort(replace(STUDY, spectra=spectra), Selection()).notes
    assert "1 code" in note
    assert "copies" in note


def test_mixed_probes_are_refused_unless_pooled_or_compared():
    study = with_columns(STUDY, separation_mm=["25", "30.0"] * 20, fiber_um="400")
    with pytest.raises(UserError, match=r"mixes separation_mm 25, 30.*--pool"):
        select_cohort(study, Selection())
    assert len(select_cohort(study, Selection(), compared=["separation_mm"]).study) == 40
    pooled = select_cohort(study, Selection(pool=True)).study
    assert probes_of(pooled) == (Probe(separation_mm=25, fiber_um=400), Probe(separation_mm=30, fiber_um=400))
    assert probes_of(STUDY) == ()
    with pytest.raises(UserError, match="separation_mm"):
        probes_of(with_columns(STUDY, separation_mm="near"))


def test_rows_are_subjects_only_on_the_users_word():
    study = replace(STUDY, columns={"label": STUDY.columns["label"]})
    with pytest.raises(UserError, match=r"no subject column.*--rows-are-subjects"):
        select_cohort(study, Selection())
    copied = study.take(np.array([0, *range(40)]))
    assert select_cohort(copied, Selection(rows_are_subjects=True)).subject_counts == {"control": 20, "ill": 20}


@pytest.mark.parametrize(
    ("study", "selection", "message"),
    [
        (STUDY, Selection(classes=("ill",)), "only one class"),
        (STUDY, Selection(classes=("ill", "wel")), "'wel'. Choose from: control, ill"),
        (STUDY, Selection(positive="well"), "--positive well"),
        (STUDY, Selection(where={"site": ("arm",)}), "no 'site' column"),
        (STUDY.take(np.array([], int)), Selection(), "no spectra"),
        (with_columns(STUDY, label=""), Selection(), "No row .* has a label"),
        (with_columns(STUDY, label=range(40)), Selection(), "40 different labels"),
        (with_columns(STUDY, subject=["", "a"] * 20), Selection(), "20 rows with no subject"),
        (with_columns(STUDY, quantity=["counts", "reflectance"] * 20), Selection(), "mixes counts and reflectance"),
        (replace(STUDY, spectra=np.ones_like(STUDY.spectra)), Selection(), "is the same"),
        (replace(STUDY, spectra=STUDY.spectra * 1e200), Selection(), "size"),
        (replace(STUDY, spectra=STUDY.spectra * np.nan), Selection(), "blank"),
    ],
)
def test_what_cannot_be_compared_is_named(study, selection, message):
    with pytest.raises(UserError, match=message):
        select_cohort(study, selection)


def test_missing_pixels_are_left_out_skipped_or_bridged():
    spectra = STUDY.spectra.copy()
    spectra[::2, 0], spectra[3, 10:40], spectra[5, 50] = np.nan, np.nan, np.inf
    cohort = select_cohort(replace(STUDY, spectra=spectra), Selection())
    assert cohort.study.spectra.shape == (39, 119)
    assert cohort.study.spectra[4, 49] == pytest.approx(spectra[5, [49, 51]].mean())
    assert [note.split()[:2] for note in cohort.notes] == [["Left", "out"], ["Skipped", "1"], ["Bridged", "1"]]
    assert np.isinf(spectra[5, 50]), "the caller's spectra must not be changed"


@pytest.mark.parametrize(
    ("names", "positive"),
    [(("AD", "CTRL"), "AD"), (("cancer", "noncancer"), "cancer"), (("a", "b"), "b"), (("a", "b", "c"), None)],
)
def test_the_positive_class_is_not_the_control(names, positive):
    assert choose_positive(names, None) == positive


def test_alike_takes_few_values_as_they_are_and_bands_many():
    subjects = np.arange(40)
    assert np.bincount(alike(np.arange(40, 80).astype(str), subjects)).tolist() == [8] * 5
    assert alike(np.array(["f", "m"] * 20), subjects).tolist() == [0, 1] * 20
    times = np.array([f"2025-03-{1 + 7 * (i % 3):02}T09:{i:02}:00Z" for i in range(40)])
    assert alike(times, subjects).tolist() == [i % 3 for i in range(40)]


def test_labels_are_shuffled_within_strata_and_within_subjects_who_have_both():
    units = units_of(np.array([0, 0, 1, 2, 3, 4, 5]), np.array([0, 1, 0, 1, 1, 0, 0]), np.array([0, 0, 0, 0, 0, 1, 1]))
    seen = {tuple(row) for row in units.shuffled_classes(200, np.random.default_rng(0)).tolist()}
    assert seen == {(*own, *rest, 0, 0) for own in [(0, 1), (1, 0)] for rest in [(0, 1, 1), (1, 0, 1), (1, 1, 0)]}


def test_a_split_keeps_subjects_whole_and_classes_and_strata_in_proportion():
    study = with_columns(made_up_study(subjects=48), site=np.repeat(["north", "north", "south"] * 16, 2))
    tests = []
    for seed in (0, 0, 1):
        discovery, test, _ = split_study(study, Selection(strata=("site",)), 0.25, seed)
        assert not set(discovery.distinct("subject")) & set(test.distinct("subject"))
        assert len(discovery) + len(test) == len(study)
        assert subjects_by_class(test) == {"control": 6, "ill": 6}
        assert (test.column("site") == "south").sum() == 8
        tests.append(test.distinct("subject"))
    assert tests[0] == tests[1] != tests[2]
    with pytest.raises(UserError, match="one subject"):
        split_study(study.take(np.arange(50)), Selection(), 0.25, 0)

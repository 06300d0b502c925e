"""Whoever helped to choose the setting is never in a test set."""

import pytest

import optaxon
from optaxon.core.errors import UserError
from optaxon.core.protocol import VisitProtocol
from optaxon.study.visit import Visit
from support.recordings import Archive
from support.studies import joined, made_up_study, with_columns

SURVEYED = ["n000", "n001", "n002", "n027", "n028", "n029"]
MAIN = with_columns(made_up_study(seed=1, prefix="n"), protocol="main")
SURVEY = with_columns(made_up_study(seed=2, prefix="n"), protocol="survey")
STUDY = joined(MAIN, SURVEY.take([code in SURVEYED for code in SURVEY.column("subject")]))


@pytest.mark.parametrize("where", [{}, {"protocol": "main"}])
def test_split_keeps_them_in_discovery(where):
    for seed in range(10):
        discovery, test = optaxon.split(STUDY, seed=seed, where=where)
        assert set(SURVEYED) <= set(discovery.distinct("subject"))
        assert len(test.distinct("subject")) == 10


def test_a_test_leaves_them_out_and_says_so():
    model = optaxon.train(made_up_study(), "taxonomic", benchmarks=False, jobs=1)
    evaluation = optaxon.evaluate(model, STUDY, where={"protocol": "main"})
    assert evaluation.subjects == 24
    for notes in (evaluation.notes, optaxon.analyse_signal(STUDY, model=model, permutations=99).findings.notes):
        assert "Left out 6 subjects who took part in a survey" in " ".join(notes)
    for refused in (lambda: optaxon.evaluate(model, SURVEY), lambda: optaxon.split(SURVEY)):
        with pytest.raises(UserError, match="survey"):
            refused()


def test_every_row_of_theirs_is_marked_whatever_the_surveys_protocol_is_called(tmp_path):
    protocol = VisitProtocol(name="pilot", separations_mm=[20], fibers_um=[1000])
    archive = Archive(tmp_path)
    archive.add("A")
    archive.add("A", tags=Visit(protocol=protocol, subject="A", survey=True).entry(protocol.steps[0]).tags)
    archive.add("B", tags=Visit(protocol=protocol, subject="B").entry(protocol.steps[0]).tags)
    assert archive.column("surveyed") == ["yes", "yes", ""]

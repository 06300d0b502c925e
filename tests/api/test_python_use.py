"""Paths, mistakes, data frames and reprs."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import optaxon
from optaxon.models.signal.options import SignalOptions
from support.studies import made_up_study, with_columns


@pytest.mark.parametrize("spell", [str, Path, "~/{}".format], ids=["string", "Path", "tilde"])
def test_a_path_may_be_spelled_in_any_way(home, spell):
    optaxon.write_study(optaxon.read_study(spell("new.csv")), spell("copy.csv"))
    optaxon.save_model(optaxon.load_model(spell("model.json")), spell("copy.json"))
    assert len(optaxon.predict(spell("copy.json"), spell("copy.csv"))) == 40
    assert (home / "copy.csv").read_bytes() == (home / "new.csv").read_bytes()


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (lambda: optaxon.read_study("absent.csv"), "absent.csv"),
        (lambda: optaxon.read_study("."), "measurements.sqlite"),
        (lambda: optaxon.train(np.ones((3, 3))), "ndarray"),
        (lambda: optaxon.train("study.csv", method="forest"), "taxonomic"),
        (lambda: optaxon.train("study.csv", fold=3), "fold"),
        (lambda: optaxon.train("study.csv", folds=1), "folds"),
        (lambda: optaxon.train("study.csv", draws=5), "method="),
        (lambda: optaxon.train("study.csv", where="separation_mm=25"), "where="),
        (lambda: optaxon.train("study.csv", where={"separation_mm": 99}), "99"),
        (lambda: optaxon.train(replace(made_up_study(), columns={"label": np.full(60, "a")})), "rows_are_subjects="),
        (lambda: optaxon.split("study.csv", seed=-1), "seed"),
        (lambda: optaxon.analyse_signal("study.csv", SignalOptions(), seed=1), "SignalOptions"),
        (lambda: optaxon.predict(optaxon.read_study("new.csv"), "model.json"), "Study"),
        (lambda: optaxon.save_model("other.json", optaxon.load_model("model.json")), "FrozenModel"),
        (lambda: optaxon.save_model(optaxon.load_model("model.json"), "model.json"), "overwrite=True"),
        (lambda: optaxon.write_study("copy.csv", made_up_study()), "Study"),
    ],
)
def test_a_mistake_raises_a_user_error_that_names_it(home, mistake, named):
    with pytest.raises(optaxon.UserError, match=named):
        mistake()


def test_training_warns_of_skipped_rows_and_no_validation_and_takes_numbers_for_labels(caplog):
    study = with_columns(made_up_study(), label=[""] * 2 + ["0"] * 28 + ["1"] * 30)
    model = optaxon.train(study, "taxonomic", folds=0, classes=[0, 1], positive=0)
    assert model.positive == "0"
    assert [record.levelname for record in caplog.records] == ["WARNING", "WARNING"]


def test_a_study_becomes_a_frame_of_its_own():
    study = made_up_study()
    frame = study.to_frame()
    assert list(frame.columns) == ["subject", "label", *study.axis]
    assert np.array_equal(frame[study.axis], study.spectra)
    frame.loc[0, 800.0] = 0
    assert study.spectra[0, 0] != 0


def test_a_withheld_row_has_its_reason_and_no_probability(home):
    study = optaxon.read_study("new.csv")
    study.spectra[1] = np.nan
    predictions = optaxon.predict("model.json", study)
    given, withheld = predictions.to_frame().iloc[0], predictions.to_frame().iloc[1]
    assert given["probability_control"] == predictions[0].probabilities["control"]
    assert "bad_frame" in withheld["withheld"].split()
    assert withheld[["label", "probability_control"]].isna().all()


def test_results_become_frames_and_have_short_reprs(home):
    evaluation, analysis = optaxon.evaluate("model.json", "new.csv"), optaxon.analyse_signal("study.csv")
    figures = evaluation.to_frame().set_index(["verdicts", "counted", "figure"])
    assert figures.loc["answered", "per_subject", "auc"].to_dict() == dict(evaluation.answered.per_subject.auc)
    assert analysis.to_frame()["start"].tolist() == [region.start for region in analysis.findings.regions]
    nothing = optaxon.analyse_signal(made_up_study(effect=0))
    assert nothing.to_frame()["start"].empty
    predictions = optaxon.predict("model.json", "new.csv")
    for result in (optaxon.read_study("new.csv"), predictions, predictions[0], evaluation, analysis, nothing.findings):
        assert len(repr(result)) < 120
        assert str(result) == repr(result)


def test_without_pandas_a_frame_is_refused_plainly(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(optaxon.UserError, match="pandas"):
        made_up_study().to_frame()


def test_an_edited_study_is_checked_and_its_columns_become_text(home):
    study = optaxon.read_study("study.csv")
    assert len(optaxon.predict("model.json", study.take(0))) == 1
    for broken in (study.take([]), replace(study, spectra=study.spectra[5:]), replace(study, axis=study.axis[::-1])):
        with pytest.raises(optaxon.UserError, match=r"study\.csv"):
            optaxon.predict("model.json", broken)
    numbered = replace(study, columns={**study.columns, "subject": [int(code) for code in study.column("subject")]})
    with pytest.raises(optaxon.UserError, match="trained"):
        optaxon.evaluate("model.json", numbered)


def test_a_client_finds_the_station_that_the_commands_do(tmp_path, monkeypatch):
    monkeypatch.setenv("OPTAXON_STATION", str(tmp_path))
    with optaxon.Client() as client:
        assert client.place == str(tmp_path)
        with pytest.raises(optaxon.UserError, match="topic"):
            client.subscribe("results")

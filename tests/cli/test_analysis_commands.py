"""An analyst's whole path. Training is through the installed command, which starts other processes."""

import json

import pytest

from optaxon.core.errors import UserError
from support.command import ask, optaxon, refusal
from support.in_process import invoke, invoke_json
from support.studies import made_up_study, made_up_survey, saved, with_columns

QUICK = ("--method", "taxonomic", "--preprocess", "none", "--regions", 1, "--no-benchmarks")


def test_from_a_split_to_a_confirmed_and_evaluated_model(tmp_path):
    study, model = saved(made_up_study(4, subjects=48), tmp_path / "study.csv"), tmp_path / "model.json"
    sets = invoke_json("split", study)
    discovery, test = sets["discovery"]["path"], sets["test"]["path"]
    assert sets["test"]["subjects"] == {"control": 8, "ill": 8}

    trained = ask("train", discovery, "--out", model, *QUICK, "--jobs", 2)
    assert trained["validation"]["better_than_chance"]
    assert trained["id"] == json.loads(model.read_text())["id"]
    assert "--force" in refusal("train", discovery, "--out", model)
    on_one_core = invoke("train", discovery, "--out", model, *QUICK, "--jobs", 1, "--force").stdout
    assert trained["id"] in on_one_core

    (region,) = invoke_json("signal", test, "--from", model)["regions"]
    assert region["from"] < 861 < region["to"]
    assert region["confirmed"]

    evaluation = invoke_json("evaluate", model, test)
    assert (evaluation["subjects"], evaluation["better_than_chance"]) == (16, True)
    assert evaluation["withheld_as_wrong"]["per_subject"]["balanced_accuracy"]["value"] > 0.8
    with pytest.raises(UserError, match="--different-subjects"):
        invoke("evaluate", model, study)
    assert invoke_json("evaluate", model, study, "--different-subjects")["subjects"] == 48
    assert "96" in invoke("evaluate", model, study, "--different-subjects").stdout


def test_settings_are_compared_and_one_can_be_chosen(tmp_path):
    survey = saved(made_up_survey({10: 0.5, 25: 4, 40: 1}), tmp_path / "survey.csv")
    comparison = invoke_json("signal", survey, "--by", "separation_mm", "--region", "858:864", "--preprocess", "none")
    assert comparison["best"] == {"separation_mm": "25"}
    alone = invoke_json("signal", survey, "--where", "separation_mm=25", "--region", "858:864", "--preprocess", "none")
    assert alone["regions"][0]["signal"] == pytest.approx(comparison["settings"][1]["signal"])


def test_labels_stay_text_in_the_terminal(tmp_path):
    study = with_columns(made_up_study(6), label=["[/bold]a"] * 30 + ["\x1b[2Jb"] * 30)
    printed = optaxon("signal", saved(study, tmp_path / "study.csv"))
    assert "[/bold]a" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("signal", "--region", "864-858"), "--region 858:864"),
        (("signal", "--where", "site"), "COLUMN=VALUE"),
        (("train", "--out", "model.json", "--folds", 1), "folds"),
        (("train", "--out", "model.json", "--paper"), "--method flnd"),
        (("train", "--out", "study.csv", "--force"), r"study\.csv"),
    ],
)
def test_a_mistaken_option_gets_a_plain_message(tmp_path, monkeypatch, arguments, message):
    saved(made_up_study(subjects=6), tmp_path / "study.csv")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        invoke(arguments[0], "study.csv", *arguments[1:])

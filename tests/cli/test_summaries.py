"""What `train`, `evaluate`, `inspect` and `predict` say."""

import re

import numpy as np
import pytest

from optaxon.models.model_file import load_model
from support.command import optaxon
from support.in_process import invoke, invoke_json
from support.studies import made_up_study, made_up_survey, saved, with_columns

QUICK = ("--method", "taxonomic", "--preprocess", "none", "--regions", 1, "--no-benchmarks", "--force")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A model with signal at 25 mm and none at 10 mm, its study, and a test set."""
    folder, paths = tmp_path_factory.mktemp("summaries"), []
    for seed, prefix in enumerate(("old-", "new-")):
        study = made_up_survey({10: 0, 25: 5}, seed)
        study = with_columns(study, subject=np.char.add(prefix, study.column("subject")), sex=np.resize([*"FM"], 80))
        paths.append(saved(study, folder / f"{prefix}study.csv"))
    invoke("train", paths[0], "--out", folder / "model.json", *QUICK)
    return folder / "model.json", *paths


def test_the_shares_come_first_and_all_fits_one_screen(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, study, test = files
    for command in (("train", study, "--out", "model.json", *QUICK), ("evaluate", model, test)):
        done, fields = invoke(*command), invoke_json(*command)
        lines = (done.stdout + done.stderr).splitlines()
        for line, shares in zip(lines, fields.get("validation", fields)["verdicts"].values(), strict=False):
            assert re.findall(r"(\d+%) (\w+)", line) == [(f"{value:.0%}", name) for name, value in shares.items()]
        assert [line.partition(":")[0] for line in lines[:2]] == ["By scan", "By person"]
        assert len(lines) < 24
        assert max(map(len, lines)) <= 80
        assert re.search(r"10 mm .* decides nothing", done.stdout)
        assert "p ≤ 0.00" in done.stdout
        assert "Cohort" in invoke(*command, "--verbose").stdout


def test_codes_are_in_json_and_in_no_report_or_model(files, tmp_path):
    model, study, test = files
    out, report = tmp_path / "model.json", tmp_path / "report.html"
    for command in (("train", study, "--out", out, *QUICK), ("evaluate", model, test, "--force")):
        fields = invoke_json(*command, "--by", "sex", "--prevalence", 0.05, "--report", report)
        details, page = fields["details"], report.read_text()
        assert fields["seed"] == 0
        assert sorted(each["number"] for each in details["predictions"]) == list(range(1, 41))
        assert [each["number"] for each in details["predictions"]] != list(range(1, 41))
        assert [each["group"] for each in details["subgroups"]] == ["F", "M"]
        assert not any(each["subject"] in page for each in details["predictions"])
        for title in ("s prediction", "Cohort", "Calibration", "sex, by person", "Verdicts at 5% prevalence"):
            assert f"{title}</h2>" in page
    assert out.read_bytes() == model.read_bytes()


def test_a_weak_model_says_so_first_and_its_guesses_do_not_pass_for_verdicts(tmp_path):
    study, model = saved(made_up_study(0), tmp_path / "study.csv"), tmp_path / "model.json"
    test = saved(made_up_study(0, seed=1, prefix="new"), tmp_path / "test.csv")
    trained = invoke("train", study, "--out", model, *QUICK).stdout
    assert trained.startswith("This model gives no verdicts")
    assert "more subjects" in trained
    assert invoke("evaluate", model, test).stdout.startswith("The model decided nothing")
    predicted = invoke("predict", model, test).stdout
    assert predicted.count("no verdict") == 60
    assert not re.search("control|ill|%", predicted)
    assert invoke("predict", model, test, "--verbose").stdout.count("withheld guess") == 60


def test_inspect_gives_the_shares_and_the_limit(files):
    shown, shares = invoke("inspect", files[0]).stdout, load_model(files[0]).validation.verdicts.per_subject
    assert re.search(f"By person +{shares.right:.0%} right", shown)
    assert "10 mm: decides nothing" in shown
    assert invoke_json("inspect", files[0])["max_error"] == 0.1


def test_verbose_lists_the_models_parts(files, tmp_path):
    command, part = ("train", files[1], "--out", tmp_path / "model.json", *QUICK), load_model(files[0]).explanation[1]
    assert part in invoke(*command, "--verbose").stdout
    assert part not in invoke(*command).stdout


def test_a_terminal_without_unicode_gets_the_limit_in_ascii(files, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "p <= 0.0001" in optaxon("evaluate", files[0], files[2])

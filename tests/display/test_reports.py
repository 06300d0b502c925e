"""Each report is opened in a real browser, on a study whose labels and columns look like markup."""

from dataclasses import replace

import numpy as np
import pytest

from support.in_process import invoke
from support.pages import chromium
from support.studies import made_up_study, made_up_survey, saved, with_columns

LABEL = '</script><b id="bold">ill</b>'


def with_markup(study):
    study = with_columns(study, label=np.where(study.column("label") == "ill", LABEL, "control"))
    return replace(study, columns={**study.columns, "<i>side</i>": np.resize(["left"] * 2 + ["right"] * 2, len(study))})


@pytest.mark.slow
def test_every_report_draws_its_charts_offline_and_keeps_text_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(with_markup(made_up_study(4)), tmp_path / "study.csv")
    saved(with_markup(made_up_study(4, seed=1, prefix="new")), tmp_path / "test.csv")
    saved(with_markup(made_up_survey({10: 1, 25: 4})), tmp_path / "survey.csv")
    spectra = {"Class spectra", "The statistic across the spectrum"}
    verdicts = {"ROC curve", "Confusion matrix", "Other columns", *spectra}
    reports = {
        "signal study.csv": spectra,
        "signal survey.csv --by separation_mm": {"Signal at each setting", "Where the classes differ"},
        "train study.csv --out model.json --method taxonomic --no-benchmarks --jobs 1": verdicts,
        "evaluate model.json test.csv": verdicts,
    }
    with chromium() as browser:
        page, requests, errors = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        for index, (command, titles) in enumerate(reports.items()):
            path = tmp_path / f"{index}.html"
            invoke(*command.split(), "--report", path)
            page.goto(path.as_uri())
            assert titles <= set(page.locator("h2").all_inner_texts())
            for chart in page.locator(".chart").all():
                chart.locator(".trace, .hm").first.wait_for(state="attached")
            assert LABEL in page.locator(".result").inner_text()
            assert page.locator("#bold, main i").count() == 0
            if titles >= spectra:
                assert LABEL in page.locator(".legendtext").all_text_contents()
    assert not errors
    assert all(url.startswith(("file:", "data:", "blob:")) for url in requests)

"""Each report is opened in a real browser: on a desk, on a phone and on paper. Its users' text looks like markup."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from optaxon.daemon import commands
from optaxon.models.model_file import load_model
from support.in_process import invoke
from support.pages import chromium
from support.station import Station
from support.studies import AXIS, joined, line_at, made_up_study, made_up_survey, saved, with_columns

pytestmark = pytest.mark.slow

LABEL = '</script><b id="bold">ill</b>'
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
STATISTIC = "The statistic across the spectrum"
# What pokes out of its card or the page: cells, charts, and the text in charts.
CUT = """() => [...document.querySelectorAll("td, th, dd, .main-svg, .main-svg text")].filter((part) => {
    const box = part.getBoundingClientRect();
    const frame = (part.ownerSVGElement ?? part.closest("section")).getBoundingClientRect();
    const right = Math.min(frame.right, document.documentElement.clientWidth);
    return box.width && (box.left < frame.left - 1 || box.right > right + 1 || box.bottom > frame.bottom + 3);
}).map((part) => part.textContent.slice(0, 40))"""
DRAWN = """() => [...document.querySelectorAll(".chart")].every((chart) =>
    chart.querySelector(".main-svg")?.viewBox.baseVal.width && chart.querySelector(".trace, .hm"))"""


def with_markup(study):
    study = with_columns(study, label=np.where(study.column("label") == "ill", LABEL, "control"))
    sides = np.resize(["left"] * 2 + ["right"] * 2, len(study))
    return replace(study, columns={**study.columns, "<i>side</i>": sides, "patient": study.column("subject")})


def seven_classes():
    studies = [made_up_study(0, seed, subjects=8, scans=1, prefix=f"c{seed}") for seed in range(7)]
    return joined(
        *(
            with_columns(replace(study, spectra=study.spectra + 8 * line_at(AXIS[15 + 15 * place])), label=f"k{place}")
            for place, study in enumerate(studies)
        )
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It holds each report, as NAME.html."""
    folder = tmp_path_factory.mktemp("private-folder")
    study = saved(with_markup(with_columns(made_up_study(4), separation_mm=25)), folder / "study.csv")
    opposite = with_markup(made_up_study(-4, seed=1, prefix="new"))
    opposite = saved(with_columns(opposite, separation_mm=25, subject=np.arange(60) % 28), folder / "<i>test.csv")
    survey = saved(with_markup(made_up_survey({10: 1, 25: 4, 40: -2})), folder / "survey.csv")
    model, quick = folder / "model.json", ("--method", "taxonomic", "--no-benchmarks", "--jobs", 1)
    details, codes = ("--by", "<i>side</i>", "--prevalence", 0.05), ",".join(f"s{each:03}" for each in range(1, 30))
    filters = ("--where", f"subject={codes}", "--where", f"patient={codes}", "--where", "separation_mm=25")

    def report(name, *command, **options):
        invoke(*command, "--report", folder / f"{name}.html", **options)

    report("signal", "signal", study, "--statistic", "fp", *filters)
    report("seven", "signal", saved(seven_classes(), folder / "seven.csv"), "--preprocess", "none")
    report("settings", "signal", survey, "--by", "separation_mm", "--by", "<i>side</i>")
    report("train", "train", study, "--out", model, *quick, *details)
    report("evaluate", "evaluate", model, opposite, *details)
    report("from", "signal", opposite, "--from", model)
    with Station("sim:?seed=1&speed=40&pixels=512") as station:
        here = ("--station", station.calibrate().path)
        station.client.run(commands.Check(new_baseline=LABEL))
        report("survey", "survey", "--separations-mm", 14, "--seconds", 0.1, "--subject", "s001", *here, keys="\n" * 9)
        station.scene(lamp_age_h=600, separation_mm=20)
        station.calibrate()
        report("check", "ctl", "check", *here, "--limit", "lamp=0.06", status=3)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def reports(folder, browser):
    """Each report, open on a phone. None may fail or use the network, whatever the tests do with it."""
    phone, faults, pages = browser.new_context(**PHONE), [], {}
    phone.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request))
    phone.on("weberror", faults.append)
    phone.on("console", lambda message: message.type == "error" and faults.append(message.text))
    for path in folder.glob("*.html"):
        pages[path.stem] = page = phone.new_page()
        page.goto(path.as_uri())
        page.wait_for_function(DRAWN)
    yield pages
    assert not faults


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title)).first


def drawn(page, title):
    """A chart's traces and layout."""
    return card(page, title).locator(".chart").evaluate("(chart) => [chart.data, chart.layout]")


def test_text_stays_text(reports):
    for name, page in reports.items():
        assert page.locator("#bold, main i").count() == 0
        assert LABEL in page.locator("main").inner_text() or name in ("seven", "survey")
    assert LABEL in reports["train"].locator(".legendtext").all_text_contents()
    assert "<i>test.csv" in reports["evaluate"].locator("h1").inner_text()


def test_on_a_phone_every_column_is_on_screen_and_every_plot_has_room(reports):
    for name, page in reports.items():
        assert page.evaluate(CUT) == [], name
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert all(plot.bounding_box()["width"] > 180 for plot in page.locator(".nsewdrag").all()), name


def test_a_swipe_over_a_chart_scrolls_the_page(reports):
    page = reports["settings"]
    page.bring_to_front()
    plot = page.locator(".nsewdrag").first
    plot.scroll_into_view_if_needed()
    box, before, touch = plot.bounding_box(), page.evaluate("scrollY"), page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
        finger = {"x": box["x"] + 30 + 4 * step, "y": box["y"] + 200 - 20 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"() => scrollY > {before + 100}")
    assert drawn(page, "Signal at each setting")[1]["yaxis"]["autorange"]


def test_nothing_is_cut_on_paper(folder, browser):
    with browser.new_page() as page:
        for name in ("settings", "train", "evaluate"):
            page.set_viewport_size({"width": 1280, "height": 800})
            page.goto((folder / f"{name}.html").as_uri())
            page.evaluate("dispatchEvent(new Event('beforeprint'))")
            page.wait_for_function(DRAWN)
            page.emulate_media(media="print")
            for width_px in (642, 600):  # A4, less margins of 20 mm and of an inch
                page.set_viewport_size({"width": width_px, "height": 800})
                assert page.evaluate(CUT) == [], name
            page.emulate_media(media="screen")


def test_a_report_says_how_it_was_made_but_not_where_or_of_whom(folder, reports):
    made = {name: page.locator("#provenance").inner_text() for name, page in reports.items()}
    for name, page in reports.items():
        date = datetime.fromisoformat(re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d", made[name])[0]).replace(tzinfo=UTC)
        assert abs((datetime.now(UTC) - date).total_seconds()) < 3600
        assert f"--report {name}.html" in made[name]
        assert "Threshold" in made[name]
        own_text = page.evaluate("document.title + document.querySelector('main').outerHTML + JSON.stringify(drawings)")
        assert not re.search(rf"private-folder|{folder.parent}|optaxon-\w+/station|\bs0\d\d\b", own_text), name
    assert "optaxon signal study.csv --statistic fp --where subject=... --where patient=... --where" in made["signal"]
    assert "Only rows with subject=... and patient=... and separation_mm=25" in made["signal"]
    assert "optaxon ctl check" in made["check"]
    model = load_model(folder / "model.json")
    assert all(model.id in made[name] for name in ("train", "evaluate", "from"))
    assert f"above {model.threshold:.1%}" in made["evaluate"]
    assert "60 scans of 28 subjects" in made["evaluate"]
    assert "the classes sum to 56" in made["evaluate"]
    for explained in ("The shuffles that give each p use seed", "as common as the stated prevalence"):
        assert explained in reports["evaluate"].locator("main").inner_text()


def test_higher_is_said_of_the_slope_which_is_drawn_first(reports):
    page = reports["signal"]
    assert "Slope higher in" in card(page, "Regions").text_content()
    assert page.locator(".figure h2").first.inner_text() == "Class differences in slope"
    assert "regions of the slope" in card(page, "Class spectra").inner_text()
    assert page.locator(".xtitle").first.text_content() == "Wavelength, nm"
    assert reports["seven"].locator(".xtitle").first.text_content() == "Wavelength, nm"  # with no separation


def test_the_dashed_line_is_the_threshold_that_the_search_used(reports):
    (curve,), layout = drawn(reports["signal"], STATISTIC)
    threshold = max(shape["y0"] for shape in layout["shapes"] if shape["type"] == "line")
    axis, passes = np.array(curve["x"]), np.abs(curve["y"]) > threshold + 1e-5
    regions = [shape for shape in layout["shapes"] if shape["type"] == "rect"]
    assert regions
    for region in regions:
        inside = np.flatnonzero((axis >= region["x0"]) & (axis <= region["x1"]))
        assert passes[inside].all()
        assert not passes[[inside[0] - 1, inside[-1] + 1]].any()


def test_a_reversed_effect_is_drawn_on_the_other_side_and_named(reports):
    def agrees(name):
        (curve,), layout = drawn(reports[name], STATISTIC)
        region = layout["shapes"][0]
        value = np.interp((region["x0"] + region["x1"]) / 2, curve["x"], curve["y"])
        return bool(value > 0) == (region["y1"] > region["y0"])

    assert [agrees(name) for name in ("train", "from")] == [True, False]
    assert "no, reversed" in card(reports["from"], "Regions").inner_text()
    assert [card(reports[name], ": reversed").count() for name in ("train", "from")] == [0, 1]
    assert all(line["marker"]["symbol"][-1] == "x" for line in drawn(reports["settings"], "Signal at each setting")[0])


def test_seven_classes_keep_their_curves_clear_and_show_every_region(reports):
    page = reports["seven"]
    curves, layout = drawn(page, "Class spectra")
    assert [curve["mode"] for curve in curves] == ["lines"] * 7
    edges = [shape[end] for shape in layout["shapes"] for end in ("x0", "x1")]
    assert edges == sorted(edges)
    regions = card(page, "Regions").locator("tbody tr").count()
    assert len(drawn(page, STATISTIC)[1]["shapes"]) == regions
    assert f"first 6 of the {regions} regions" in page.locator("main").inner_text()


def test_a_comparison_describes_its_cohort(reports):
    assert card(reports["settings"], "Cohort").locator("td").all_inner_texts()[:3] == ["Subjects", "20", "20"]


def test_saved_figures_have_their_titles_and_their_own_names(reports):
    page, names = reports["settings"], set()
    page.bring_to_front()
    for figure in page.locator(".figure").all():
        with page.expect_download() as download:
            figure.get_by_role("button").click()
        names.add(download.value.suggested_filename)
        assert figure.locator("h2").inner_text() in download.value.path().read_text()
    assert names == {"settings-1-signal-at-each-setting.svg", "settings-2-where-the-classes-differ.svg"}


def test_the_daily_check_shows_each_figure_against_its_own_limit(reports):
    page = reports["check"]
    assert page.locator(".figure").count() == 7
    (lamp, above, below), _ = drawn(page, "Lamp")
    assert (above["y"], below["y"]) == ([0.06], [-0.06])
    assert lamp["y"][-1] < -0.06
    assert lamp["marker"]["symbol"][-1] == "x"
    row = card(page, "The latest check").locator("tr", has_text="Lamp").locator("td").all_inner_texts()
    assert row == ["Lamp", f"{lamp['y'][-1]:+.1%}", "6.0%", "FAIL"]

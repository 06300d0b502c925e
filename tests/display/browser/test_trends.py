"""The tissue's values, runs and marks on both pages."""

import re

import pytest
from playwright.sync_api import expect

from optaxon.daemon.commands import GetRecords, Set, SetBlind, StopRun
from support.browsing import LOOSELY_S, MARKUP
from support.pages import Display
from support.processes import paused
from support.runs import begin_run, mark, wait_for_values
from support.station import QUICK, Station

pytestmark = pytest.mark.slow

NUMBER = re.compile(r"\d")


@pytest.fixture(scope="module")
def daemon():
    with Station("sim:?seed=1&pixels=288", config=QUICK + "baseline_s = 0.5\n") as started:
        yield started.calibrate()


@pytest.fixture(scope="module")
def display(daemon):
    with Display("--station", daemon.path, "--operator") as started:
        yield started


@pytest.fixture
def station(daemon):
    yield daemon
    if daemon.status().run:
        daemon.client.run(StopRun())
    daemon.scene(target="tissue", cuff=False)


def number(page, key):
    return expect(page.locator(f"[data-key={key}] b"))


def trend_says(page, pattern, canvas="#trend"):
    expect(page.locator(canvas)).to_have_attribute("aria-label", re.compile(pattern))


def test_a_run_by_clicks_outlasts_a_reload_and_goes_with_its_subject(station, display, open_page):
    page = open_page(display.operator_url)
    for key in ("hbo2_um", "hhb_um", "oxcco_um", "sto2_percent", "rate_per_min"):  # with no run, and no model
        number(page, key).to_have_text(NUMBER)
    expect(page.locator("#qc")).to_contain_text(re.compile(r"Pulse strength[\d.]+%"))
    trend_says(page, r"of [1-9]\d* points")
    page.get_by_label("Path length factor").fill("4.16")
    page.get_by_role("button", name="Set", exact=True).click()
    expect(page.locator("#trend-factor")).to_contain_text("4.16")

    page.get_by_label("Subject code").fill("R1")
    page.get_by_role("button", name="Start a run").click()
    expect(page.locator("#guide-title")).to_have_text("Recording a run")
    expect(page.locator("#measure")).to_be_disabled()
    page.get_by_label("Event").fill(MARKUP)
    page.get_by_label("Event").press("Enter")
    expect(page.locator("#marks")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0
    trend_says(page, r"of [1-9]\d* points from 0:00, 1 marks, 0 new")
    page.get_by_role("button", name="New baseline").click()
    trend_says(page, "1 marks, 1 new baselines")
    station.scene(target="air")
    expect(page.locator("[data-key=hbo2_um]")).to_have_text("ΔHbO₂\N{EN DASH}Too little light")

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="End the run").click()
    expect(page.locator("#run-state")).to_contain_text("The run ended")
    (record,) = station.client.records(GetRecords(purpose="run"))
    assert (record.subject, record.state) == ("R1", "completed")
    page.reload()
    trend_says(page, "1 marks, 1 new baselines")
    with Display("--station", station.path, "--operator") as late:  # it heard none of the run
        page.goto(late.operator_url)
        trend_says(page, "1 marks, 1 new baselines")
        page.get_by_label("Subject code").fill("R2")
        trend_says(page, "of 0 points .* 0 marks")
        expect(page.locator("#tissue")).not_to_contain_text(re.compile("img|run ended"))


def test_the_bedside_shows_values_only_during_a_run_and_blanks_them_by_itself(station, display, open_page):
    station.client.run(Set(subject="R3"))
    wait_for_values(station)
    page = open_page(display.bedside_url)
    expect(page.locator(".headline")).to_have_text("Ready")
    assert page.locator(".reading").count() == 0
    begin_run(station, "R3")
    mark(station, "cuff on")
    station.scene(cuff=True)
    number(page, "hbo2_um").to_have_text(re.compile("\N{MINUS SIGN}[1-9]"))
    trend_says(page, "1 marks", ".outline")
    with paused(display.process.pid):
        expect(page.locator(".reading")).to_have_count(0, timeout=1000 * LOOSELY_S)
        trend_says(page, "No trend", ".outline")
    number(page, "hbo2_um").to_have_text(NUMBER)
    station.client.run(StopRun())
    expect(page.locator(".reading")).to_have_count(0)


def test_blind_mode_hides_the_values_on_both_pages(station, display, open_page):
    page = open_page(display.operator_url)
    number(page, "hbo2_um").to_have_text(NUMBER)
    station.client.run(SetBlind(blind=True))
    begin_run(station, "R4")
    expect(page.locator("#run-state")).to_contain_text(re.compile("Recording 0:00:(?!00)"))
    expect(page.locator("#tissue-advice")).to_contain_text("blind")
    assert page.locator(".reading").count() == 0
    assert (display.tile()["notice"]["headline"], display.tile()["tissue"]) == ("Monitoring", None)
    for span in ("run", "recent"):
        series = display.get(f"/api/operator/0/trend?span={span}")["chart"]["series"]
        assert all(value is None for values in series.values() for value in values)
    station.client.run(StopRun())
    station.client.run(SetBlind(blind=False, reason="the test is over"))

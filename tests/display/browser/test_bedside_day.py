"""What the bedside page says as things go wrong and are put right."""

import re

import pytest
from playwright.sync_api import expect

from optaxon.core.measurement import Entry, Goal
from optaxon.core.reasons import ADVICE, Reason
from optaxon.daemon.client import JobFailed
from optaxon.daemon.commands import Cancel, Check, LoadModel, Measure, Set, TakeDark
from optaxon.models.model_file import save_model
from support.browsing import headline, measure
from support.rig import simulated_model

from .conftest import PIXELS

pytestmark = pytest.mark.slow

WATCH_SIGNAL = """() => {
    window.seen = new Set();
    const level = document.querySelector(".level");
    new MutationObserver(() => seen.add(level.textContent)).observe(level, { childList: true });
}"""


def says(page, part):
    return expect(page.locator(f".{part}"))


def test_a_failure_is_dated_and_its_advice_follows_the_signal(station, display, open_page):
    page = open_page(display.bedside_url)
    station.scene(faults=("motion",))
    with pytest.raises(JobFailed):
        station.client.run(Measure(entry=Entry(subject="M1"), goal=Goal(frames=500, timeout_s=1)))
    says(page, "detail").to_contain_text("Measurement failed")
    station.scene(faults=(), target="air")
    says(page, "advice").to_have_text(ADVICE[Reason.LOW_SIGNAL])
    station.scene(target="tissue")
    says(page, "level").to_have_text("Good signal")
    says(page, "advice").to_have_text("Measure again when ready.")
    says(page, "eyebrow").to_have_text(re.compile(r"Last measurement · \d+ s ago"))


def test_a_slow_start_is_no_lost_signal_and_a_missing_dark_is_asked_for_and_followed(station, display, open_page):
    page = open_page(display.bedside_url)
    says(page, "level").to_have_text("Good signal")
    page.evaluate(WATCH_SIGNAL)
    station.client.run(Set(integration_ms=900))  # which has no dark, and leaves the page time to see each state
    with pytest.raises(JobFailed, match="dark"):
        measure(station, "D1")
    says(page, "detail").to_have_text("Measurement not completed")
    says(page, "advice").to_have_text(ADVICE[Reason.DARK_MISSING])
    seen = page.evaluate("[...seen]")
    assert "Settling" in seen
    assert "No signal" not in seen
    station.scene(target="cap")
    station.client.start(TakeDark(ladder=False))
    headline(page).to_have_text("Calibrating")
    says(page, "progress").to_be_visible()
    station.client.start(Cancel())


def test_a_check_is_shown_as_recorded_and_as_nobodys(station, display, open_page):
    page = open_page(display.bedside_url)
    station.client.run(Check())
    headline(page).to_have_text("Check recorded")
    says(page, "identity").to_be_hidden()


def test_a_verdict_keeps_its_colour_and_threshold_without_its_model(station, display, open_page, tmp_path):
    save_model(simulated_model(pixels=PIXELS).model_copy(update={"threshold": 0.03}), tmp_path / "moved.json")
    station.client.run(LoadModel(), (tmp_path / "moved.json").read_bytes())
    station.scene(subject=2, tissue_class="disease")
    measure(station, "T1")
    page = open_page(display.bedside_url)
    headline(page).to_have_text("disease")
    colour = page.locator(".headline").evaluate("headline => getComputedStyle(headline).color")
    station.client.run(LoadModel())
    station.scene(target="air")  # once the page shows this, it has heard of the unloading
    says(page, "level").to_have_text("Too little light")
    headline(page).to_have_css("color", colour)
    says(page, "tile").to_have_attribute("data-positive", "true")
    says(page, "advice").to_contain_text("threshold for disease is 3%")

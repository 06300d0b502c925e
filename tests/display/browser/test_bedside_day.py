"""What the bedside page says as things go wrong and are put right."""

import re

import pytest
from playwright.sync_api import expect

from optaxon.core.measurement import Entry, Goal
from optaxon.core.reasons import ADVICE, Reason
from optaxon.daemon.client import JobFailed
from optaxon.daemon.commands import Cancel, Check, Measure, Set, TakeDark
from support.browsing import headline, measure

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
    says(page, "who").to_be_hidden()

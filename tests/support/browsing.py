"""What the browser tests do on a page, and look for."""

import re

from playwright.sync_api import expect

from optaxon.core.measurement import Entry, Goal
from optaxon.daemon.commands import Measure

MARKUP = "<img src=x onerror=alert(1)>&amp;"
LOOSELY_S = 8  # the promise is 2 s, which benchmarks/pages.py measures; a busy machine must not fail a test
WATCH = """() => {
    window.seen = new Set();
    const text = (name) => document.querySelector(`.tile .${name}`).textContent;
    const note = () => seen.add([text("subject"), text("headline"), text("probability")].join("|"));
    note();
    new MutationObserver(note).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


def measure(station, subject="S1", frames=16, **entry):
    return station.client.run(Measure(entry=Entry(subject=subject, **entry), goal=Goal(frames=frames)))


def headline(page):
    return expect(page.locator(".headline").first)


def press(page, name):
    page.get_by_role("button", name=re.compile(f"^{name}")).click()


def place(page, target):
    press(page, target)
    expect(page.get_by_role("button", name=target)).to_have_attribute("aria-pressed", "true")


def blanks(page, words):
    headline(page).to_have_text(words, timeout=1000 * LOOSELY_S)
    assert not re.search("control|%", page.locator(".tile").text_content())

"""The operator page on small screens, with long names."""

import pytest
from playwright.sync_api import expect

from optaxon.daemon.commands import SetBlind
from support.browsing import measure
from support.pages import Display
from support.station import Station

pytestmark = pytest.mark.slow

FAULTS = """() => {
    const box = (selector) => document.querySelector(selector).getBoundingClientRect();
    const day = document.querySelector("#day .scroll");
    const faults = {
        "the page scrolls sideways": document.documentElement.scrollWidth > innerWidth,
        "Today scrolls sideways": day.scrollWidth > day.clientWidth,
        "the code touches its caption": box(".tile .subject").left - box(".tile .identity span").right < 3,
    };
    return Object.keys(faults).filter((name) => faults[name]);
}"""


def test_long_names_push_nothing_off_the_screen(open_page):
    with (
        Station("sim:?seed=1&speed=20&pixels=288", "--name", "Memory clinic, east wing, bed 3") as station,
        Display("--station", station.path, "--operator") as display,
    ):
        station.calibrate().client.run(SetBlind(blind=True))
        measure(station, "S022", 2, label="mild cognitive impairment, amnestic, not yet confirmed")
        page = open_page(display.operator_url)
        expect(page.locator("#today tbody tr")).to_have_count(1)
        for width in (390, 820, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            expect(page.locator(".tile .subject")).to_have_text("S022")
            assert page.evaluate(FAULTS) == [], width

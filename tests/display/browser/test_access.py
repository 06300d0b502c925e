"""Who can reach the pages, in Chromium."""

import os
import re

import pytest
from playwright.sync_api import expect

from support.browsing import LOOSELY_S, measure, press
from support.command import optaxon
from support.pages import Display

pytestmark = pytest.mark.slow


def test_the_operator_page_asks_for_its_token(station, display, open_page):
    page = open_page(display.operator_url.partition("#")[0])
    page.get_by_label("Token").fill("guessed")
    press(page, "Unlock")
    expect(page.get_by_text("That is not this display")).to_be_visible()
    assert "Bed 3" not in page.content()
    page.get_by_label("Token").fill(display.token)
    press(page, "Unlock")
    expect(page.locator("#station")).to_have_text("Bed 3")
    expect(page.locator(".cover")).to_have_count(0)


def test_several_stations_a_display_key_and_a_killed_display(station, open_page, tmp_path):
    ticket = tmp_path / "optaxon" / "tickets" / "ward.ticket"
    optaxon("keys", "enrol", "ward", "--host", "127.0.0.1", "--out", ticket, "--station", station.path)
    arguments = ("--station", "/nonexistent/Bed 9", "--connect", "ward", "--operator", "--running-result")
    with Display(*arguments, env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}) as own:
        page = open_page(own.operator_url)
        page.get_by_role("link", name="Bed 3").click()
        expect(page.get_by_text("Its key is a display key")).to_be_visible()
        expect(page.locator("#measure")).to_be_hidden()
        page.goto(own.bedside_url)
        expect(page.locator(".station")).to_have_text(["Bed 9", "Bed 3"])
        expect(page.locator(".running").last).to_have_text(re.compile(r"Provisionalcontrol .?\d+%"))
        measure(station)
        expect(page.locator(".headline")).to_have_text(["No connection", "control"])
        own.process.kill()
        expect(page.locator(".headline")).to_have_text(["No connection"] * 2, timeout=1000 * LOOSELY_S)

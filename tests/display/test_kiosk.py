"""A bedside browser that is given its token once, and keeps it."""

import pytest
from playwright.sync_api import expect

from optaxon.daemon.commands import Set
from support.pages import Display, chromium
from support.processes import free_ports
from support.station import Station

pytestmark = pytest.mark.slow


def test_a_kiosk_keeps_its_token_across_restarts_of_the_display_and_the_browser(tmp_path):
    (port,), profile = free_ports(1), tmp_path / "profile"
    with Station("sim:?pixels=288") as station:
        station.client.run(Set(subject="S017"))
        arguments = ("--station", station.path, "--port", port, "--operator", "--token-file", tmp_path / "token")
        with Display(*arguments) as display, chromium(profile) as browser:
            page, token = browser.pages[0], (tmp_path / "bedside-token").read_text().strip()
            page.goto(display.bedside_url)
            expect(page.get_by_text("Open the bedside link")).to_be_visible()
            assert "S017" not in page.content()
            page.get_by_label("Token").fill(token)
            page.get_by_role("button", name="Unlock").click()
            expect(page.locator(".tile")).to_contain_text("S017")
        with Display(*arguments) as display, chromium(profile) as browser:
            page = browser.pages[0]
            page.goto(display.bedside_url)
            expect(page.locator(".tile")).to_contain_text("S017")
            assert browser.cookies() == []
            page.goto(f"{display.operator_url}#token={token}")
            expect(page.get_by_text("Open the operator link")).to_be_visible()

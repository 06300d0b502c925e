"""Stations that share a name, one of them on the network, served to a tablet over HTTPS."""

import os
import re
import socket

import pytest
from playwright.sync_api import expect

from optaxon.daemon.commands import StopRun
from support.browsing import measure
from support.command import optaxon
from support.pages import Display, make_certificate
from support.runs import begin_run, mark
from support.station import Station

pytestmark = pytest.mark.slow


def test_a_tablet_tells_stations_apart_and_follows_one_over_the_network(station, window, tmp_path):
    ticket = tmp_path / "optaxon" / "tickets" / "ward.ticket"
    optaxon("keys", "enrol", "ward", "--host", "127.0.0.1", "--out", ticket, "--station", station.path)
    https = ("--listen", "127.0.0.1", "--certificate", make_certificate(tmp_path))
    with Station("sim:?pixels=288") as left, Station("sim:?pixels=288") as right:
        arguments = ("--station", left.path, "--station", right.path, "--connect", "ward", "--operator", *https)
        with (
            Display(*arguments, env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}) as display,
            window.browser.new_context(ignore_https_errors=True) as tablet,  # in place of installing the certificate
        ):
            page = tablet.new_page()
            page.goto(display.bedside_url)
            assert page.url.startswith("https://")
            names = [*(f"{socket.gethostname()} ({each.path.parent.name})" for each in (left, right)), "Bed 3"]
            expect(page.locator(".station")).to_have_text(names)
            measure(station)
            expect(page.locator(".headline")).to_have_text(["Needs a dark", "Needs a dark", "control"])
            begin_run(station, "S2")
            expect(page.locator(".headline").last).to_have_text("Monitoring")
            mark(station, "cuff on")
            expect(page.locator(".outline").last).to_have_accessible_name(re.compile("1 marks"))
            station.client.run(StopRun())

            page.goto(display.operator_url)
            expect(page.locator("#stations a")).to_have_text(names)
            page.get_by_label("Subject code").fill("over-https")
            page.get_by_label("Subject code").press("Enter")
            expect(page.locator(".subject")).to_have_text("over-https")
            assert (left.status().subject, right.status().subject) == ("over-https", None)

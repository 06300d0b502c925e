"""The operator page in Chromium."""

import os
import re
import signal

import pytest
from playwright.sync_api import expect

from optaxon.daemon.commands import AutoExpose, GetRecords, Set, SetBlind
from support.browsing import LOOSELY_S, MARKUP, WATCH, blanks, headline, measure, place, press
from support.command import wait_for
from support.in_process import invoke
from support.pages import Display
from support.station import FAST_SIMULATOR, Station

pytestmark = pytest.mark.slow


def test_the_whole_workflow_by_clicks(daemon, display, open_page):
    page = open_page(display.operator_url)
    lit, outcome = expect(page.locator(".steps .primary")), expect(page.locator("#outcome"))
    expect(page.locator("#source")).to_contain_text("Simulated")
    assert "token" not in page.url
    page.get_by_label("Follow the protocol").uncheck()
    page.get_by_label("Separation").fill("21")  # which no other test has a reference for
    page.get_by_label("Subject code").fill("early")
    press(page, "Measure")
    outcome.to_contain_text("Press Apply")
    press(page, "Apply")
    outcome.to_contain_text("21 mm")

    press(page, "Dark")  # with the probe still on the skin
    expect(page.locator("#outcome")).to_have_attribute("data-failed", "true")
    place(page, "Cap")
    press(page, "Dark")
    outcome.to_contain_text("Took the dark")
    lit.to_have_id("reference")
    place(page, "Tile")
    press(page, "Reference")
    outcome.to_contain_text("Took the standoff reference for 21 mm")
    lit.to_have_id("autoexpose")
    place(page, "Skin")
    press(page, "Auto-expose")
    outcome.to_contain_text("The exposure is now")
    lit.to_have_id("measure")
    expect(page.locator("#spectrum")).to_have_attribute("aria-label", re.compile("raw counts.* [1-9] of the model"))
    press(page, "Corrected")
    expect(page.locator("#spectrum-facts")).to_contain_text("reflectance")
    expect(page.locator("#qc")).to_contain_text(re.compile(r"Effect kept\d+%.*Noise only", re.DOTALL))
    expect(page.locator("#figures canvas").first).to_have_attribute("aria-label", re.compile("Trend of [2-9]"))

    page.get_by_label("Subject code").fill(MARKUP)
    page.get_by_label("Label").fill("control")
    page.get_by_label("Note").fill(f"<b>{MARKUP}</b>")
    page.get_by_label("Seconds").fill("600")
    page.get_by_label("Seconds").press("Enter")
    assert daemon.status().measurement is None
    press(page, "Measure")
    headline(page).to_have_text("Measuring")
    press(page, "Cancel")
    expect(page.locator("#today tbody tr").first).to_contain_text("Cancelled")
    page.get_by_label("Seconds").fill("0.8")
    press(page, "Measure")
    outcome.to_have_text("Recorded.")
    expect(page.locator(".tile .subject")).to_have_text(MARKUP)
    expect(page.locator(".tile .detail")).to_have_text("Model is for another probe")
    expect(page.locator("#today tbody tr").first).to_contain_text("another probecontrol21 mm, 1000 µm")
    expect(page.locator("#today .note").first).to_contain_text(f"<b>{MARKUP}</b>")
    expect(page.locator("#summary")).to_contain_text("21 mm")
    assert page.locator("main img").count() == 0

    page.get_by_label("Subject code").fill("next")
    expect(page.get_by_label("Label")).to_have_value("")
    press(page, "Room light")
    expect(page.locator(".tile .signal")).to_have_text(re.compile("Room light|Too much light"))


def test_a_visit_is_led_resumed_and_repeated(station, display, open_page):
    page = open_page(display.operator_url)
    title = expect(page.locator("#guide-title"))
    page.get_by_label("Subject code").fill("V1")
    page.get_by_label("Label").fill("control")
    title.to_have_text("Measure step 1 of 2")
    press(page, "Measure")
    title.to_contain_text("Set the probe to 22 mm")
    headline(page).to_have_text("Step 1 of 2")
    expect(page.locator("#measure")).to_be_disabled()

    page.reload()
    expect(page.get_by_label("Subject code")).to_have_value("V1")
    press(page, "Confirm")
    title.to_have_text("Take a reference")
    place(page, "Tile")
    press(page, "Reference")
    title.to_have_text("Measure step 2 of 2")
    place(page, "Skin")
    for _ in range(2):
        title.to_have_text(re.compile("(Measure|Repeat) step 2 of 2"))
        press(page, "Measure")
        title.to_have_text("The visit is complete")
        press(page, "2 ✓")
    rows = ["V1 visit 1", "step 2Model is for another probe", "step 2Voided", "step 1Recorded"]
    expect(page.locator("#today tbody tr")).to_contain_text(rows)
    page.get_by_label("Label").fill("disease")
    expect(page.locator("#guide-text")).to_contain_text("begun with the label control")
    records = station.client.records(GetRecords(where={"subject": "V1"}))
    assert [(each.tags["step"], each.separation_mm, each.label, each.state) for each in records] == [
        ("1", 20, "control", "completed"),
        ("2", 22, "control", "voided"),
        ("2", 22, "control", "completed"),
    ]


def test_a_failed_repeat_is_offered_again_and_a_voided_verdict_leaves_the_page(station, display, open_page):
    page = open_page(display.operator_url)
    title, today = expect(page.locator("#guide-title")), expect(page.locator("#today tbody tr").first)
    page.get_by_label("Subject code").fill("V4")
    title.to_have_text("Measure step 1 of 2")
    press(page, "Measure")
    headline(page).to_have_text("Step 1 of 2")
    today.to_contain_text("V4 visit 1No verdict yet")
    invoke("records", "void", "--where", "subject=V4", "--reason", "Hair", "--station", station.path)
    blanks(page, "Ready")
    today.to_contain_text("V4 visit 1Voided")

    invoke("records", "restore", "--where", "subject=V4", "--reason", "No hair", "--station", station.path)
    press(page, "1 ✓")
    title.to_have_text("Repeat step 1 of 2")
    place(page, "Tile")
    press(page, "Measure")
    expect(page.locator("#outcome")).to_contain_text("not on tissue")
    expect(page.locator(".tile .detail")).to_have_text("Measurement failed: not on tissue")
    expect(page.locator("#today tbody tr").nth(1)).to_contain_text("step 1Not on tissue")
    expect(page.locator("#measure")).to_contain_text("step 1")


def test_a_step_of_a_visit_finds_its_own_exposure(station, display, open_page):
    found_ms = station.client.run(AutoExpose()).result["integration_ms"]
    station.client.run(Set(integration_ms=3))
    assert found_ms > 3
    page = open_page(display.operator_url)
    page.get_by_label("Subject code").fill("V2")
    page.get_by_label("Note").fill("typed")
    expect(page.locator("#guide-title")).to_have_text("Measure step 1 of 2")
    press(page, "Measure")
    expect(page.locator("#outcome")).to_have_text("Recorded.")
    (record,) = station.client.records(GetRecords(where={"subject": "V2"}))
    assert (record.integration_ms, record.state, record.note) == (found_ms, "completed", "typed")


def test_the_comparison_appears_as_measurements_come_in(station, display, open_page):
    page = open_page(display.operator_url)
    expect(page.locator("#guide-title")).not_to_have_text("Connecting")
    expect(page.locator("#comparison")).to_be_hidden()
    page.goto("about:blank")  # which spares the processor meanwhile
    for subject in range(2, 8):
        label = ("control", "disease")[subject % 2]
        station.scene(subject=subject, tissue_class=label)
        for fiber_um in (1000, 900):  # only declared: moving the simulated probe takes longer
            station.client.run(Set(fiber_um=fiber_um))
            if station.status().calibration.reference_age_s is None:
                station.calibrate()
            if (subject, fiber_um) == (7, 900):
                page.goto(display.operator_url)
                expect(page.locator("#settings-notes")).to_contain_text("Measure more")
            measure(station, f"C{subject}", 4, label=label)
    station.client.run(Set(fiber_um=1000))
    expect(page.locator("#comparison")).to_have_attribute("aria-label", "Signal at 2 settings")
    expect(page.locator("#settings-scope")).to_contain_text("3 control + 3 disease")
    expect(page.locator("#conclusion")).to_contain_text(re.compile("Too close to call|Best setting"))
    measure(station, "C8", 4, label="contol")
    expect(page.locator("#settings-notes")).to_contain_text("and not 'contol'. Correct any slip under Today.")
    expect(page.locator("#comparison")).to_be_visible()


def test_blind_mode_hides_verdicts_on_both_pages(station, display, open_page):
    measure(station, "before")
    page = open_page(display.operator_url)
    expect(page.locator("#today tbody tr").first).to_contain_text(re.compile(r"control \d+%"))
    correction = ("--where", "subject=before", "--separation-mm", 25, "--reason", "which flags the row")
    invoke("records", "correct", *correction, "--station", station.path)
    station.client.run(SetBlind(blind=True))
    try:
        measure(station, "during")
        headline(page).to_have_text("Recorded")
        expect(page.locator("#today tbody tr").first).to_contain_text("duringBlind study")
        expect(page.locator("#blind")).to_be_visible()
        assert "%" not in page.locator("#today").text_content()
        assert "control" not in str(display.tile())
    finally:
        station.client.run(SetBlind(blind=False, reason="the test is over"))


def test_a_code_in_another_case_is_refused_and_what_was_typed_stays(station, display, open_page):
    measure(station, "Q1", frames=2)
    page = open_page(display.operator_url)
    outcome = expect(page.locator("#outcome"))
    expect(page.locator("#subject")).to_have_value("Q1")
    page.get_by_label("Follow the protocol").uncheck()
    page.locator("#subject").fill("q1")
    page.locator("#note").fill("left temple")
    outcome.to_contain_text("already has the code 'Q1'")
    press(page, "Measure")
    outcome.to_contain_text("already has the code 'Q1'")
    page.locator("#subject").fill("Q1")
    outcome.to_be_empty()
    expect(page.locator("#note")).to_have_value("left temple")


def test_a_killed_driver_or_daemon_blanks_the_verdict_and_a_restart_is_picked_up(station, display, open_page):
    measure(station)
    page = open_page(display.operator_url)
    headline(page).to_have_text("control")
    page.evaluate(WATCH)
    before = station.status()
    os.kill(before.instrument.process_id, signal.SIGKILL)
    wait_for(lambda: any(not each.endswith("%") for each in page.evaluate("[...seen]")), "a blank", LOOSELY_S)
    station.wait_for_status(
        lambda status: status.state == "streaming" and status.reconnects > before.reconnects, "frames"
    )
    measure(station)
    headline(page).to_have_text("control")

    station.kill()
    blanks(page, "No connection")
    expect(page.locator("#guide-text")).to_contain_text("No daemon is running")
    expect(page.locator("#spectrum")).to_have_attribute("aria-label", "No live spectrum")
    expect(page.locator("#today tr")).to_have_count(0)
    expect(page.locator("#dark")).to_be_disabled()
    station.start()
    expect(page.locator("#outcome")).to_contain_text("The daemon has restarted")
    expect(page.locator("#today tbody tr").first).to_contain_text("S1")
    headline(page).not_to_have_text("control")
    late = {"command": "set", "subject": "late", "boot_id": before.boot_id}
    assert "another run of the daemon" in display.request("/api/operator/0/command", late)[2]
    assert station.status().subject is None


def test_a_changed_lamp_is_refused_as_a_reference_until_the_operator_says_so(open_page):
    with (
        Station(FAST_SIMULATOR + "&pixels=288") as station,
        Display("--station", station.path, "--operator") as display,
    ):
        station.calibrate().scene(target="tile", lamp_age_h=5000)
        page = open_page(display.operator_url)
        outcome = expect(page.locator("#outcome"))
        press(page, "Reference")
        outcome.to_contain_text("Changed optics")
        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Changed optics")
        outcome.to_contain_text("Took the standoff reference")

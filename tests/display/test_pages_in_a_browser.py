"""Both pages in Chromium, on a real display process and a real daemon."""

import contextlib
import os
import re
import signal
import time

import pytest
from playwright.sync_api import Error, expect

from optaxon.core.measurement import Entry, Goal
from optaxon.daemon.commands import AutoExpose, GetRecords, Measure, Set, SetBlind
from optaxon.models.model_file import save_model
from support.command import optaxon, wait_for
from support.in_process import invoke
from support.pages import Display, chromium
from support.processes import free_ports, paused
from support.rig import simulated_model
from support.station import FAST_SIMULATOR, QUICK, Station

pytestmark = pytest.mark.slow

PROTOCOL = 'name = "pilot"\nseparations_mm = [20, 22]\nfibers_um = [1000]\n[goal]\nframes = 12\n'
PIXELS = 288
MARKUP = "<img src=x onerror=alert(1)>&amp;"
LOOSELY_S = 8  # the promise is 2 s, which benchmarks/pages.py measures; a busy machine must not fail a test
WATCH = """() => {
    window.seen = new Set();
    const text = (name) => document.querySelector(`.tile .${name}`).textContent;
    const note = () => seen.add([text("subject"), text("headline"), text("probability")].join("|"));
    note();
    new MutationObserver(note).observe(document.body, { subtree: true, childList: true, characterData: true });
}"""


@pytest.fixture(scope="module")
def window():
    """Kept open by a blank tab, since Chromium spends over a second of processor time on each new one."""
    with chromium() as browser:
        context = browser.new_context(viewport={"width": 820, "height": 600})
        context.new_page()
        yield context


@pytest.fixture(scope="module")
def daemon(window, tmp_path_factory):
    model = tmp_path_factory.mktemp("model") / "model.json"
    save_model(simulated_model(pixels=PIXELS), model)
    config = QUICK + '[network]\nlisten = "127.0.0.1"\npublish_port = {}\ncontrol_port = {}\n'.format(*free_ports(2))
    with Station(f"sim:?seed=1&speed=2&pixels={PIXELS}", "--model", model, "--name", "Bed 3", config=config) as started:
        yield started


@pytest.fixture(scope="module")
def display(daemon, tmp_path_factory):
    protocol = tmp_path_factory.mktemp("protocol") / "pilot.toml"
    protocol.write_text(PROTOCOL)
    with Display("--station", daemon.path, "--protocol", protocol) as started:
        yield started


@pytest.fixture
def station(daemon):
    """Calibrated, and on a control subject."""
    daemon.wait_for_status(lambda status: status.state == "streaming" and not status.job, "an idle station")
    daemon.scene(target="tissue", subject=1, tissue_class="control", separation_mm=20, faults=())
    daemon.client.run(Set(integration_ms=50, clear=("subject",)))
    if daemon.status().calibration.reference_age_s is None:
        daemon.calibrate()
    return daemon


@pytest.fixture
def open_page(window):
    """A script's error, or anything that the content policy had to stop, fails the test."""
    faults = []

    def open_at(url):
        page = window.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_at
    for page in window.pages[1:]:
        page.close()
    assert not faults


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
    expect(page.locator("#today th").nth(3)).to_have_text(re.compile("Visit.s verdict"))
    page.get_by_label("Label").fill("disease")
    expect(page.locator("#guide-text")).to_contain_text("begun with the label control")
    records = station.client.records(GetRecords(where={"subject": "V1"}))
    assert [(each.tags["step"], each.separation_mm, each.label, each.state) for each in records] == [
        ("1", 20, "control", "completed"),
        ("2", 22, "control", "voided"),
        ("2", 22, "control", "completed"),
    ]


def test_the_bedside_shows_a_visits_steps_and_then_one_verdict_until_a_step_is_voided(
    station, display, open_page, tmp_path
):
    (tmp_path / "pair.toml").write_text("separations_mm = [20]\nfibers_um = [1000]\nplacements = 2\ngoal.frames = 24")
    command = ("visit", "--subject", "V5", "--protocol", tmp_path / "pair.toml", "--station", station.path)
    page = open_page(display.bedside_url)
    headline(page).to_have_text("Ready")
    page.evaluate(WATCH)
    invoke(*command, keys="\nq\n", status=3)
    headline(page).to_have_text("Step 1 of 2")
    assert not any("control" in line for line in page.evaluate("[...seen]"))
    invoke(*command, keys="\n\n")
    headline(page).to_have_text("control")
    expect(page.locator(".eyebrow")).to_contain_text("verdict on the visit")
    expect(page.locator(".validation")).to_contain_text(re.compile(r"In validation: \d+% right, \d+% wrong"))
    first = ("--where", "subject=V5", "--where", "step=1")
    invoke("records", "void", *first, "--reason", "Hair", "--station", station.path)
    expect(page.locator(".detail")).to_have_text("Verdict withdrawn")
    headline(page).to_have_text("No verdict")


def test_a_failed_repeat_is_offered_again_and_a_voided_verdict_leaves_the_page(station, display, open_page):
    page = open_page(display.operator_url)
    title, today = expect(page.locator("#guide-title")), expect(page.locator("#today tbody tr").first)
    page.get_by_label("Subject code").fill("V4")
    title.to_have_text("Measure step 1 of 2")
    press(page, "Measure")
    headline(page).to_have_text("Step 1 of 2")
    today.to_contain_text("V4control")
    invoke("records", "void", "--where", "subject=V4", "--reason", "Hair", "--station", station.path)
    blanks(page, "Ready")
    today.to_contain_text("V4Voided")

    invoke("records", "restore", "--where", "subject=V4", "--reason", "No hair", "--station", station.path)
    press(page, "1 ✓")
    title.to_have_text("Repeat step 1 of 2")
    place(page, "Tile")
    press(page, "Measure")
    expect(page.locator("#outcome")).to_contain_text("not on tissue")
    expect(page.locator(".tile .detail")).to_have_text("Measurement failed")
    today.to_contain_text("V4Not on tissue")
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


def test_a_step_cancelled_as_its_auto_exposure_ends_is_not_measured(station, display, open_page):
    page = open_page(display.operator_url)
    page.get_by_label("Subject code").fill("V3")
    expect(page.locator("#guide-title")).to_have_text("Measure step 1 of 2")
    sent = []

    def cancel_too_late(route):
        sent.append(route.request.post_data_json["command"])
        answer = route.fetch()
        if (answer.json().get("command"), answer.json().get("state")) == ("autoexpose", "done"):
            page.locator("#cancel").dispatch_event("click")
        route.fulfill(response=answer)

    page.route("**/command", cancel_too_late)
    press(page, "Measure")
    wait_for(lambda: page.wait_for_timeout(20) or "cancel" in sent, "the cancellation")
    expect(page.locator("#measure")).to_be_enabled()
    assert "measure" not in sent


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


def test_a_late_joiner_is_complete_and_nothing_offers_control(station, display, open_page):
    measure(station, MARKUP)
    page = open_page(display.bedside_url)
    headline(page).to_have_text("control", timeout=1000 * LOOSELY_S)
    expect(page.locator(".level")).to_have_text("Good signal")
    shown = page.locator(".tile").inner_text()
    for words in ("SIMULATED", "Bed 3", MARKUP, "% ", "Measured", "Research use only"):
        assert words in shown.replace("\n", " ")
    assert "Provisional" not in shown
    assert page.locator("button, input, img").count() == 0


def test_a_verdict_never_appears_under_the_next_code(station, display, open_page):
    measure(station, "first")
    page = open_page(display.bedside_url)
    headline(page).to_have_text("control")
    page.evaluate(WATCH)
    station.client.run(Set(subject="second"))
    expect(page.locator(".subject")).to_have_text("second")
    station.scene(subject=2, tissue_class="disease")
    measure(station, "second")
    headline(page).to_have_text("disease")
    station.scene(subject=1, tissue_class="control")
    measure(station, "third")  # with no warning of the new subject
    headline(page).to_have_text("control")
    verdicts = {tuple(each.split("|")[:2]) for each in page.evaluate("[...seen]") if each.endswith("%")}
    assert verdicts == {("first", "control"), ("second", "disease"), ("third", "control")}


@pytest.mark.parametrize("link", ["driver", "daemon", "display"])
def test_a_paused_link_blanks_the_verdict_and_the_page_comes_back(station, display, open_page, link):
    measure(station)
    page = open_page(display.bedside_url)
    headline(page).to_have_text("control")
    process_id = {
        "driver": station.status().instrument.process_id,
        "daemon": station.process.pid,
        "display": display.process.pid,
    }[link]
    with paused(process_id):
        blanks(page, re.compile("No signal|Starting") if link == "driver" else "No connection")
    expect(page.locator(".level")).to_have_text("Good signal")


def test_an_answer_that_was_held_up_is_not_shown(station, display, open_page):
    measure(station)
    page = open_page(display.bedside_url)
    headline(page).to_have_text("control")
    held = []

    def hold_up(route):
        answer = route.fetch()
        held.append(answer.json()[0])
        time.sleep(held[-1]["valid_for_s"] + 0.05)  # the network's delay, and still within the page's patience
        with contextlib.suppress(Error):
            route.fulfill(response=answer)

    page.route("**/api/tiles", hold_up)
    blanks(page, "No connection")
    page.evaluate(WATCH)
    count = len(held)
    wait_for(lambda: page.wait_for_timeout(20) or len(held) > count, "another late answer")
    assert page.evaluate("[...seen]") == ["|No connection|"]
    page.unroute_all(behavior="ignoreErrors")
    assert held[0]["notice"]["headline"] == "control"
    headline(page).to_have_text("control")


def test_the_screen_blanks_even_while_its_scripts_are_stuck(station, display, open_page):
    measure(station)
    page = open_page(display.bedside_url)
    headline(page).to_have_text("control")
    screen, sizes = page.context.new_cdp_session(page), {}

    def keep(picture):
        sizes[picture["metadata"]["timestamp"]] = len(picture["data"])
        screen.send("Page.screencastFrameAck", {"sessionId": picture["sessionId"]})

    screen.on("Page.screencastFrame", keep)
    screen.send("Page.startScreencast", {"format": "png"})
    wait_for(lambda: page.wait_for_timeout(20) or sizes, "a picture of the screen")
    stall = "() => { const ask = new XMLHttpRequest(); ask.open('GET', '/', false); try { ask.send(); } catch {} }"
    with_verdict, held = max(sizes.values()), []
    page.route(display.bedside_url.partition("#")[0], lambda route: held.append(route))
    page.evaluate(f"setTimeout({stall})")  # a blocking request stops every timer, and costs no processor time
    # An emptier screen makes a much smaller PNG.
    wait_for(
        lambda: screen.send("Browser.getVersion") and min(sizes.values()) < 0.8 * with_verdict, "a blank", LOOSELY_S
    )
    held[0].abort()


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

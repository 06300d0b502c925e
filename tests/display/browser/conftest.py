"""One browser, and for each file a real daemon with a real display process."""

import pytest

from optaxon.daemon.commands import Set
from optaxon.models.model_file import save_model
from support.pages import Display, chromium
from support.processes import free_ports
from support.rig import simulated_model
from support.station import QUICK, Station

PROTOCOL = 'name = "pilot"\nseparations_mm = [20, 22]\nfibers_um = [1000]\n[goal]\nframes = 12\n'
PIXELS = 288


@pytest.fixture(scope="package")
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

"""What a user waits for on the pages and reports in Chromium, how soon a verdict blanks, and what the display costs.

Run: python benchmarks/pages.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import product
from pathlib import Path

from optaxon.core.measurement import Entry, Goal
from optaxon.core.settings import Probe
from optaxon.core.setup import Setup
from optaxon.daemon.commands import Measure
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.drivers.simulated.options import SimulatorOptions
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.writer import RecordingWriter
from optaxon.formats.study_table import write_study
from optaxon.models.model_file import save_model

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.command import OPTAXON, optaxon
from support.pages import Display, chromium
from support.processes import paused
from support.rig import simulated_model
from support.station import Station

PIXELS, MEASUREMENTS = (288, 2048, 3648), (150, 1500)
PROBES = [Probe(separation_mm=mm, fiber_um=1000) for mm in (15, 20, 25)]
PAUSES, COST_S = 3, 2.0
VERDICT, LIVE = "[data-kind=verdict]", "[data-level=good]"
SPECTRUM, COMPARISON = "#spectrum[aria-label^=Live]", "#comparison:not([hidden])"
WHEN = """(conditions) => Promise.all(conditions.map(([selector, text]) => new Promise((done) => {
    const look = () => (document.querySelector(selector)?.textContent.includes(text) ? done(Date.now()) : again());
    const again = () => setTimeout(look, 5);
    look();
})))"""


def seconds_until(page, start_s, *conditions):
    """For each selector, or selector and text, the time until the page holds it."""
    pairs = [[each, ""] if isinstance(each, str) else list(each) for each in conditions]
    return [at_ms / 1000 - start_s for at_ms in page.evaluate(WHEN, pairs)]


def seconds_to_open(page, url, *conditions):
    page.goto("about:blank")
    start_s = time.time()
    page.goto(url, wait_until="commit")
    return seconds_until(page, start_s, *conditions)


def seconds_to_run(*args):
    start_s = time.perf_counter()
    optaxon(*args)
    return time.perf_counter() - start_s


def say(title, times_s):
    print(f"{title}: " + "; ".join(f"{name} {each:.2f} s" for name, each in times_s.items()), flush=True)


def measure(station, subject="S1", **entry):
    station.wait_for_state("streaming")
    station.client.run(Measure(entry=Entry(subject=subject, **entry), goal=Goal(frames=8)))


def add_measurements(station, study, rows):
    """Copies of the station's first measurement, with the study's subjects, settings and spectra and no raw frames."""
    path = station.path / "measurements.sqlite"
    with Recording(path) as recording:
        first = recording.measurements()[0]
        setup = Setup(instrument=recording.setup(first).instrument)
    with closing(RecordingWriter(path)) as writer:
        for row in rows:
            entry = Entry(subject=study.column("subject")[row], label=study.column("label")[row])
            changes = {"id": f"copy{row}", "entry": entry, "probe": PROBES[row % len(PROBES)]}
            number = writer.begin(first.opening.model_copy(update=changes), setup, None)
            writer.finish(number, first.outcome, (study.spectra[row], study.spectra[row]))


def time_pages(station, display, page, measurements):
    """The display is new, so the operator's times include its first reading of the records."""
    subject, each_class = f"P{measurements}", measurements // (2 * len(PROBES))
    times_s = {"verdict": seconds_to_open(page, display.bedside_url, VERDICT)[0]}
    compared = ("#settings-scope", f"{each_class} control + {each_class} disease")
    opened_s = seconds_to_open(page, display.operator_url, SPECTRUM, "#today td", compared)
    times_s |= dict(zip(("spectrum", "records", "comparison"), opened_s, strict=True))
    set_aside = page.locator("#settings-notes").text_content()
    measure(station, subject, label="control")  # at one setting only, which the comparison's notes then mention
    note = ("#settings-notes", f"Set aside {MEASUREMENTS.index(measurements) + 1} ")
    assert note[1] not in set_aside
    renewed_s = seconds_until(page, time.time(), VERDICT, ("#today td b", subject), note)
    return times_s, dict(zip(("verdict", "records", "comparison"), renewed_s, strict=True))


def time_reports(station, model, page):
    """The report of `evaluate` is the heaviest: it has every kind of chart that those of `signal` and `train` have."""
    path = model.with_name("report.html")
    report = ("--report", path, "--force")
    times_s = {
        "signal --by --report": seconds_to_run("signal", station.path, "--by", "separation_mm", *report),
        "evaluate --report": seconds_to_run("evaluate", model, station.path, "--pool", *report),
        "opening that, to its last chart": seconds_to_open(page, path.as_uri(), "section:last-child .xtick")[0],
    }
    page.goto("about:blank")
    return times_s


def report_cost(station, display, page):
    def cpu_s():
        threads = Path(f"/proc/{display.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    shares = []
    for url, settled in ((display.bedside_url, "[data-level]"), (display.operator_url, "#settings-notes:not(:empty)")):
        seconds_to_open(page, url, settled)
        before_s, start_s = cpu_s(), time.monotonic()
        time.sleep(COST_S)
        shares.append((cpu_s() - before_s) / (time.monotonic() - start_s))
    costs = "bedside {:.1%}, operator {:.1%} of a core".format(*shares)
    print(f"  the display process at {station.status().rate_hz:.0f} frames a second: {costs}", flush=True)


def report_blanking(station, display, page):
    links = {
        "driver": lambda: station.status().instrument.process_id,
        "daemon": lambda: station.process.pid,
        "display": lambda: display.process.pid,
    }
    page.goto(display.bedside_url)
    times_s = {(link, event): [] for link in links for event in ("blank", "live again")}
    for link, trial in product(links, range(PAUSES)):
        measure(station)
        seconds_until(page, 0, VERDICT)
        time.sleep(0.5 * trial / PAUSES)  # at every phase of the status's period
        with paused(links[link]()):
            times_s[link, "blank"] += seconds_until(page, time.time(), f".tile:not({VERDICT})")
        times_s[link, "live again"] += seconds_until(page, time.time(), LIVE)
    for (link, event), own in times_s.items():
        say(f"  {link} paused, {event}", {"median": statistics.median(own), "worst": max(own)})


def time_station(pixels, model, page):
    save_model(simulated_model(pixels=pixels, folds=3), model, overwrite=True)
    options = SimulatorOptions(pixels=pixels)
    study = simulate_cohort(max(MEASUREMENTS) // (2 * len(PROBES)), 1, PROBES, 1, options=options, first_subject=5000)
    with Station(f"sim:?seed=1&pixels={pixels}", "--model", model) as station:
        measure(station.calibrate())
        for stored, measurements in zip((0, *MEASUREMENTS), MEASUREMENTS, strict=False):
            add_measurements(station, study, range(stored, measurements))
            print(f"{measurements} measurements of {pixels} pixels", flush=True)
            with Display("--station", station.path, "--operator") as display:
                opened_s, renewed_s = time_pages(station, display, page, measurements)
                say("  from opening the page", opened_s)
                say("  from a measurement's end", renewed_s)
                if measurements == max(MEASUREMENTS):
                    report_cost(station, display, page)
            say("  reports", time_reports(station, model, page))
            commands = ("records list", "watch --topic spectrum --count 1")
            say("  commands", {each: seconds_to_run(*each.split(), "--station", station.path) for each in commands})
        if pixels == max(PIXELS):
            with Display("--station", station.path) as display:
                report_blanking(station, display, page)


def report_cost_in_a_flood(model, page):
    write_study(simulate_cohort(5, 3, options=SimulatorOptions(pixels=max(PIXELS))), table := model.with_name("a.csv"))
    print("a replay, as fast as the daemon goes")
    with (
        Station(f"replay:{table}?rate_hz=0&loop=true", "--model", model) as station,
        Display("--station", station.path, "--operator", "--running-result") as display,
    ):
        report_cost(station, display, page)
    page.goto("about:blank")


def time_demo():
    start_s, times_s = time.perf_counter(), {}
    with subprocess.Popen([OPTAXON, "demo", "--no-browser"], stdout=subprocess.PIPE, text=True) as demo:
        for name, words in (("its pages", "Bedside page"), ("its first verdict", "Verdict")):
            assert any(words in line for line in demo.stdout)
            times_s[name] = time.perf_counter() - start_s
        demo.terminate()
    say("from starting the demo", times_s)


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        model, page = Path(folder) / "model.json", browser.new_page(viewport={"width": 1280, "height": 800})
        for pixels in PIXELS:
            time_station(pixels, model, page)
        report_cost_in_a_flood(model, page)
    time_demo()


if __name__ == "__main__":
    main()

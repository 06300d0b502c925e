"""Wall time of what a user waits for, through the installed command and from Python, on simulated studies.

Run: python benchmarks/waits.py
"""

import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path

import zmq

from optaxon.core.settings import Probe
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.drivers.simulated.options import SimulatorOptions
from optaxon.formats.reader import read_study
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.writer import RecordingWriter
from optaxon.formats.study_table import write_study
from optaxon.models.model_file import load_model
from optaxon.models.scoring import Scorer
from optaxon.models.signal.analysis import analyse_signal
from optaxon.models.signal.options import SignalOptions
from optaxon.models.training.estimators import AutoClassifier

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.command import OPTAXON, optaxon
from support.station import FAST_SIMULATOR, Station

# A child's peak counts its parent's size at the fork, so a small process stands between.
WATCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
STUDIES = list(product((150, 1500), (288, 2048, 3648)))


def run(*args: object) -> tuple[float, float]:
    """A command's seconds, and the most megabytes that any one of its processes held."""
    began_s = time.perf_counter()
    done = subprocess.run([sys.executable, "-S", "-c", WATCHER, OPTAXON, *map(str, args)], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return time.perf_counter() - began_s, int(done.stdout) / 1e3


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def command_s(*args: object, repeats: int = 7) -> float:
    return seconds(partial(optaxon, *args), repeats)


def time_commands(study: Path, unseen: Path, model: Path) -> str:
    train = ("train", study, "--force", "--out", model)
    costs = {
        "inspect": run("inspect", study),
        "signal": run("signal", study),
        "signal fp": run("signal", study, "--statistic", "fp"),
        "train taxonomic": run(*train, "--method", "taxonomic"),
        "train flnd": run(*train, "--method", "flnd"),
        "train --folds 0": run(*train, "--folds", 0),
        "train": run(*train),
        "predict": run("predict", model, unseen),
        "evaluate": run("evaluate", model, unseen),
    }
    return "; ".join(f"{name} {time_s:.1f} s, {held_mb:.0f} MB" for name, (time_s, held_mb) in costs.items())


def time_python(study_path: Path, model_path: Path) -> str:
    study, model = read_study(study_path), load_model(model_path)
    labels, subjects = study.column("label"), study.column("subject")
    calls = {
        "read_study": lambda: read_study(study_path),
        "analyse_signal": lambda: analyse_signal(study, SignalOptions()),
        "AutoClassifier.fit": lambda: AutoClassifier(axis=study.axis).fit(study.spectra, labels, groups=subjects),
        "load_model": lambda: load_model(model_path),
        "Scorer.score": lambda: Scorer(model, study.axis).score(study.spectra).unlikeness,
    }
    return "; ".join(f"{name} {seconds(call):.3f} s" for name, call in calls.items())


def time_analysis(folder: Path, rows: int, pixels: int) -> None:
    study, unseen, model = folder / "study.csv", folder / "unseen.csv", folder / f"{rows}x{pixels}.json"
    options, probe = SimulatorOptions(pixels=pixels), Probe(separation_mm=20, fiber_um=1000)
    for path, first_subject in ((study, 5000), (unseen, 9000)):
        cohort = simulate_cohort(rows // 6, 7, [probe], 3, options=options, first_subject=first_subject)
        write_study(cohort, path, overwrite=True)
    print(f"{rows} x {pixels}, commands: {time_commands(study, unseen, model)}", flush=True)
    print(f"{rows} x {pixels}, Python: {time_python(study, model)}", flush=True)


def first_result_s(station: Station) -> float:
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.reconnect_ivl, subscriber.linger, subscriber.rcvtimeo = 5, 0, 30_000
        subscriber.connect(f"ipc://{station.path}/run/publish")
        subscriber.subscribe("result")
        began_s = time.perf_counter()
        with station:
            subscriber.recv()
            return time.perf_counter() - began_s


def repeat_measurement(path: Path, count: int) -> None:
    with Recording(path) as recording:
        (record,) = recording.measurements()
        setup, spectra, frames = recording.setup(record), recording.spectra(record), list(recording.frames(record))
    with closing(RecordingWriter(path)) as writer:
        for index in range(count - 1):
            number = writer.begin(record.opening.model_copy(update={"id": f"copy{index}"}), setup, None)
            writer.add_frames(number, frames)
            writer.finish(number, record.outcome, spectra)


def time_station(folder: Path, model: Path) -> None:
    print(f"--help: {command_s('--help'):.2f} s (target 0.3)")
    starts_s = [first_result_s(Station("sim:", "--model", model, wait=None)) for _ in range(3)]
    print(f"first result after starting: {min(starts_s):.2f} s (target 2)")
    with Station(FAST_SIMULATOR, "--model", model) as station:
        station.calibrate().ask("measure", "--subject", "a")
        station.ask("ctl", "set", "--integration-ms", 2000)
        print(f"ctl status: {command_s('ctl', 'status', '--station', station.path):.2f} s (target 0.3)")
        print(f"Client.status: {1e3 * seconds(station.client.status, 20):.2f} ms")
        repeat_measurement(station.path / "measurements.sqlite", 1000)
        export = ("export", "--station", station.path, "--force", "--out", folder / "export.csv")
        print(f"export of 1,000 measurements: {command_s(*export, repeats=3):.2f} s (target 2)")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for rows, pixels in STUDIES:
            time_analysis(Path(scratch), rows, pixels)
        time_station(Path(scratch), Path(scratch) / "150x2048.json")


if __name__ == "__main__":
    main()

"""Tables of raw frames, played through the daemon."""

import time

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.measurement import Entry, Goal
from optaxon.daemon import commands
from optaxon.drivers.registry import create_driver
from optaxon.formats.reader import read_study
from optaxon.models.model_file import save_model
from support.command import SHARED_DATA, ask_lines, needs_shared_data, optaxon
from support.raw_tables import device, flags, noisy, write_frames, write_table
from support.rig import Rig, simulated_model
from support.station import Station


def measure(station, frames):
    return station.client.run(commands.Measure(entry=Entry(subject="arm"), goal=Goal(frames=frames)))


def test_the_daemon_agrees_with_trace_and_measures_across_neither_gap_nor_seam(tmp_path):
    counts, times_s = noisy(60), 0.5 * np.arange(60) + 3600 * (np.arange(60) >= 30)
    counts[10:] = (0.8 * counts[10:]).round()
    counts[45] = counts[44]
    path = write_table(tmp_path / "arm.csv", counts, time_s=times_s)
    traced = ask_lines("trace", path, *flags(dark=400))
    assert {"motion", "frozen"} <= {reason for line in traced for reason in line["withheld"]}
    with Station(device(path, dark=400, speed=100, loop="true")) as station:
        live = ask_lines("watch", "--station", station.path, "--topic", "result", "--count", 150)
        for result in live[-80:]:
            for field in ("withheld", "averaged_frames", "quality"):
                assert result[field] == traced[result["frame"] % 60][field]
        for _ in range(3):
            with pytest.raises(UserError, match="interrupted"):
                measure(station, 31)
        assert station.status().reconnects == 0
        stored = {}
        for line in ask_lines("trace", station.path):
            stored.setdefault(line["measurement"], []).append(line["time_s"])
        assert [set(np.diff(each)) <= {0.5} for each in stored.values()] == [True] * 3


def test_with_its_reference_a_table_gets_the_verdict_of_the_live_instrument(tmp_path):
    rig, files = Rig(), {}
    lamp_ms = rig.calibrate().setup.calibration.reference.integration_ms
    captures = {"dark": ("cap", 50), "reference_dark": ("cap", lamp_ms), "reference": ("tile", lamp_ms)}
    for name, (target, exposure_ms) in captures.items():
        settings = rig.place(target=target).setup.settings.model_copy(update={"integration_ms": exposure_ms})
        frames = [rig.frame(settings) for _ in range(32)]
        files[name] = write_frames(tmp_path / f"{name}.csv", rig, frames, integration_ms=exposure_ms)
    rig.place(target="tissue", tissue_class="disease").start(simulated_model())
    frames = [rig.frame() for _ in range(400)]
    live = [rig.engine.step(frame) for frame in frames][-1].verdict
    save_model(simulated_model(), tmp_path / "model.json")
    path = write_frames(tmp_path / "arm.csv", rig, frames, integration_ms=50, separation_mm=20, fiber_um=1000)
    uri = device(path, **files, integration_ms=None, separation_mm=None, full_scale=65535, speed=5)
    with Station(uri, "--model", tmp_path / "model.json") as station:
        verdict = measure(station, 64).result["verdict"]
        assert verdict["label"] == live.label == "disease"
        (again,) = ask_lines("predict", tmp_path / "model.json", station.path / "measurements.sqlite")
        assert again["probabilities"] == verdict["probabilities"]


def seconds_to_play(uri, frames):
    driver = create_driver(uri)
    driver.open()
    driver.read()
    started_s = time.monotonic()
    for _ in range(frames):
        driver.read()
    return time.monotonic() - started_s


def test_a_table_plays_at_its_own_pace_but_does_not_sit_out_a_gap(tmp_path):
    path = write_table(tmp_path / "arm.csv", noisy(6), time_s=[0, 0.05, 0.1, 0.4, 900, 900.05])
    assert 0.49 < seconds_to_play(device(path, integration_ms=50), 5) < 10
    assert 0.24 < seconds_to_play(device(path, integration_ms=50, speed=2), 5) < 10
    assert 0.09 < seconds_to_play(device(path, integration_ms=50, rate_hz=50), 5) < 10


def test_paths_may_hold_odd_characters_and_no_option_is_ignored(tmp_path):
    write_table(tmp_path / "arm? 50%.csv", noisy(4), time_s=np.arange(4))
    write_table(tmp_path / "cap & 1+1.csv", noisy(4, 0), subject="cap")
    path = f"{tmp_path}/arm%3F 50%25.csv"
    assert not create_driver(device(path, dark=f"{tmp_path}/cap %26 1+1.csv")).open().finished
    assert create_driver(f"replay:{path}").open().finished
    mistakes = {
        "integration_ms= is for a table of raw frames": device(path, dark=None),
        "speed= is for a table of raw frames": f"replay:{path}?speed=2",
        "Keep one": device(path, speed=2, rate_hz=5),
        "Add separation_mm=": device(path, separation_mm=None),
    }
    for message, uri in mistakes.items():
        with pytest.raises(UserError, match=message):
            create_driver(uri).open()


def assert_measured_throughout(station, frames, from_s, to_s):
    """A measurement that begins at once, takes in the whole of a stretch, and is stored for later use."""
    report = measure(station, frames).result
    assert (report["state"], report["frames"], report["flags"]) == ("completed", frames, [])
    assert set(report["rejected"]) <= {"settling", "motion"}
    stored = ask_lines("trace", station.path)
    assert stored[0]["time_s"] < from_s < to_s < stored[-1]["time_s"]
    assert sum(line["usable"] for line in stored) == frames >= 0.95 * len(stored)
    optaxon("export", "--station", station.path, "--out", station.path / "study.csv")
    return read_study(station.path / "study.csv")


def test_a_measurement_completes_across_a_simulated_occlusion(tmp_path):
    rig = Rig(pixels=512).place(target="cap")
    dark = write_frames(tmp_path / "dark.csv", rig, [rig.frame() for _ in range(16)])
    rig.place(target="tissue")
    frames = []
    for cuff, count in ((False, 300), (True, 240), (False, 400)):
        rig.change(cuff=cuff)
        for _ in range(count):
            frames.append(rig.frame())
            rig.now_s += 0.45
    path = write_frames(tmp_path / "arm.csv", rig, frames)
    with Station(device(path, dark=dark, integration_ms=50, separation_mm=20, speed=75)) as station:
        study = assert_measured_throughout(station, 600, frames[300].stamp_s, frames[580].stamp_s)
    assert (study.quantity, study.origin) == ("counts", "simulated")


@needs_shared_data
def test_a_measurement_completes_across_the_occlusion_of_a_real_forearm():
    path = SHARED_DATA / "tissue" / "forearm_occlusion.csv"
    with Station(device(path, integration_ms=500, speed=50)) as station:
        study = assert_measured_throughout(station, 490, 135, 270)
    assert (study.quantity, study.origin) == ("counts", "instrument")


def test_a_replay_refuses_another_separation_than_its_frames_had(tmp_path):
    path = write_table(tmp_path / "arm.csv", noisy(40), time_s=0.5 * np.arange(40))
    with Station(f"replay:{path}?dark=400&integration_ms=400&separation_mm=30&loop=true") as station:
        assert station.attempt("ctl", "set", "--separation-mm", 20).returncode == 1
        assert station.ask("ctl", "set", "--separation-mm", 30)["separation_mm"] == 30

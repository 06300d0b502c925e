"""Tables of raw frames, played through the daemon."""

import time

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.measurement import Entry, Goal
from optaxon.daemon import commands
from optaxon.drivers.registry import create_driver
from optaxon.models.model_file import save_model
from support.command import ask_lines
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

"""SNIRF from `trace` and `export`, as MNE and the format's own validator read it."""

import io
import re
import resource
import subprocess
import sys
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import h5py
import mne
import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.daemon import commands
from optaxon.formats.snirf import even_sampling
from optaxon.formats.snirf.even_sampling import FrameSpool
from support.command import ask, ask_lines, refusal
from support.in_process import invoke
from support.raw_tables import LIGHT, flags, noisy, write_table
from support.runs import SHORT_BASELINE, SIMULATOR, begin_run, mark, wait_for_values
from support.station import Station

HOW_TO = Path(__file__).parents[2] / "docs/how-to/mne-and-lsl.md"
VALIDATE = """
import sys, snirf
for path in sys.argv[1:]:
    result = snirf.validateSnirf(path)
    assert result.is_valid() and not result.warnings, [(i.location, i.name) for i in result.errors + result.warnings]
"""
STEPS = np.r_[0:60, 100:115, 116:140]  # 20 s are missing, and later one frame
TIMES_S = 1000 + 0.5 * STEPS + np.r_[0, np.random.default_rng(0).uniform(-0.05, 0.05, STEPS.size - 1)]


def spans(raw, name):
    return [(each["onset"], each["duration"]) for each in raw.annotations if each["description"] == name]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Frames jitter, and 30 to 33 clip."""
    folder, counts = tmp_path_factory.mktemp("table"), noisy(STEPS.size, LIGHT + 500)
    counts[30:34] = (2 * counts[30:34]).clip(0, 30_000)
    path, out = write_table(folder / "arm.csv", counts, time_s=TIMES_S), folder / "arm.snirf"
    lines = ask_lines("trace", path, *flags(full_scale=30_000, dpf=4.16), "--out", out)
    with pytest.warns(RuntimeWarning, match="measurement date"):  # a table has none
        return SimpleNamespace(path=path, out=out, lines=lines, raw=mne.io.read_raw_snirf(out, preload=True))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Taken blind, with two baselines."""
    out = tmp_path_factory.mktemp("run") / "run.snirf"
    with Station(SIMULATOR, config=SHORT_BASELINE) as station:
        wait_for_values(station)
        client, where = station.client, ("--station", station.path, "--out", out)

        def go_on():
            frames = station.status().frames
            station.wait_for_status(lambda status: status.frames > frames + 30, "more frames")

        client.run(commands.SetBlind(blind=True))
        run_id = begin_run(station, "Sö1", path_length_factor=4.16)
        marks = [mark(station, "cuff on ö")]
        go_on()
        client.run(commands.TakeBaseline())
        go_on()
        marks += [mark(station, text) for text in ("bad cough", "")]
        client.run(commands.StopRun())
        refusals = [refusal("export", *where), refusal("trace", station.path, "--out", out)]
        left = list(out.parent.iterdir())
        client.run(commands.SetBlind(blind=False, reason="The study is over"))
        ask("export", *where)
        lines = ask_lines("trace", station.path, "--out", out.with_name("traced.snirf"))
        begin_run(station, "S2")
        go_on()
        client.run(commands.StopRun())
        for command in (("export", *where), ("trace", station.path, "--id", "all", "--out", out)):
            with pytest.raises(UserError, match=r"holds one run.*--id"):
                invoke(*command, "--force")
    raw = mne.io.read_raw_snirf(out)
    return SimpleNamespace(id=run_id, out=out, raw=raw, marks=marks, lines=lines, refusals=refusals, left=left)


def test_the_validator_accepts_both(table, run, tmp_path):
    """It leaves a log where it runs."""
    subprocess.run([sys.executable, "-c", VALIDATE, table.out, run.out], cwd=tmp_path, check=True)


def test_mne_gives_each_frames_values_in_moles_at_its_time(table):
    raw, expected = table.raw, np.full((2, 140), np.nan)
    assert raw.get_channel_types() == ["hbo", "hbr"]
    assert mne.preprocessing.nirs.source_detector_distances(raw.info) == pytest.approx([0.03, 0.03])
    assert raw.times[STEPS] == pytest.approx(TIMES_S - 1000, abs=0.25)  # half a sample
    for step, line in zip(STEPS, table.lines, strict=True):
        if line["tissue"]:
            expected[:, step] = 1e-6 * line["tissue"]["hbo2_um"], 1e-6 * line["tissue"]["hhb_um"]
    assert np.isfinite(expected[0]).sum() > 60
    np.testing.assert_allclose(raw.get_data(), expected, rtol=1e-6)


def test_exactly_the_missing_samples_are_bad_and_a_filter_does_not_spread_them(table):
    raw, missing = table.raw, np.isnan(table.raw.get_data()[0])
    assert np.array(spans(raw, "BAD_ACQ_SKIP gap")) == pytest.approx(np.array([(30, 20), (57.5, 0.5)]), abs=0.25)
    assert np.array(spans(raw, "BAD_ACQ_SKIP saturated")) == pytest.approx(np.array([(15, 2)]), abs=0.1)
    assert raw.get_data(reject_by_annotation="omit")[0].tolist() == raw.get_data()[0, ~missing].tolist()
    assert (np.isnan(raw.copy().filter(None, 0.4, verbose="error").get_data()[0]) == missing).all()


def test_marks_and_baselines_are_at_their_true_times(run):
    with h5py.File(run.out) as file:
        zero_s = float(file["nirs/metaDataTags/FirstSampleTime"][()])
    for name, each in zip((r"cuff on \xf6", "mark: bad cough", "mark 3"), run.marks, strict=True):
        assert spans(run.raw, name) == [(pytest.approx(each["time_s"] - zero_s, abs=1e-5), 0)]
    firsts_s = {line["tissue"]["baseline"]: line["time_s"] for line in reversed(run.lines) if line["tissue"]}
    assert [zero_s + onset for onset, _ in spans(run.raw, "new baseline")] == pytest.approx(
        [firsts_s[1], firsts_s[2]], abs=1e-5
    )


def test_a_run_says_whose_it_is_and_holds_the_other_values(run):
    assert run.raw.info["subject_info"]["his_id"] == r"S\xf61"
    assert run.raw.info["meas_date"].timestamp() == pytest.approx(run.marks[0]["unix_s"], abs=30)
    with h5py.File(run.out) as file, h5py.File(run.out.with_name("traced.snirf")) as traced:
        tags = {name: each.asstr()[()] for name, each in traced["nirs/metaDataTags"].items()}
        assert (tags["PathLengthFactor"], tags["Origin"], tags["RecordID"]) == ("4.16", "simulated", run.id)
        assert (file["nirs/aux1/name"][()], file["nirs/aux1/dataUnit"][()]) == (b"oxCCO", b"umol/L")
        oxcco_um = file["nirs/aux1/dataTimeSeries"][:, 0]
        np.testing.assert_array_equal(oxcco_um, traced["nirs/aux1/dataTimeSeries"][:, 0])
    found = set(oxcco_um[np.isfinite(oxcco_um)])
    assert found
    assert found <= {line["tissue"]["oxcco_um"] for line in run.lines if line["tissue"]}


def test_a_blind_run_is_refused_and_leaves_no_file(run):
    assert all("taken blind" in message for message in run.refusals)
    assert run.left == []


@pytest.mark.filterwarnings("ignore:filter_length")  # the run is short
def test_the_manuals_example_runs(run, monkeypatch):
    monkeypatch.chdir(run.out.parent)
    names = {}
    exec(re.search(r"```py\n(.*?)```", HOW_TO.read_text(), re.DOTALL)[1], names)
    assert names["oxcco_um"].shape == names["raw"].times.shape


def test_frames_that_cannot_make_a_file_are_refused(tmp_path):
    for message, times_s in (("taking_baseline", np.arange(4) / 2), ("nearly all gap", np.r_[np.arange(30) / 2, 1e9])):
        path = write_table(tmp_path / "arm.csv", noisy(times_s.size, LIGHT + 500), time_s=times_s)
        with pytest.raises(UserError, match=message):
            invoke("trace", path, *flags(), "--out", tmp_path / "arm.snirf")
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_that_fails_leaves_no_file(table, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))

    message = refusal("trace", table.path, *flags(), "--out", tmp_path / "arm.snirf", preexec_fn=limit)
    assert "Cannot write" in message
    assert list(tmp_path.iterdir()) == []


def spool_of(times_s, file):
    spool = FrameSpool(file, values=1)
    for time_s in times_s:
        spool.add(time_s, False, [time_s])
    return spool


@pytest.mark.parametrize("block_rows", [7, 1000])
def test_a_longer_exposure_is_no_gap_wherever_the_blocks_end(block_rows, monkeypatch):
    monkeypatch.setattr(even_sampling, "BLOCK_ROWS", block_rows)
    spool = spool_of(np.r_[0:40, 50:70, 72:100:3], io.BytesIO())
    assert spool.period_s() == 1
    taken_s = np.concatenate([rows[:, 0] for _, rows in spool.samples(0, 1, 100)])
    assert np.flatnonzero(np.isnan(taken_s)).tolist() == list(range(40, 50))
    assert np.nanmax(np.abs(taken_s - np.arange(100))) == 1


def test_a_long_run_is_never_in_memory_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(even_sampling, "BLOCK_ROWS", 500)
    with (tmp_path / "spool").open("w+b") as file:
        spool = spool_of(range(60_000), file)
        tracemalloc.start()
        assert sum(len(rows) for _, rows in spool.samples(0, spool.period_s(), 60_000)) == 60_000
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak_bytes < 8 * 60_000

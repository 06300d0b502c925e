"""Wrong targets, a changed lamp, daylight and odd detectors, through the installed commands."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.measurement import Entry, Goal
from optaxon.core.reasons import ADVICE, Reason
from optaxon.daemon import commands
from optaxon.daemon.client import JobFailed
from optaxon.daemon.store.calibrations import CalibrationStore, calibration_path
from optaxon.formats.recording.reader import Recording
from optaxon.formats.sealed import read_sealed, write_sealed
from support.command import refusal, wait_for
from support.rig import Rig
from support.station import FAST_SIMULATOR, Station

STILL_SIMULATOR = FAST_SIMULATOR + "&pixels=512&pulse=0&vasomotion=0"


def measure(station, subject="S1", uncalibrated=False, **goal):
    request = commands.Measure(entry=Entry(subject=subject), goal=Goal(frames=8, **goal), uncalibrated=uncalibrated)
    return station.client.run(request).result


def failed(station, words, *args, **goal):
    with pytest.raises(JobFailed, match=words) as failure:
        measure(station, *args, **goal)
    return failure.value.job.result


def reflectance(station, measured):
    with Recording(station.path / "measurements.sqlite") as recording:
        (record,) = (record for record in recording.measurements() if record.opening.id == measured["id"])
        return float(np.median(recording.spectra(record)[1]))


def test_a_wrong_reference_never_replaces_the_tiles_even_after_a_restart():
    with Station(STILL_SIMULATOR) as station:
        before = reflectance(station, measure(station.calibrate()))
        station.stop()
        station.start()
        for target, cause in (("phantom", "--new"), ("tissue", "blood")):
            station.scene(target=target, place_again=True)
            assert cause in refusal("ctl", "reference", "--station", station.path)
        assert reflectance(station, measure(station)) == pytest.approx(before, rel=0.2)

        station.scene(target="tile")
        station.client.run(commands.AutoExpose())
        tile = failed(station, "not on tissue", "S2")
        assert (tile["state"], tile["flags"], tile["verdict"]["label"]) == ("completed", ["not_tissue"], None)
        assert reflectance(station, tile) == pytest.approx(1, abs=0.01)

        station.scene(target="phantom")
        station.ask("ctl", "reference", "--geometry", "phantom")
        station.scene(target="tile")
        assert (
            json.loads(station.attempt("ctl", "check", "--no-move-scene", "--json").stdout)["failed"][0] == "not_tissue"
        )
        assert station.ask("ctl", "check", "--new-baseline", "The first was on the tile")["is_baseline"]
        assert station.ask("ctl", "check")["passed"]


def test_a_changed_lamp_outdates_the_other_settings_and_a_new_one_drops_them():
    with Station(STILL_SIMULATOR) as station:

        def reference_at(separation_mm, new=False):
            station.scene(target="tile", separation_mm=separation_mm)
            return station.client.run(commands.TakeReference(new=new)).result["lamp_change"]

        def withheld_at(separation_mm):
            station.scene(target="tissue", separation_mm=separation_mm)
            return set(station.first("result").message.withheld) & {"lamp_drift", "reference_missing"}

        station.calibrate()
        assert reference_at(22) is None
        station.scene(lamp_age_h=800)
        assert reference_at(22) == pytest.approx(-0.16, abs=0.03)
        assert (withheld_at(22), withheld_at(20)) == (set(), {"lamp_drift"})
        with pytest.raises(UserError, match=re.escape(ADVICE[Reason.LAMP_DRIFT])):
            measure(station)
        assert reference_at(20) is None
        assert (withheld_at(22), withheld_at(20)) == (set(), set())

        station.scene(lamp_age_h=5000)
        with pytest.raises(UserError, match="--new"):
            reference_at(20)
        reference_at(20, new=True)
        assert (withheld_at(22), withheld_at(20)) == ({"reference_missing"}, set())


def test_the_shutter_finds_daylight_once_the_probe_is_placed_and_sees_it_go():
    with Station(STILL_SIMULATOR + "&shutter=true") as station:
        station.calibrate().scene(target="air")
        lifted = failed(station, "no good frame. Too little lamp light", timeout_s=0.2)
        assert (lifted["state"], lifted["flags"]) == ("timed_out", ["low_signal", "incomplete"])
        assert "smooth_room_light" in lifted["quality"]["not_assessed"]

        job = station.client.start(commands.Measure(entry=Entry(subject="S1"), goal=Goal(frames=8)))
        station.scene(target="tissue", faults=("daylight",))
        with pytest.raises(UserError, match="Room light"):
            station.client.follow(job)
        assert "room_light" in station.first("result").message.withheld
        assert measure(station, uncalibrated=True)["flags"] == ["room_light"]

        station.scene(faults=())
        station.first("result", lambda result: result.withheld == ("no_model",))
        clean = measure(station)
        assert clean["flags"] == []
        assert "smooth_room_light" not in clean["quality"]["not_assessed"]

        station.scene(faults=("daylight",))
        station.client.run(commands.TakeBackground())
        assert measure(station)["flags"] == []
        station.scene(faults=())
        assert reflectance(station, measure(station)) == pytest.approx(reflectance(station, clean), rel=0.01)

        station.scene(target="tile", faults=("daylight",))
        with pytest.raises(UserError, match="Room light"):
            station.client.run(commands.TakeReference(new=True))


def as_format_1(fields):
    """What the first release stored of a calibration store or a setup."""
    newer = {"masked_counts", "masked_follow_current", "lamp_changed", "filled_dark", "lit_masked_pixels", "tile"}
    newer |= {"shuttered", "dark_fills_from_ms", "unwatched_dark_max_age_s", "full_scale_known", "settle_s"}
    kept = json.loads(json.dumps(fields), object_hook=lambda each: {key: each[key] for key in each.keys() - newer})
    return kept | {"lamp_shift": -0.2}


def rewrite_as_format_1(station):
    (path,) = (station.path / "calibrations").iterdir()
    content = as_format_1(json.loads(path.read_text())["content"])
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps({"format_version": 1, "sha256": digest, "content": content}))
    with closing(sqlite3.connect(station.path / "measurements.sqlite")) as database, database:
        (setup,) = database.execute(
            "SELECT content FROM documents, measurements WHERE documents.id = setup_id"
        ).fetchone()
        document = json.dumps(as_format_1(json.loads(setup))).encode()
        database.execute("INSERT INTO documents VALUES (?, ?)", (hashlib.sha256(document).hexdigest(), document))
        database.execute("UPDATE measurements SET setup_id = ?", (hashlib.sha256(document).hexdigest(),))
        database.execute("PRAGMA user_version = 1")


def test_a_station_of_format_1_opens_whole_and_forgets_its_guess_at_the_lamp():
    with Station(STILL_SIMULATOR) as station:
        measure(station.calibrate())
        station.stop()
        rewrite_as_format_1(station)
        assert measure(station.start())["flags"] == []
        with Recording(station.path / "measurements.sqlite") as recording:
            old, new = (recording.setup(record).calibration for record in recording.measurements())
            assert (old.dark.id, old.reference.id) == (new.dark.id, new.reference.id)
            assert recording.format_version == 2


def test_calibrations_are_kept_when_a_driver_drops_end_pixels():
    with Station(STILL_SIMULATOR) as station:
        station.calibrate().stop()
        instrument = Rig(pixels=512).setup.instrument
        path = calibration_path(station.path / "calibrations", instrument)
        store = read_sealed(path, CalibrationStore)

        def widened(capture, bad_pixels):
            changes = {
                "counts": np.pad(capture.counts, (3, 0)),
                bad_pixels: np.insert(getattr(capture, bad_pixels) + 3, 0, 1),
            }
            return capture.model_copy(update=changes)

        darks = tuple(widened(dark, "hot_pixels") for dark in store.darks)
        wider = store.model_copy(update={"darks": darks, "references": (widened(store.references[0], "dead_pixels"),)})
        path.unlink()
        write_sealed(calibration_path(path.parent, instrument.model_copy(update={"active_pixels": (17, 512)})), wider)
        measure(station.start())
        with Recording(station.path / "measurements.sqlite") as recording:
            used = recording.setup(recording.measurements()[0]).calibration
        assert used.reference.counts.tolist() == store.references[0].counts.tolist()
        assert used.dark.hot_pixels.tolist() == store.darks[0].hot_pixels.tolist()


def test_an_automatic_dark_that_a_lifted_probe_spoiled_is_soon_tried_again():
    with Station(STILL_SIMULATOR + "&shutter=true") as station:
        station.scene(target="air")
        station.client.run(commands.Set(integration_ms=60))
        wait_for(lambda: "Light is reaching the detector" in station.log.read_text(), "the dark to be refused")
        station.scene(target="tissue")
        station.wait_for_status(lambda status: 60 in status.calibration.dark_exposures_ms, "another try", 30)

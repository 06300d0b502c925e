"""What a station forgets when its subject changes, with no process, socket or instrument."""

from contextlib import closing

import numpy as np
import pytest

from optaxon.core.calibration import Background
from optaxon.core.clock import steady_s
from optaxon.core.frame import Frame
from optaxon.daemon.configuration import Configuration
from optaxon.daemon.folder import Folder
from optaxon.daemon.instrument.link import Delivery
from optaxon.daemon.messages import MeasurementReport
from optaxon.daemon.station import Station
from optaxon.drivers.registry import create_driver

DEVICE = "sim:?seed=1&pixels=288&speed=100"


@pytest.fixture
def driver():
    with closing(create_driver(DEVICE)) as driver:
        yield driver


@pytest.fixture
def station(tmp_path, driver):
    with closing(Station(Configuration(device=DEVICE), Folder(tmp_path), set())) as station:
        station.channel.supervisor.instrument = driver.open()
        driver.configure(station.channel.settings)
        yield station


def process(station, driver, generation=0):
    now_s = steady_s()
    frame = Frame(np.asarray(driver.read().counts, np.float32), now_s, 0.0, None)
    return station.channel.process(Delivery(frame, now_s, generation, dropped=0))


def take_background(station):
    counts = np.zeros(station.channel.supervisor.instrument.axis.size)
    background = Background(id="b", taken_unix_s=0, taken_s=steady_s(), integration_ms=50, frames=8, counts=counts)
    station.subject.set_background(background)
    return background


@pytest.mark.parametrize("next_code", ["second", None])
def test_a_new_subject_clears_the_verdict_the_background_and_the_average(station, driver, next_code):
    take_background(station)
    station.change_subject("first")
    station.subject.set_report(MeasurementReport.model_construct(subject="first"))
    process(station, driver)
    assert process(station, driver).averaged_frames == 2
    assert station.channel.engine.setup.calibration.background is not None

    station.change_subject(next_code)
    assert (station.subject.code, station.subject.report, station.subject.background) == (next_code, None, None)
    assert (station.channel.step, station.channel.fresh) == (None, False)
    assert process(station, driver).averaged_frames == 1
    assert station.channel.engine.setup.calibration.background is None


def test_a_background_serves_every_measurement_of_the_subject_named_next(station):
    station.change_subject("last")
    background = take_background(station)
    station.change_subject("first")
    station.change_subject("first")
    assert station.subject.background is background


def test_a_frame_begun_before_a_change_gives_no_result(station, driver):
    station.channel.apply(station.channel.settings)
    assert process(station, driver, generation=0) is None
    assert process(station, driver, generation=1).averaged_frames == 1

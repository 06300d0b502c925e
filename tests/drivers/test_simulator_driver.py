"""The simulator as a device."""

import time

import pytest

from optaxon.core.errors import UserError
from optaxon.core.scene import Scene
from optaxon.core.settings import Settings
from optaxon.drivers.protocol import SettingRefused
from optaxon.drivers.registry import create_driver
from optaxon.drivers.simulated import driver
from optaxon.drivers.simulated.driver import SimulatedSpectrometer


class Clock:
    """Oversleeps a little, as a real one does."""

    now_s = 0.0

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        assert seconds >= 0
        self.now_s += seconds + 0.001


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(driver, "time", clock := Clock())
    return clock


def opened(uri, integration_ms=50):
    device = create_driver(uri)
    device.open()
    device.configure(Settings(integration_ms=integration_ms))
    return device


def test_the_listed_device_takes_as_long_as_its_exposure():
    (listing,) = SimulatedSpectrometer.discover()
    began_s = time.monotonic()
    device = opened(listing.uri)
    assert device.read().counts.max() > 30_000
    assert time.monotonic() - began_s >= 0.05
    device.close()


def test_options_reach_the_instrument():
    plain, fitted = (create_driver(uri).open() for uri in ("sim:", "sim:?seed=7&shutter=true&lamp=true&pixels=288"))
    assert (plain.has_shutter, plain.has_lamp, plain.raw_axis.size) == (False, False, 2048)
    assert (fitted.has_shutter, fitted.has_lamp, fitted.raw_axis.size) == (True, True, 288)
    assert plain.serial != fitted.serial


@pytest.mark.parametrize("speed", [1, 10])
def test_frames_keep_their_rate_and_a_pause_leaves_no_backlog(clock, speed):
    device, period_s = opened(f"sim:?speed={speed}"), 0.05 / speed
    for _ in range(20):
        device.read()
    assert clock.now_s == pytest.approx(20 * period_s + 0.001)
    clock.now_s = 100
    device.read()
    device.read()
    assert clock.now_s == pytest.approx(100 + 2 * period_s + 0.001)


def test_a_new_scene_passes_through_the_air_in_simulated_time(clock):
    device = opened("sim:?speed=10", integration_ms=60)
    device.set_scene(Scene(subject=2))
    assert [device.read().counts[800:900].mean() > 10_000 for _ in range(7)] == [False] * 5 + [True] * 2


@pytest.mark.parametrize("integration_ms", [0.5, 10_001])
def test_an_exposure_out_of_range_is_refused(integration_ms):
    with pytest.raises(SettingRefused, match="1 to 10000 ms"):
        opened("sim:", integration_ms)


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("sim:seed=1", "question mark"),
        ("sim:?seed=-1", "seed"),
        ("sim:?speed=0", "speed"),
        ("sim:?depth_mm=nan", "depth_mm"),
        ("sim:?colour=red", "no such setting"),
        ("sim:?pixels=288&hot_pixels=30", "18 at most"),
    ],
)
def test_a_wrong_uri_is_refused(uri, cause):
    with pytest.raises(UserError, match=cause):
        create_driver(uri)

"""What the daemon relies on, asked of every driver."""

import subprocess
import sys
from importlib.metadata import entry_points

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.instrument import Instrument
from optaxon.core.settings import Settings
from optaxon.drivers.protocol import SettingRefused, Unavailable
from optaxon.drivers.registry import ENTRY_POINT_GROUP, create_driver
from support.command import wait_for
from support.emulators.driving import BRIEF, driving, instrument_at
from support.emulators.lab import UNITS

SOFTWARE_SOURCES = {"sim": "sim:?seed=3&speed=20", "replay": "replay:{folder}/study.csv?rate_hz=0"}


def check_the_contract(uri, unit):
    with pytest.raises(UserError, match="colour"):
        create_driver(f"{uri}&colour=red")
    create_driver(uri).close()

    instrument = unit.instrument
    assert Instrument.model_validate_json(instrument.model_dump_json()).name == instrument.name
    unit.configure(BRIEF)
    first = unit.counts()
    kept, second = first.copy(), unit.counts()
    assert first.shape == instrument.raw_axis.shape
    assert first.dtype.kind == "f"
    assert np.isfinite(first).all()
    assert np.array_equal(first, kept), "a later read changed an earlier frame"
    assert not np.array_equal(first, second)
    if instrument.integration_range_ms:
        shortest_ms, _ = instrument.integration_range_ms
        with pytest.raises(SettingRefused, match=" ms"):
            unit.configure(Settings(integration_ms=shortest_ms / 2))
    assert unit.counts().shape == first.shape


def test_the_suite_covers_every_driver_that_ships(lab):
    shipped = {entry.name for entry in entry_points(group=ENTRY_POINT_GROUP) if entry.value.startswith("optaxon.")}
    assert {*SOFTWARE_SOURCES, *(lab.rig(name).uri.partition(":")[0] for name in UNITS)} == shipped


@pytest.mark.parametrize("source", SOFTWARE_SOURCES)
def test_a_software_source_keeps_the_contract(source, tmp_path):
    rows = "".join(f"s{row},a,{row},2,3\n" for row in range(20))
    (tmp_path / "study.csv").write_text(f"subject,label,700,800,900\n{rows}")
    uri = SOFTWARE_SOURCES[source].format(folder=tmp_path)
    with driving(uri, None) as unit:
        check_the_contract(uri, unit)
        unit.driver.close()  # and once more on leaving
    assert instrument_at(uri).name == unit.instrument.name


@pytest.mark.parametrize("name", UNITS)
def test_an_instrument_keeps_the_contract_and_gives_its_detectors_own_frames(name, lab):
    rig = lab.rig(name)
    with pytest.raises(Unavailable, match="absent") as absence:
        instrument_at(rig.uri)
    assert absence.value.cause == "absent"

    firmware, detector = rig.plug().firmware, rig.firmware.detector
    detector.late_frames = 2
    with driving(rig.uri if "text" in name else f"{rig.uri}&settle_s=0.1", None) as unit:
        check_the_contract(rig.uri, unit)
        instrument = unit.instrument
        assert instrument.raw_axis == pytest.approx(firmware.wavelengths_nm(), abs=1e-3)
        assert instrument.active == detector.lit_pixels
        assert not detector.lamp[list(instrument.masked_pixels)].any()
        assert not set(instrument.masked_pixels) & {*detector.held, *detector.repeated}
        assert instrument.full_scale == pytest.approx(detector.ceiling * firmware.scale)
        assert instrument.nonlinearity == (() if "text" in name else pytest.approx(detector.nonlinearity))
        assert instrument.has_lamp == (name != "text-streaming")

        for settings in (Settings(integration_ms=10, lamp_on=False), Settings(integration_ms=12.5)):
            unit.configure(settings)
            first, second = firmware.identify(unit.counts()), firmware.identify(unit.counts())
            assert first.number < second.number
            if instrument.has_lamp:
                assert (first.ms, first.lit) == (settings.integration_ms, settings.lamp_on)

        if instrument.integration_range_ms:
            firmware.refused_ms = {20}
            with pytest.raises(SettingRefused, match="refused"):
                unit.configure(Settings(integration_ms=20))

        detector.brightness = 10
        unit.configure(BRIEF)
        assert unit.counts().max() == pytest.approx(instrument.full_scale), "clipping must show in raw counts"

        with pytest.raises(Unavailable, match="busy") as refusal:
            instrument_at(rig.uri)
        assert refusal.value.cause == "busy"

        rig.unplug()
        with pytest.raises((OSError, Unavailable)):
            unit.counts()

    with driving(rig.plug().uri) as unit:
        assert unit.instrument.name == instrument.name
        assert detector.lamp_on
        unit.driver.close()  # and once more on leaving
    wait_for(lambda: detector.lamp_on != instrument.has_lamp, "closing to switch the lamp off", 5)
    assert firmware.calibration_writes == 0


def test_checking_a_uri_loads_no_usb_library_and_no_scipy():
    script = (
        "import sys; from optaxon.drivers.registry import create_driver; create_driver('sim:');"
        "create_driver('usb:?backend=cseabreeze'); create_driver('serial:/nowhere?protocol=obp');"
        "print({'usb', 'seabreeze', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"

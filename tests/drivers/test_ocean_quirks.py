"""What real Ocean units are known to do, and the advice that each kind of failure gets."""

import subprocess
import sys
import time

import pytest

from optaxon.core.settings import Settings
from optaxon.drivers.ocean_usb.driver import OceanUsbSpectrometer
from optaxon.drivers.protocol import InstrumentFault, Unavailable
from support.emulators import legacy_serial, legacy_usb, obp
from support.emulators.driving import driving, instrument_at

GET_NONLINEARITY = 0x00001200
SECOND_READER = """
import os, select, sys
port = os.open(sys.argv[1], os.O_RDONLY | os.O_NOCTTY)
while select.select([port], [], []):
    os.read(port, 4096)
"""
GIVEN_AXIS = "wavelength_coefficients=600,0.25"  # spares reading the slots


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ["flame_s", "usb4000", "HR2000PLUS", "HR4000", "QE65000", "MAYA2000PRO", "MAYA2000"])
def test_a_unit_streams_at_full_speed(model, lab):
    if model.islower():
        firmware = getattr(legacy_usb, model)(full_speed=True)
    else:
        firmware = legacy_usb.other_model(model, full_speed=True)
    lab.bus.plug(firmware)
    with driving("usb:", Settings(integration_ms=15)) as unit:
        assert firmware.identify(unit.counts()) is firmware.detector.exposures[-1]


def test_a_firmware_version_that_starts_with_zero_is_read(lab):
    lab.bus.plug(legacy_usb.flame_s(fpga_version=bytes.fromhex("004630")))
    assert instrument_at("usb:").model == "FLAMES"


@pytest.mark.parametrize(
    ("name", "make"), [("usb-flame-s", legacy_usb.flame_nir), ("serial-usb2000plus", legacy_serial.flame_nir)]
)
def test_a_flame_nir_is_known_by_its_serial_number(name, make, lab):
    rig = lab.rig(name, make()).plug()
    with driving(rig.uri) as unit:
        instrument = unit.instrument
        assert rig.firmware.identify(unit.counts())
    assert (instrument.model, instrument.masked_pixels) == ("FLAMENIR", ())
    assert instrument.axis == pytest.approx(rig.firmware.wavelengths_nm()[:128], abs=1e-3)


@pytest.mark.parametrize("model", ["ST", "SR2", "SR4", "SR6", "HR2", "HR4", "HR6"])
def test_the_newer_models_are_asked_for_their_nonlinearity(model, lab):
    firmware = lab.bus.plug(obp.other_model(model)).firmware
    assert instrument_at("usb:").nonlinearity == pytest.approx(firmware.detector.nonlinearity)


@pytest.mark.parametrize("reply", ["refusal", "silence", b"", b"seven b", b"\xff" * 36, bytes(36)], ids=repr)
def test_a_unit_that_gives_no_sound_nonlinearity_streams_uncorrected(reply, lab):
    firmware = lab.bus.plug(obp.other_model("HR6")).firmware
    if reply == "refusal":
        del firmware.handlers[GET_NONLINEARITY]
    elif reply == "silence":
        firmware.ignored.add(GET_NONLINEARITY)
    else:
        firmware.handlers[GET_NONLINEARITY] = lambda data: reply
    with driving("usb:") as unit:
        assert unit.instrument.nonlinearity == ()
        assert firmware.identify(unit.counts())


def test_a_ventana_without_a_cooler_streams(lab):
    firmware = lab.bus.plug(obp.uncooled_ventana()).firmware
    with driving("usb:", Settings(integration_ms=22)) as unit:
        readout = unit.driver.read()
    assert (unit.instrument.has_cooler, readout.detector_c) == (False, None)
    assert firmware.identify(readout.counts)


def test_an_exposure_that_the_status_is_slow_to_show_is_not_called_refused(lab):
    firmware = lab.bus.plug(legacy_usb.flame_s(status_lags=True)).firmware
    firmware.detector.late_s = 0.2
    with driving("usb:", Settings(integration_ms=20)) as unit:
        assert firmware.identify(unit.counts()).ms == 20


@pytest.mark.parametrize(("name", "wait_s"), [("usb-qe-pro", 0), ("serial-usb2000plus", 1.2)])
def test_frames_that_state_an_old_exposure_are_passed_over_however_many(name, wait_s, lab):
    rig = lab.rig(name).plug()
    with driving(f"{rig.uri}&{GIVEN_AXIS}") as unit:
        rig.firmware.detector.late_s = 0.3
        unit.configure(Settings(integration_ms=20))
        assert rig.firmware.identify(unit.counts()).ms == 20
        assert unit.instrument.exposure_wait_s == wait_s


def test_a_long_exposure_is_waited_for_until_the_short_one_must_have_applied(lab):
    firmware = lab.rig("usb-sts").plug().firmware
    with driving("usb:?stale_frames=0", None) as unit:
        unit.driver.configure(Settings(integration_ms=1100))
        unit.driver.configure(Settings(integration_ms=10))
        unit.counts()
        firmware.detector.exposure_ms = 1100  # as the first of two quick changes does when it comes into force
        assert firmware.identify(unit.counts()).ms == 1100


@pytest.mark.parametrize("model", ["USB650", "HDX"])
def test_a_model_that_seabreeze_is_known_to_fail_on_says_so(model, lab):
    family = obp if model == "HDX" else legacy_usb
    firmware = lab.bus.plug(family.other_model(model)).firmware
    assert "may never work" in OceanUsbSpectrometer.discover()[0].description
    with driving("usb:") as unit:
        firmware.inject("double_length")
        with pytest.raises(InstrumentFault, match=f"{model}.*may never work"):
            unit.counts()


@pytest.mark.parametrize("model", ["SPARK", "HDX"])
def test_averaging_left_on_is_switched_off_where_the_command_is_known(model, lab):
    firmware = lab.bus.plug(obp.other_model(model)).firmware
    firmware.modes[obp.AVERAGING] = 500
    with driving("usb:") as unit:
        assert firmware.identify(unit.counts()).ended_s < time.monotonic()


def test_averaging_that_cannot_be_switched_off_is_named(lab):
    lab.bus.plug(obp.other_model("SR4")).firmware.modes[obp.AVERAGING] = 120
    with pytest.raises(InstrumentFault, match=r"still answers.*averaging"), driving("usb:"):
        pass


def test_a_hung_unit_is_told_to_be_power_cycled(lab):
    firmware = lab.rig("usb-flame-s").plug().firmware
    with driving("usb:") as unit:
        firmware.hung = True
        with pytest.raises(InstrumentFault, match=r"answers no commands.*power cycle"):
            unit.counts()
    with pytest.raises(InstrumentFault, match=r"USB bus.*not answer.*power cycle"):
        instrument_at("usb:")


def test_a_serial_unit_tells_of_averaging_and_of_a_restart(lab):
    rig = lab.rig("serial-usb2000plus").plug()
    with driving(f"{rig.uri}&settle_s=0&stale_frames=0&{GIVEN_AXIS}") as unit:
        rig.firmware.detector.power_up()
        with pytest.raises(InstrumentFault, match=r"settings.*restarted"):
            unit.counts()
        rig.firmware.modes["A"] = 10
        with pytest.raises(InstrumentFault, match="summing 10 scans"):
            unit.counts()


def test_a_second_reader_of_the_port_is_named(lab):
    rig = lab.rig("serial-sts").plug()
    command = [sys.executable, "-c", SECOND_READER, rig.cable.path]
    with driving(f"{rig.uri}&{GIVEN_AXIS}") as unit, subprocess.Popen(command) as reader:
        try:
            with pytest.raises((InstrumentFault, Unavailable), match=rf"process {reader.pid}\).*second reader"):
                read_for_ever(unit)
        finally:
            reader.kill()


def read_for_ever(unit):
    while True:
        unit.counts()

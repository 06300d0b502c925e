"""The real pyseabreeze against emulated units."""

import gc
import time

import numpy as np
import pytest
from seabreeze.pyseabreeze.transport import USBTransport

from optaxon.core.errors import UserError
from optaxon.core.settings import Settings
from optaxon.drivers.protocol import SettingRefused, Unavailable
from support.command import ask
from support.emulators import legacy_usb, obp
from support.emulators.driving import BRIEF, driving, instrument_at
from support.in_process import invoke

OTHER_MODELS = {name: family.other_model for family in (legacy_usb, obp) for name in family.OTHER_MODELS}
# A real HR4000's, from python-seabreeze's issue 74. It collapses above 16383 counts.
HR4000_NONLINEARITY = [0.939935, 4.48307e-5, -1.58006e-8, 3.23411e-12, -3.96006e-16, 2.8124e-20, -1.05914e-24]
HR4000_NONLINEARITY += [1.61494e-29]


def test_every_model_that_pyseabreeze_supports_is_emulated():
    supported = {name.replace("-", "") for name in USBTransport.vendor_product_ids.values()}
    assert supported == {*OTHER_MODELS, "USB2000PLUS", "USB4000", "STS", "QEPRO"}


@pytest.mark.parametrize("model", OTHER_MODELS)
def test_each_other_model_streams(model, lab):
    firmware = lab.bus.plug(OTHER_MODELS[model](model)).firmware
    with driving("usb:?stale_frames=0", Settings(integration_ms=22, cooler_c=-5)) as unit:
        instrument, readout = unit.instrument, unit.driver.read()
    assert (instrument.model, instrument.serial) == (model, firmware.serial)
    assert instrument.active == firmware.detector.lit_pixels
    assert instrument.full_scale == firmware.detector.ceiling
    assert instrument.raw_axis == pytest.approx(firmware.wavelengths_nm(), abs=1e-3)
    assert firmware.identify(readout.counts).ms == 22
    assert readout.detector_c == (-5 if model in ("QE65000", "NIRQUEST256", "NIRQUEST512", "VENTANA") else None)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        *[("usb-flame-s", fault) for fault in ("short", "one_byte", "bad_ending", "double_length", "silence")],
        *[("usb-usb4000", fault) for fault in ("short", "double_length")],
        ("usb-sts", "short"),
        ("usb-sts", "double_length"),
    ],
)
def test_a_spoiled_frame_raises_and_reopening_mends_it(name, fault, lab):
    firmware = lab.rig(name).plug().firmware
    with driving("usb:") as unit:
        firmware.inject(fault)
        with pytest.raises(OSError, match="frame"):
            unit.counts()
    with driving("usb:") as unit:
        assert firmware.identify(unit.counts()) is firmware.detector.exposures[-1]


@pytest.mark.parametrize("name", ["usb-flame-s", "usb-usb4000"])
def test_a_repeated_frame_is_not_taken_for_the_next(name, lab):
    firmware = lab.rig(name).plug().firmware
    with driving("usb:") as unit:
        firmware.inject("repeated")
        assert firmware.identify(unit.counts())
        with pytest.raises(OSError, match="not asked for"):
            unit.counts()


@pytest.mark.parametrize("name", ["usb-flame-s", "usb-usb4000", "usb-sts"])
def test_frames_owed_to_an_earlier_process_are_passed_over(name, lab):
    firmware = lab.rig(name).plug().firmware
    firmware.send_spectrum()  # one that is waiting already
    firmware.detector.exposure_ms = 300
    firmware.send_spectrum()  # and one that will come after the unit is opened
    with driving("usb:?stale_frames=0") as unit:
        assert firmware.identify(unit.counts()) is firmware.detector.exposures[-1]


def test_a_long_exposure_may_finish_after_a_short_one_is_set(lab):
    firmware = lab.rig("usb-sts").plug().firmware
    with driving("usb:?stale_frames=1", None) as unit:
        unit.driver.configure(Settings(integration_ms=1100))  # seabreeze alone would now wait only 1010 ms
        firmware.detector.late_frames = 1
        unit.configure(BRIEF)
        assert firmware.identify(unit.counts()).ms == 10


@pytest.mark.parametrize("name", ["usb-qe-pro", "serial-qe-pro"])
def test_the_qe_pro_serves_no_old_frame(name, lab):
    rig = lab.rig(name).plug()
    firmware = rig.firmware
    firmware.detector.late_frames = 3  # more than are discarded: only the metadata can tell
    with driving(rig.uri) as unit:
        assert firmware.identify(unit.counts()).ms == 10
        time.sleep(0.1)  # a slow reader
        asked_s = time.monotonic()
        assert firmware.identify(unit.counts()).ended_s > asked_s
        firmware.inject("repeated", "double_length")
        first, second = firmware.identify(unit.counts()), firmware.identify(unit.counts())
        assert second.number > first.number


def test_the_cooler_is_set_on_each_connection(lab):
    firmware = lab.rig("usb-qe-pro").plug().firmware
    with driving("usb:", Settings(integration_ms=10, cooler_c=-15)) as unit:
        assert unit.driver.read().detector_c == -15
        with pytest.raises(SettingRefused, match="cooler set point"):
            unit.configure(Settings(cooler_c=-50))
    with driving("usb:", Settings(integration_ms=10, cooler_c=None)):
        assert not firmware.cooler_on


def test_the_shutter_is_driven_unless_it_is_said_not_to_be_wired(lab):
    firmware = lab.rig("usb-sts").plug().firmware
    with driving("usb:", Settings(integration_ms=10, shutter_open=False)) as unit:
        assert not firmware.identify(unit.counts()).lit
    instrument = instrument_at("usb:?lamp=false&shutter=false")
    assert not instrument.has_lamp
    assert not instrument.has_shutter


def test_an_exposure_is_refused_rather_than_truncated(lab):
    lab.bus.plug(legacy_usb.other_model("NIRQUEST512"))
    with pytest.raises(SettingRefused, match="multiple of 1 ms"), driving("usb:", Settings(integration_ms=7.5)):
        pass


@pytest.mark.parametrize("stored", [b"0.0", b"\xff" * 15, b"nan"])
def test_unusable_wavelengths_are_refused_until_the_uri_gives_them(stored, lab):
    lab.rig("usb-flame-s").plug().firmware.slots = dict.fromkeys(range(1, 15), stored)
    with pytest.raises(UserError, match="wavelength_coefficients="):
        instrument_at("usb:")
    instrument = instrument_at("usb:?wavelength_coefficients=600,2.5e-1")
    assert np.array_equal(instrument.raw_axis, 600 + np.arange(2048) / 4)
    assert instrument.nonlinearity == ()


def test_slots_that_are_full_or_have_a_decimal_comma_are_read(lab):
    lab.rig("usb-flame-s").plug().firmware.slots = {1: b"612,5", 2: b"0.2500000000000", 3: b"0", 4: b"0"}
    assert np.array_equal(instrument_at("usb:").raw_axis, 612.5 + np.arange(2048) / 4)


def test_nonlinearity_is_given_only_where_it_holds_up_to_full_scale(lab, capsys):
    lab.rig("usb-usb4000").plug().firmware.detector.nonlinearity = HR4000_NONLINEARITY
    assert instrument_at("usb:?full_scale=16383").nonlinearity == pytest.approx(HR4000_NONLINEARITY)
    assert instrument_at("usb:").nonlinearity == ()
    assert "nonlinearity is not usable" in "".join(capsys.readouterr())
    assert instrument_at("usb:?nonlinearity=1,-1e-6").nonlinearity == (1, -1e-6)
    with pytest.raises(UserError, match="nonlinearity in the device URI"):
        instrument_at("usb:?nonlinearity=0,0")


def test_choosing_one_unit_resets_no_other(lab):
    busy, idle, ours = (lab.bus.plug(legacy_usb.flame_s(serial)) for serial in ("BUSY", "IDLE", "OURS"))
    with driving("usb:BUSY") as neighbour:
        assert instrument_at("usb:OURS").serial == "OURS"
        gc.collect()
        assert (busy.resets, idle.resets, ours.resets) == (0, 0, 1)
        assert busy.firmware.identify(neighbour.counts()).lit
    with pytest.raises(Unavailable, match=r"LOST is absent.*FLAMES IDLE"):
        instrument_at("usb:LOST")
    assert idle.resets == 0


def test_a_bare_uri_keeps_to_the_unit_that_it_first_had(lab):
    first = lab.bus.plug(obp.Sts("FIRST"))
    assert instrument_at("usb:").serial == "FIRST"
    lab.bus.unplug(first)
    lab.bus.plug(obp.Sts("SECOND"))
    lab.bus.plug(first.firmware)
    assert instrument_at("usb:").serial == "FIRST"


@pytest.mark.parametrize("backend", ["pyseabreeze", "cseabreeze"])
def test_a_forbidden_unit_comes_with_the_udev_rule(backend, lab):
    lab.bus.plug(obp.Sts(), permitted=False)
    with pytest.raises(Unavailable, match=r'udev rule.*"2457"') as refusal:
        instrument_at(f"usb:S07890?backend={backend}")
    assert refusal.value.cause == "no_permission"


def test_devices_lists_each_unit_quietly(lab):
    flame_nir = legacy_usb.flame_s()
    flame_nir.product = 0x104B
    plugs = [lab.bus.plug(unit) for unit in (legacy_usb.usb4000(), obp.QePro(), obp.Sts("S\x1b[2J"), flame_nir)]
    plugs.append(lab.bus.plug(legacy_usb.flame_s(), permitted=False))
    with driving("usb:USB4F0567") as running:
        listings = [row for row in ask("devices", env=lab.bus.environment()) if row["uri"].startswith("usb:")]
        table = invoke("devices").stdout
        assert plugs[0].firmware.identify(running.counts()).lit
        assert [plug.resets for plug in plugs] == [0] * 5
    busy, qe_pro, _, unsupported, forbidden = listings
    assert qe_pro == {"uri": "usb:QEP00321", "description": "Ocean QEPRO, 1044 pixels", "problem": None}
    assert "busy" in busy["problem"]
    assert "backend=cseabreeze" in unsupported["problem"]
    assert "udev" in forbidden["problem"]
    assert all(text in table for text in ("usb:QEP00321", "sim:", "udev"))
    assert "\x1b" not in table
    assert lab.bus.network_attempts() == []

"""A dark, a reference and a measurement through the real driver and daemon, on the pixels of real units."""

from functools import partial

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.core.measurement import Entry, Goal
from optaxon.daemon.commands import Measure, Set, TakeDark, TakeReference
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.table import read_records
from support.command import SHARED_DATA, needs_shared_data
from support.emulators import legacy_usb, obp
from support.emulators.played import play
from support.station import Station

EXPOSURE_MS = 10
CONFIG = f"""
[instrument]
integration_ms = {EXPOSURE_MS}
[recording]
least_free_mb = 0
[quality]
exposure_ladder_ms = {{ladder_ms}}
reference_s = 0.4
lamp_warmup_s = 0
[calibration]
automatic_darks = false
"""
REAL_UNITS = {
    "qe_pro": obp.QePro,
    "nirquest256": partial(legacy_usb.other_model, "NIRQUEST256"),
    "flame_nir": legacy_usb.flame_nir,
    "flame_s": legacy_usb.flame_s,
}
EMULATED_UNITS = {
    "qe_pro": obp.QePro,
    "flame_nir": legacy_usb.flame_nir,
    "flame_s": legacy_usb.flame_s,
    "maya2000_pro": partial(legacy_usb.other_model, "MAYA2000PRO"),
    "ingaas_to_2500_nm": legacy_usb.nirquest256_to_2500_nm,  # with the NIRQuest256's patterns and dim start
}


def measure(lab, firmware, show_reference, show_sample, ladder_ms=(EXPOSURE_MS,)):
    """The stored reflectance of the active pixels. Nothing in it, or in any of its frames, may be called room light."""
    lab.bus.plug(firmware)
    config = CONFIG.format(ladder_ms=list(ladder_ms))
    with Station("usb:?settle_s=0", config=config, env=lab.bus.environment()) as station:
        station.client.run(TakeDark())
        show_reference()
        station.client.run(TakeReference())
        show_sample()
        station.client.run(Measure(entry=Entry(subject="sample"), goal=Goal(frames=32)))
        with Recording(station.path / "measurements.sqlite") as recording:
            (row,) = read_records(recording)
            outcome = row.stored.outcome
            assert (outcome.ending, outcome.quantity) == ("completed", "reflectance")
            assert "room_light" not in {*outcome.flags, *outcome.rejected, *outcome.verdict.withheld}
            assert recording.axis(row.stored) == pytest.approx(
                firmware.wavelengths_nm()[firmware.detector.lit_pixels], abs=0.01
            )
            return recording.spectra(row.stored)[1]


def assert_right_where_bright(measured, expected, reference):
    bright = reference >= reference.max() / 5
    assert bright.sum() > 100
    np.testing.assert_allclose(measured[bright], expected[bright], rtol=0.02)


@needs_shared_data
@pytest.mark.parametrize("unit", REAL_UNITS)
def test_a_real_units_frames_give_their_own_ratio(unit, lab):
    table = np.loadtxt(SHARED_DATA / "units" / f"{unit}.csv", delimiter=",", skiprows=1)
    firmware = REAL_UNITS[unit]()
    detector = play(firmware, table[:, 0], EXPOSURE_MS, table[:, 1], reference=table[:, 2], sample=table[:, 3])
    measured = measure(lab, firmware, partial(detector.show, "reference"), partial(detector.show, "sample"))
    _, dark, reference, sample = table[detector.lit_pixels].T
    assert_right_where_bright(measured, (sample - dark) / (reference - dark), reference - dark)


@pytest.mark.parametrize("unit", EMULATED_UNITS)
def test_an_emulated_unit_gives_the_samples_transmission(unit, lab):
    firmware = EMULATED_UNITS[unit]()
    detector = firmware.detector
    detector.brightness = 2.5  # half of the range
    lit = detector.lit_pixels
    transmission = 0.6 - 0.2 * np.exp(-(((np.arange(detector.pixels) - 0.6 * lit.stop) / (0.08 * lit.stop)) ** 2))
    ladder_ms = (EXPOSURE_MS, 100) if unit == "ingaas_to_2500_nm" else (EXPOSURE_MS,)  # dark current fills 100 ms
    measured = measure(lab, firmware, lambda: None, partial(setattr, detector, "transmission", transmission), ladder_ms)
    assert_right_where_bright(measured, transmission[lit], detector.lamp[lit])


def test_masked_pixels_that_gain_light_stop_being_used(lab):
    firmware = obp.QePro()
    detector = firmware.detector
    detector.brightness = 2.5
    detector.lamp[[2, 3, 1040, 1041]] = 0.5  # the driver's table calls these masked
    coloured = np.linspace(0.3, 0.7, detector.lamp.size)  # a grey sample would be taken for the tile
    measured = measure(lab, firmware, lambda: None, partial(setattr, detector, "transmission", coloured))
    assert_right_where_bright(measured, coloured[detector.lit_pixels], detector.lamp[detector.lit_pixels])


def test_an_exposure_that_dark_current_fills_is_left_and_cannot_be_set_again(lab):
    lab.bus.plug(legacy_usb.nirquest256_to_2500_nm())
    config = CONFIG.format(ladder_ms=[EXPOSURE_MS, 100])
    with Station("usb:?settle_s=0", "--integration-ms", 100, config=config, env=lab.bus.environment()) as station:
        assert station.client.run(TakeDark(ladder=False)).result["exposures_ms"] == [EXPOSURE_MS]
        assert station.status().settings.integration_ms == EXPOSURE_MS
        with pytest.raises(UserError, match="Dark current"):
            station.client.run(Set(integration_ms=100))

"""cseabreeze, the vendor's compiled library, reads our OBP emulator: a check of the emulator, and of that backend.

It cannot be given an emulated USB bus, so it is told of a unit on RS-232. It holds the GIL while it waits, and
so runs in a process of its own.
"""

import json
import subprocess
import sys

import numpy as np
import pytest

from optaxon.core.instrument import Instrument
from support.emulators.driving import driving

CLIENT = """
import json, sys
from seabreeze.cseabreeze import SeaBreezeAPI
from optaxon.core.settings import Settings
from optaxon.drivers.registry import create_driver

model, path, serial = sys.argv[1:]
SeaBreezeAPI().add_rs232_device_location(model.encode(), path.encode(), 9600)
driver = create_driver(f"usb:{serial}?backend=cseabreeze")
instrument = driver.open()
driver.configure(Settings(integration_ms=10, cooler_c=-12))
readouts = [driver.read() for _ in range(instrument.stale_frames + 2)][-2:]
driver.close()
print(json.dumps([instrument.model_dump(mode="json"), [[list(each.counts), each.detector_c] for each in readouts]]))
"""


@pytest.mark.parametrize(("name", "model"), [("serial-sts", "STS"), ("serial-qe-pro", "QE-PRO")])
def test_the_vendors_library_reads_what_our_driver_reads(name, model, lab):
    rig = lab.rig(name).plug()
    firmware = rig.firmware
    command = [sys.executable, "-c", CLIENT, model, str(rig.cable.path), firmware.serial]
    described, readouts = json.loads(subprocess.check_output(command, timeout=60))
    theirs = Instrument.model_validate(described)
    assert not firmware.detector.lamp_on
    for counts, detector_c in readouts:
        exposure = firmware.identify(np.array(counts))
        assert (exposure.ms, exposure.lit) == (10, True)
        assert detector_c == (-12 if theirs.has_cooler else None)

    with driving(rig.uri) as unit:
        ours = unit.instrument
        assert firmware.identify(unit.counts()).ms == 10
    assert theirs.raw_axis == pytest.approx(ours.raw_axis, abs=1e-6)
    assert theirs.integration_range_ms == pytest.approx(ours.integration_range_ms)
    differs = {"raw_axis", "integration_range_ms", "transfer_s", "settle_s"}  # the library hides a frame's exposure
    assert theirs.model_dump(exclude=differs) == ours.model_dump(exclude=differs)

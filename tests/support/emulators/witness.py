"""A daemon on an emulated instrument, with every frame that it lets through held against what the detector exposed."""

import threading
import time
from contextlib import contextmanager

from optaxon.daemon.client import Client
from optaxon.formats.playback import Playback
from support.command import wait_for
from support.station import Station

CONFIG = """
[instrument]
integration_ms = 12
[recording]
continuous = true
least_free_mb = 0
[quality]
exposure_ladder_ms = [3, 12]
reference_s = 0.3
lamp_warmup_s = 0
[calibration]
automatic_darks = {automatic_darks}
"""


class Witness:
    """Spectra are published only 20 times a second, so the recording is checked too: it has every frame."""

    def __init__(self, station, firmware):
        self.station, self.firmware = station, firmware
        self.latest = None  # the exposure behind the last spectrum published
        self.recorded = set()  # the numbers of exposures, known once the daemon has stopped
        self.setups = []  # of the recording, and the daemon's log: likewise
        self.log = ""
        self.wrong = []
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def _listen(self):
        with Client(self.station.path) as client, client.subscribe("spectrum") as subscription:
            while not self._stopped.is_set():
                if received := subscription.receive(0.05):
                    counts, active = received.arrays["counts"], self.firmware.detector.lit_pixels
                    exposure = self.firmware.identify(counts, active)
                    self._judge(exposure, self.latest, received.message.integration_ms, "published")
                    self.latest = exposure or self.latest

    def _judge(self, exposure, previous, stated_ms, where):
        if exposure is None:
            self.wrong.append(f"{where}: a frame that the detector never made")
        elif previous and exposure.number <= previous.number:
            self.wrong.append(f"{where}: exposure {exposure.number} after {previous.number}")
        elif self.firmware.takes_exposure and exposure.ms != stated_ms:
            self.wrong.append(f"{where}: {exposure.ms} ms given as {stated_ms} ms")

    def flowing(self, seconds=30):
        """Wait until the faults are spent, and a right frame exposed after that has been published."""
        wait_for(lambda: not self.firmware.faults, "the faults to be met", seconds)
        since_s = time.monotonic()
        wait_for(lambda: self.latest and self.latest.ended_s - self.latest.ms / 1000 > since_s, "frames", seconds)
        assert self.wrong == []
        return self.latest

    def stop(self):
        self._stopped.set()
        self._thread.join()

    def check_recording(self):
        previous, self.log = None, self.station.log.read_text()
        for path in sorted((self.station.path / "continuous").glob("*.sqlite")):
            for passage in Playback(path).passages():
                self.setups.append(passage.setup)
                for frame in passage.frames:
                    exposure = self.firmware.identify(frame.counts)
                    self._judge(exposure, previous, passage.setup.settings.integration_ms, "recorded")
                    previous = exposure or previous
                    self.recorded.add(exposure and exposure.number)
        assert previous, "nothing was recorded"
        assert self.wrong == []


@contextmanager
def witnessed(lab, rig, wait="streaming", automatic_darks=False, options=""):
    """Gives the station and its witness. Leaving stops the daemon, and checks all that it published and recorded."""
    config = CONFIG.format(automatic_darks=str(automatic_darks).lower())
    with Station(rig.uri + options, config=config, env=lab.bus.environment(), wait=wait) as station:
        witness = Witness(station, rig.firmware)
        try:
            yield station, witness
        finally:
            witness.stop()
        station.stop()
        witness.check_recording()
    assert lab.bus.network_attempts() == []
    assert rig.firmware.calibration_writes == 0

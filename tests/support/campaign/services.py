"""The daemon and the display as services: restarted when they die, and living by a date of their own."""

import os
import signal
import struct
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from support.command import OPTAXON

_RESTART_S = 0.1


class Environment:
    """Makes the plug-in driver and the false date known to the services, and to no other process."""

    def __init__(self, scratch):
        metadata = scratch / "campaign_driver-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: campaign-driver\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(
            "[optaxon.drivers]\ncampaign = campaign_driver:CampaignSpectrometer\n"
        )
        self._offset = scratch / "date-offset"
        self._offset.write_bytes(bytes(8))
        self.variables = os.environ | {
            "PYTHONPATH": f"{Path(__file__).with_name('site')}:{scratch}",
            "CAMPAIGN_DATE_OFFSET": str(self._offset),
            "XDG_CACHE_HOME": str(scratch / "cache"),
        }

    def shift_date(self, offset_s):
        with self._offset.open("r+b") as file:
            file.write(struct.pack("q", offset_s))


class Service:
    """Stands in for systemd's Restart=always. `own_exits` has the status of each exit that no fault asked for."""

    def __init__(self, arguments, environment, log):
        self._command, self._variables = [OPTAXON, *map(str, arguments)], environment.variables
        self.log, self.own_exits = log, []
        self._ended, self._started = None, threading.Condition()
        self._stopping = threading.Event()
        self._start()
        self._restarter = threading.Thread(target=self._keep_alive, daemon=True)
        self._restarter.start()

    def _start(self):
        with self.log.open("a") as log, self._started:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, env=self._variables)
            self._started.notify_all()

    def _keep_alive(self):
        while True:
            status = self.process.wait()
            if self._stopping.wait(_RESTART_S):
                return
            if self.process is not self._ended:
                self.own_exits.append(status)
            self._start()

    def restart(self, how=signal.SIGKILL, meanwhile=lambda: None):
        with self._started:
            self._ended = ended = self.process
            ended.send_signal(how)
            ended.wait(60)
            meanwhile()
            self._started.wait_for(lambda: self.process is not ended)

    def stop(self):
        self._stopping.set()
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        self.process.kill()
        self._restarter.join()
        self.process.kill()
        self.process.wait()

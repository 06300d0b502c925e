"""The driver in docs/how-to/write-a-driver.md, exactly as printed there, found through its entry point."""

import re
import struct
import tomllib
from pathlib import Path

from support.emulators.detector import Detector
from support.emulators.firmware import Firmware
from support.emulators.witness import witnessed

PAGE = Path(__file__).parents[2] / "docs" / "how-to" / "write-a-driver.md"


class Tcd1304Board(Firmware):
    baud = 115200

    def obey(self, data):
        if len(data) < 12:
            return 0
        start, shift_ticks, clear_ticks = struct.unpack(">2sII2x", data[:12])
        if start == b"ER" and clear_ticks >= 14776 and clear_ticks % shift_ticks == 0:
            self.set_exposure(shift_ticks / 2000)
            self.send_frame(self.expose(), lambda counts: (4095 - counts).astype("<u2").tobytes())
        return 12


def install_example(folder):
    """Lay out what pip would."""
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL))
    project = tomllib.loads(blocks["toml"])["project"]
    metadata = folder / f"optaxon_tcd1304-{project['version']}.dist-info"
    metadata.mkdir(parents=True)
    (folder / "optaxon_tcd1304.py").write_text(blocks["python"])
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    ((group, entries),) = project["entry-points"].items()
    (metadata / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in entries.items()))


def test_the_documented_driver_streams_under_the_daemon(lab, tmp_path, monkeypatch):
    install_example(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    rig = lab.rig("text-streaming", Tcd1304Board(Detector(3694, (32, 3680), 4095), "")).plug()
    rig.uri = f"tcd1304:{rig.cable.path}"
    with witnessed(lab, rig) as (station, witness):
        assert witness.flowing().ms == 12
        assert station.status().instrument.name == "TCD1304 1"

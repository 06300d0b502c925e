"""One station with all that surrounds it, and what the campaign knows to be true of it."""

import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from optaxon.daemon.folder import Folder, bedside_token_file
from optaxon.models.model_file import load_model
from support.processes import free_ports

from .audience import Audience
from .disk import Disk
from .probe import TissueProbe
from .services import Environment, Service

MOST_STAMP_DELAY_S = 1.0  # from an exposure's end to the time that the station gives it
PAGE_BLANKS_S = 3.0  # after frames stop: a frame is overdue, and then the last status expires
PAGE_FOLLOWS_S = 1.5  # a status lives this long
WITHDRAWS_S = 3.0  # after a step is voided: the station looks at its records, and then the last status expires
SUBJECT_PREFIX = "SECRET-"
# The probe, the exposure and the model are left to the operator, so that a restart that forgot them would show.
CONFIG = """
[quality]
average_frames = 16
exposure_ladder_ms = [12, 25]
reference_s = 0.5
baseline_s = 0.2
[recording]
continuous = {continuous}
continuous_max_mb = 16
least_free_mb = 8
"""


@dataclass
class ToldRun:
    """What the station has said is safe on disk."""

    subject: str
    began_s: float
    frames: int = 0
    marks: list = field(default_factory=list)
    is_lost: bool = False  # and that has been dealt with


@dataclass
class Truth:
    classes: dict = field(default_factory=dict)  # of each subject's tissue
    subjects: list = field(default_factory=list)  # when the station was known to have each one, and its code
    acknowledged: dict = field(default_factory=dict)  # what `measure` returned, by id
    blind_spells: list = field(default_factory=list)  # from when it was acknowledged until unblinding was asked
    outages: list = field(default_factory=list)  # spells in which no frame can have reached the daemon's clients
    runs: dict = field(default_factory=dict)  # a `ToldRun` for each id
    steps: dict = field(default_factory=dict)  # the subject of each acknowledged step of a visit, by id
    voided_steps: dict = field(default_factory=dict)  # when each one's voiding was acknowledged, by id
    blind: bool = False

    def was_blind(self, from_s, to_s):
        return any(began_s < from_s and to_s < ended_s for began_s, ended_s in self.blind_spells)

    def was_without_frames(self, seen):
        """For so long, at this look, that the page should have been blank."""
        return any(
            began_s + PAGE_BLANKS_S < seen.asked_s and seen.answered_s < ended_s for began_s, ended_s in self.outages
        )


@dataclass
class Clinic:
    scratch: Path
    folder: Folder
    model_path: Path
    model: object
    probe: TissueProbe
    environment: Environment
    daemon: Service
    display: Service
    audience: Audience
    disk: Disk | None
    continuous: bool
    truth: Truth = field(default_factory=Truth)
    tally: Counter = field(default_factory=Counter)


@contextmanager
def open_clinic(seed, model_path, own_disk, continuous):
    with ExitStack() as at_close:
        scratch = Path(at_close.enter_context(tempfile.TemporaryDirectory(prefix="optaxon-")))
        folder, disk, port = Folder(scratch / "disk" / "station"), None, free_ports(1)[0]
        folder.path.parent.mkdir()
        if own_disk:
            disk = Disk(folder.path.parent)
            at_close.callback(disk.unmount)
        probe, environment, config = TissueProbe(seed, scratch / "dev"), Environment(scratch), scratch / "optaxon.toml"
        at_close.callback(probe.cable.unplug)
        config.write_text(CONFIG.format(continuous=str(continuous).lower()))
        services, token_file = {}, scratch / "token"
        for name, arguments in {
            "daemon": ["run", "--config", config, "--device", probe.uri],
            "display": ["display", "--port", port, "--running-result", "--token-file", token_file],
        }.items():
            services[name] = Service([*arguments, "--station", folder.path], environment, scratch / f"{name}.log")
            at_close.callback(services[name].stop)
        audience = Audience(folder.path, port, bedside_token_file(token_file))
        at_close.callback(audience.leave)
        model = load_model(model_path)
        yield Clinic(
            scratch, folder, model_path, model, probe, environment, *services.values(), audience, disk, continuous
        )

"""What a station keeps between runs: the operator's choices, the model and the calibrations."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import structlog

from ...core.clock import computer_boot_id
from ...core.errors import UserError
from ...core.instrument import Instrument
from ...core.settings import Probe
from ...formats.output import make_folder, whole_file
from ...formats.recording.reader import Recording
from ...formats.sealed import Sealed, read_sealed, set_aside, write_sealed
from ...models.frozen import FrozenModel
from ...models.model_file import load_model
from ..configuration import Configuration
from ..folder import Folder
from .calibrations import CalibrationStore, calibration_path, wider_layouts
from .choices import Choices, StoredChoices
from .disk_thread import DiskThread
from .inventory import KnownCheck
from .measurement_writer import store_blinding
from .recording_watch import RecordingWatch

Content = TypeVar("Content", bound=Sealed)
_RETRY_S = 1.0

log = structlog.get_logger()


class Unsaved(UserError):
    """A change is in force, but is not yet on disk."""


@dataclass(frozen=True)
class LoadedModel:
    model: FrozenModel
    file_bytes: bytes  # stored with each measurement that it judges

    @classmethod
    def read(cls, path: Path) -> "LoadedModel":
        return cls(load_model(path), path.read_bytes())


class SavedState:
    """No damaged or unwritable file stops the station. Each becomes one of its `problems`."""

    def __init__(
        self, configuration: Configuration, folder: Folder, disk: DiskThread, watch: RecordingWatch, flagged: set[str]
    ) -> None:
        self._recording_watch = watch
        self._folder, self._disk_thread, self._device = folder, disk, configuration.device or ""
        self._problems: dict[str, str] = {}
        self._saves: dict[str, tuple[Callable[[], None], Future[None]]] = {}  # the latest of each topic
        self._retry_s = 0.0
        self.model = LoadedModel.read(configuration.model) if configuration.model else None
        self._configured = Choices(
            settings=configuration.instrument,
            probe=configuration.probe,
            model_id=self.model and self.model.model.id,
            path_length_factor=configuration.quality.path_length_factor,
        )
        cure = "Check the model and exposure, and set the separation and fiber (`optaxon ctl set`)."
        stored = self._read("state", folder.state_file, StoredChoices, cure)
        self.choices = stored.recall(self._device, self._configured, flagged) if stored else self._configured
        if self.choices.model_id != self._configured.model_id:
            self.model = self._recall_model(self.choices.model_id)
        if "state" in self._problems:  # the configured optics may not be those in use, and only a person can tell
            flagged_probe = Probe(**self.choices.probe.model_dump(include=flagged))
            self.choices = self.choices.model_copy(update={"probe": flagged_probe})
        self.choose(blind=self._recall_blinding(stored))

    @property
    def frozen_model(self) -> FrozenModel | None:
        return self.model.model if self.model else None

    @property
    def problems(self) -> list[str]:
        return list(self._problems.copy().values())  # copied in one step, since the disk thread adds to it

    def failed_check(self, instrument: Instrument | None) -> KnownCheck | None:
        """The daily check for which verdicts are withheld. A replay is not this station's light."""
        if instrument and instrument.replayed:
            return None
        return self._recording_watch.inventory.failed_check(instrument.name if instrument else None, self.choices.probe)

    def choose(self, **changes: object) -> Future[None]:
        self.choices = self.choices.model_copy(update=changes)
        stored = StoredChoices(device=self._device, configured=self._configured, chosen=self.choices)
        return self._write("state", partial(write_sealed, self._folder.state_file, stored))

    def choose_model(self, model: LoadedModel | None) -> Future[None]:
        self.model = model
        self.clear_problem("model")
        return self.choose(model_id=model and model.model.id)

    def store_model(self, model: LoadedModel) -> Future[None]:
        """Keep a copy, to load after a restart. Unlike a choice, this is not tried again if it fails."""

        def write() -> None:
            make_folder(self._folder.models)
            with whole_file(self._folder.model_file(model.model.id), overwrite=True) as scratch:
                scratch.write_bytes(model.file_bytes)

        return self._disk_thread.submit(write)

    def record_blinding(self, blind: bool, operator: str | None, reason: str | None) -> Future[None]:
        return self._disk_thread.submit(partial(store_blinding, self._folder.recording, blind, operator, reason))

    def load_calibrations(self, instrument: Instrument) -> CalibrationStore:
        for layout in wider_layouts(instrument):
            if (path := calibration_path(self._folder.calibrations, layout)).exists():
                stored = self._read("calibration", path, CalibrationStore, "Take the dark and the reference again.")
                return (stored or CalibrationStore()).cropped(layout, instrument).reloaded()
        return CalibrationStore()

    def save_calibrations(self, instrument: Instrument, calibrations: CalibrationStore) -> Future[None]:
        path = calibration_path(self._folder.calibrations, instrument)

        def write() -> None:
            make_folder(path.parent)
            write_sealed(path, calibrations.model_copy(update={"computer_boot_id": computer_boot_id()}))

        self.clear_problem("calibration")
        return self._write("calibration", write)

    def retry_saving(self, now_s: float) -> None:
        if now_s >= self._retry_s:
            self._retry_s = now_s + _RETRY_S
            for topic, (write, saving) in list(self._saves.items()):
                if saving.done() and saving.exception():
                    self._write(topic, write)

    def report_problem(self, topic: str, problem: str) -> None:
        if self._problems.get(topic) != problem:
            log.error("problem", topic=topic, detail=problem)
        self._problems[topic] = problem

    def clear_problem(self, topic: str) -> None:
        self._problems.pop(topic, None)

    def _recall_model(self, model_id: str | None) -> LoadedModel | None:
        try:
            return LoadedModel.read(self._folder.model_file(model_id)) if model_id else None
        except UserError as error:
            self.report_problem("model", f"{error} Load it again with `optaxon ctl model`.")
            return None

    def _recall_blinding(self, stored: StoredChoices | None) -> bool:
        """Both the state file and the recording hold it. If either says blind, or both are lost, the study is blind."""
        recorded = self._recorded_blind()
        in_doubt = stored is None and (recorded is None or self._recording_watch.loss.blinding_events > 0)
        if in_doubt:
            problem = "The blinding setting was lost, so the study is now blind. See `optaxon ctl unblind`."
            self.report_problem("blinding", problem)
        blind = in_doubt or self.choices.blind
        if blind and not recorded:
            self.record_blinding(True, None, "Restored at a restart.")
        return blind or bool(recorded)

    def _recorded_blind(self) -> bool | None:
        """None where the recording cannot tell."""
        if not self._folder.recording.exists():
            return None if self._folder.damaged_recordings else False
        try:
            with Recording(self._folder.recording) as recording:
                return any(event.blind for event in recording.blinding()[-1:])
        except UserError:
            return None

    def _read(self, topic: str, path: Path, kind: type[Content], cure: str) -> Content | None:
        try:
            return read_sealed(path, kind) if path.exists() else None
        except UserError as error:
            self.report_problem(topic, f"{error} It was set aside. {cure}")
            self._disk_thread.submit(partial(set_aside, path))
            return None

    def _write(self, topic: str, write: Callable[[], None]) -> Future[None]:
        def attempt() -> None:
            try:
                write()
            except (UserError, OSError) as error:
                problem = f"As yet the {topic} would not survive a restart. {error}"
                self.report_problem(f"saving {topic}", problem)
                raise Unsaved(problem) from None
            self.clear_problem(f"saving {topic}")

        saving = self._disk_thread.submit(attempt)
        self._saves[topic] = (write, saving)
        return saving

"""The station's state, and the engine that follows from it."""

import secrets
import time

from ..core.calibration import Background, ShutteredLight
from ..core.clock import steady_s
from ..core.frame import OVERDUE_S
from ..core.instrument import Instrument
from ..core.measurement import Entry, Goal, Opening
from ..core.scene import Scene
from ..core.settings import Probe, Settings
from ..core.setup import Setup
from ..engine.batch import create_engine
from ..engine.judge import Judge
from ..engine.result import Engine, Step
from .configuration import Configuration
from .folder import Folder
from .instrument.link import Delivery, Notice
from .instrument.supervisor import Supervisor
from .messages import MeasurementReport
from .store.calibrations import CalibrationStore
from .store.disk_thread import DiskThread
from .store.measurement_writer import ContinuousRecorder
from .store.saved_state import LoadedModel, SavedState


class Station:
    def __init__(self, configuration: Configuration, folder: Folder, flagged: set[str]) -> None:
        self.configuration, self.folder, self.rules = configuration, folder, configuration.quality
        self.storage = DiskThread(int(configuration.recording.queue_mb * 1e6))
        self.keeper = SavedState(configuration, folder, self.storage, flagged)
        self.supervisor = Supervisor(configuration.device or "", configuration.log_level)
        recording = configuration.recording
        self.continuous = (
            ContinuousRecorder(self.storage, folder.continuous, recording) if recording.continuous else None
        )
        self.shelf = CalibrationStore()
        self.background: Background | None = None
        self.background_subject: str | None = None
        self.shuttered: ShutteredLight | None = None  # the latest look for room light
        self.scene: Scene | None = None
        self.applied = self.settings  # what the instrument was last told; a capture may differ from the choice
        self.lamp_on_s: float | None = None
        self.subject: str | None = None
        self.measuring: str | None = None  # the subject, while the frames are a measurement's
        self.measurement: MeasurementReport | None = None
        self.measurements_ended = self.frames = self.dropped = 0
        self.engine: Engine | None = None
        self.step: Step | None = None  # the latest
        self.delivery: Delivery  # that step's
        self._judge: Judge | None = None
        self._passage: Notice | None = None
        self._fresh_from = 0  # the generation from which frames count
        self._outdated = True

    @property
    def settings(self) -> Settings:
        return self.keeper.choices.settings

    @property
    def probe(self) -> Probe:
        return self.keeper.choices.probe

    @property
    def blind(self) -> bool:
        return self.keeper.choices.blind or bool(self._passage and self._passage.blind)

    @property
    def replaying(self) -> bool:
        return self.supervisor.instrument is not None and self.supervisor.instrument.replayed

    @property
    def fresh(self) -> bool:
        """Whether the latest step was of a frame begun after the last change."""
        return not self._outdated

    def on_opened(self, instrument: Instrument) -> None:
        if not self.supervisor.reconnects:
            self.shelf = self.keeper.load_shelf(instrument)
        if self.scene is None and (self.configuration.device or "").startswith("sim:"):
            self.scene = _scene_for(self.probe)
            self.keeper.choose(probe=Probe(separation_mm=self.scene.separation_mm, fiber_um=self.scene.fiber_um))
        self.applied = self.settings.model_copy(update={"lamp_on": False})  # nobody knows how long it was off
        self.supervisor.order(scene=self.scene, skip_frames=self.frames if instrument.replayed else 0)
        self.apply(self.settings)

    def on_passage(self, notice: Notice) -> None:
        self._passage = notice
        self._drop_engine()

    def on_lost(self) -> None:
        self.background = self.shuttered = self.measurement = None
        self._drop_engine()

    def apply(self, settings: Settings) -> None:
        """Tell the instrument. No frame begun before now counts any more, and every average is cleared."""
        instrument = self.supervisor.instrument
        if instrument and instrument.has_lamp and settings.lamp_on and not self.applied.lamp_on:
            self.lamp_on_s = steady_s()
        self.applied, self._outdated = settings, True
        self._fresh_from = self.supervisor.order(settings)
        if not self.replaying:
            self._drop_engine()

    def shelve(self, shelf: CalibrationStore) -> None:
        self._drop_engine()
        self.shelf, self.shuttered = shelf, None

    def use_model(self, model: LoadedModel | None, judge: Judge | None) -> None:
        """Between two frames, keeping the running average."""
        self.keeper.model, self._judge = model, judge
        self.keeper.problems.pop("model", None)
        if self.engine:
            self.engine.set_judge(self._judge_for(self.engine.setup.instrument))

    def take(self, delivery: Delivery) -> Step | None:
        """None for a frame that may predate a change. A replay discards nothing."""
        self.dropped += delivery.dropped
        if self._outdated and delivery.generation >= self._fresh_from:
            self._drop_engine()
            self._outdated = False
        elif self._outdated and self._passage is None:
            return None
        elif self.step and delivery.acquired_s - self.delivery.acquired_s > OVERDUE_S and self._broken_off(delivery):
            self._drop_engine()
        elif self.background and not self._background_valid(self.background):
            self.background = None
            self._drop_engine()
        if self.engine is None:
            setup = self.setup()
            self.engine = create_engine(setup, self._judge_for(setup.instrument))
        self.delivery, self.step = delivery, self.engine.step(delivery.frame)
        self.frames += 1
        if self.continuous:
            self.continuous.add(delivery.frame, not self.step.faults, self._describe_stretch)
        return self.step

    def setup(self, settings: Settings | None = None) -> Setup:
        """For `settings`, or for those applied. A replay brings its own, and never sees the station's captures."""
        instrument, settings = self.supervisor.instrument, settings or self.applied
        assert instrument is not None
        if self._passage and self._passage.setup:
            stored = self._passage.setup
            if not stored.instrument.finished:
                return stored
            probe = self.probe.model_copy(update=stored.probe.model_dump(exclude_none=True))
            paced = stored.instrument.model_copy(update={"transfer_s": instrument.transfer_s})
            return stored.model_copy(update={"instrument": paced, "probe": probe, "rules": self.rules})
        calibration = self.shelf.calibration_for(settings, self.probe)
        return Setup(
            instrument=self.shelf.trusted(instrument),
            settings=settings,
            probe=self.probe,
            calibration=calibration.model_copy(update={"background": self.background, "shuttered": self.shuttered}),
            rules=self.rules,
            lamp_on_s=self.lamp_on_s,
        )

    def opening(self, entry: Entry | None, goal: Goal, measurement_id: str) -> Opening:
        assert self.engine is not None
        setup, model, calibration = self.engine.setup, self.engine.judge.model, self.engine.setup.calibration
        return Opening(
            id=measurement_id,
            entry=entry,
            goal=goal,
            started_unix_s=time.time(),
            instrument=setup.instrument.name,
            origin=setup.instrument.origin,
            replayed=self._passage is not None,
            probe=setup.probe,
            integration_ms=None if setup.instrument.finished else setup.settings.integration_ms,
            dark_id=calibration.dark and calibration.dark.id,
            reference_id=calibration.reference and calibration.reference.id,
            background_id=calibration.background and calibration.background.id,
            reference_geometry=setup.geometry,
            model_id=model and model.id,
            blind=self.blind,
        )

    def close(self) -> None:
        self._drop_engine()
        self.storage.close()

    def _describe_stretch(self) -> tuple[Opening, Setup]:
        assert self.engine is not None
        return self.opening(None, Goal(), new_id()), self.engine.setup

    def _broken_off(self, delivery: Delivery) -> bool:
        """Nobody saw where the probe went during a gap. A measurement bears one that would not lose the instrument."""
        supervisor = self.supervisor
        most_gap_s = supervisor.most_silence_s if self.measuring else supervisor.period_s + OVERDUE_S
        return self._passage is None and delivery.acquired_s - self.delivery.acquired_s > most_gap_s

    def _background_valid(self, background: Background) -> bool:
        age_s = steady_s() - background.taken_s
        return self.measuring is not None or age_s < self.configuration.calibration.background_max_age_s

    def _judge_for(self, instrument: Instrument) -> Judge:
        if self._judge is None or self._judge.axis.tobytes() != instrument.axis.tobytes():
            self._judge = Judge(self.keeper.frozen_model, instrument.axis)
        return self._judge

    def _drop_engine(self) -> None:
        self.engine = self.step = None
        if self.continuous:
            self.continuous.cut()


def new_id() -> str:
    return secrets.token_hex(6)


def _scene_for(probe: Probe) -> Scene:
    try:
        return Scene.model_validate(probe.model_dump(exclude_none=True))
    except ValueError:  # a probe that the simulator cannot render
        return Scene()

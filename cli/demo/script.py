"""The demo's script. It is a client like any other, of a real daemon on the simulator."""

import math
import time
from concurrent.futures import Executor, Future
from itertools import cycle
from pathlib import Path
from typing import Any

from ...core.errors import UserError
from ...core.measurement import Entry, Goal
from ...core.reasons import ADVICE, Reason
from ...core.scene import Scene
from ...core.text import percent
from ...daemon.client import Client, Unreachable
from ...daemon.commands import AutoExpose, LoadModel, Measure, MoveScene, Set, TakeDark, TakeReference
from ...daemon.messages import MeasurementReport
from ...models.frozen import FrozenModel
from ...models.model_file import save_model
from .processes import say

_SUBJECTS_PER_CLASS = 30
_STAGES: list[tuple[str, dict[str, Any]]] = [
    ("a control subject", {"target": "tissue", "subject": 1, "tissue_class": "control"}),
    ("a subject with the disease", {"target": "tissue", "subject": 2, "tissue_class": "disease"}),
    ("the probe lifted off", {"target": "air"}),
    ("the control subject again", {"target": "tissue", "subject": 1, "tissue_class": "control"}),
]
_STAGE_S, _LEAST_MEASURE_S, _LOOK_S = 8.0, 0.8, 0.1


def train_demo_model(trainer: Executor) -> Future[FrozenModel]:
    def train() -> FrozenModel:
        from ...drivers.simulated.cohort import simulate_cohort
        from ...models.training.train import TrainOptions, train_model

        options = TrainOptions(method="taxonomic", benchmarks=False, jobs=1)
        return train_model(simulate_cohort(_SUBJECTS_PER_CLASS, seed=0), options).model

    say(f"Training on {2 * _SUBJECTS_PER_CLASS} made-up subjects, half of them with a made-up disease...")
    return trainer.submit(train)


def _no_verdict(reasons: tuple[Reason, ...]) -> str:
    return " ".join(["No verdict.", *(ADVICE[reason] for reason in reasons[:1])])


class DemoScript:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._scene: Scene | None = None
        self._subject: str | None = None
        self._measurements = 0

    def calibrate(self) -> None:
        say("Calibrating: a dark behind the shutter, then a reference on the white tile...")
        on_tile, on_tissue = MoveScene(target="tile"), MoveScene(target="tissue")
        try:
            for action in (TakeDark(ladder=False), on_tile, TakeReference(), on_tissue, AutoExpose()):
                job = self._client.run(action)
                if not isinstance(action, MoveScene):
                    say(job.message)
        except Unreachable:
            raise
        except UserError as error:  # someone is already at the operator page
            say(f"{error} The operator page leads through the rest.")
        else:
            self._scene = self._client.status().scene

    def load(self, model: FrozenModel, path: Path) -> None:
        save_model(model, path)
        while self._client.status().job:  # someone's command from the operator page
            time.sleep(_LOOK_S)
        self._client.run(LoadModel(), path.read_bytes())
        assert model.validation is not None
        regions = " and ".join(f"{region.start:.0f}-{region.end:.0f}" for region in model.regions)
        say(f"The model reads {regions} nm. Balanced accuracy by subject: {model.validation.balanced_accuracy:.0%}.")

    def run(self, seconds: float | None) -> None:
        end_s = time.monotonic() + (math.inf if seconds is None else seconds)
        try:
            finished = self._walk(end_s, _STAGE_S if seconds is None else min(_STAGE_S, seconds / len(_STAGES)))
        except Unreachable:
            raise
        except UserError:  # cancelled, or the station is busy with someone else's command
            finished = False
        if not finished:
            say("You have the probe now, so the walk has stopped. Ctrl-C ends the demo.")
            while time.monotonic() < end_s:
                self._client.ping()
                time.sleep(_LOOK_S)

    def _walk(self, end_s: float, stage_s: float) -> bool:
        """Repeat the tour until the time is up, and at least once. False if someone takes over first."""
        for number, (title, scene) in enumerate(cycle(_STAGES)):
            if (number >= len(_STAGES) or not stage_s) and time.monotonic() >= end_s:
                break
            if self._taken_over():
                return False
            stage_end_s = min(time.monotonic() + stage_s, end_s)
            say(f"Now {title}. {self._stage(scene, stage_s)}")
            if number == len(_STAGES) - 1 and end_s == math.inf:
                say("It goes round again until you take over on the operator page. Ctrl-C ends the demo.")
            while time.monotonic() < stage_end_s:
                if self._taken_over():
                    return False
                time.sleep(_LOOK_S)
        return True

    def _taken_over(self) -> bool:
        status = self._client.status()
        left = (self._scene, self._subject, self._measurements, None)
        return (status.scene, status.subject, status.measurements_ended, status.job) != left

    def _stage(self, scene: dict[str, Any], stage_s: float) -> str:
        self._subject = f"SIM-{scene['subject']:03}" if "subject" in scene else None
        self._client.run(Set(subject=self._subject) if self._subject else Set(clear=("subject",)))
        self._scene = Scene.model_validate(self._client.run(MoveScene(**scene)).result)
        if self._subject is None:
            return _no_verdict(self._client.status().withheld)
        entry = Entry(subject=self._subject, label=scene["tissue_class"])
        job = self._client.run(Measure(entry=entry, goal=Goal(seconds=max(stage_s / 3, _LEAST_MEASURE_S))))
        self._measurements += 1
        verdict = MeasurementReport.model_validate(job.result).verdict
        assert verdict is not None
        if verdict.label is None or verdict.probabilities is None:
            return _no_verdict(verdict.withheld)
        return f"Verdict: {verdict.label}, probability {percent(verdict.probabilities[verdict.label])}."

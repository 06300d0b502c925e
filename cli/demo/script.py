"""The demo's script. It is a client like any other, of a real daemon on the simulator."""

import math
import time
from concurrent.futures import Executor, Future
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import UserError
from ...core.measurement import Entry, Goal
from ...core.protocol import VisitProtocol
from ...core.scene import Scene
from ...core.text import verdict_sentence
from ...daemon.client import Client, Unreachable
from ...daemon.commands import (
    AddMark,
    AutoExpose,
    LoadModel,
    Measure,
    MoveScene,
    Set,
    StartRun,
    StopRun,
    TakeDark,
    TakeReference,
)
from ...daemon.messages import MeasurementReport, Status
from ...display.status_text import validation_text, verdict_text
from ...display.tissue_text import tissue_text
from ...models.frozen import FrozenModel
from ...models.model_file import save_model
from ...study.visit import Visit
from .processes import say

_SUBJECTS_PER_CLASS = 30
_MAX_ERROR = 0.05  # stricter than the default, at which this made-up disease leaves hardly anyone undecided
_PROTOCOL = VisitProtocol(name="demo", separations_mm=(20,), fibers_um=(1000,), placements=2)
_STAGE_S, _LEAST_MEASURE_S, _LOOK_S = 8.0, 0.8, 0.1
_OCCLUSION = (("cuff on", True, 3.0), ("cuff off", False, 2.0))  # each mark, the cuff, and how many stages it lasts


class _Stage(NamedTuple):
    title: str
    scene: dict[str, Any]
    is_visit: bool = False
    is_run: bool = False


def _stages(model: FrozenModel) -> list[_Stage]:
    def on(subject: int, tissue_class: str) -> dict[str, Any]:
        return {"target": "tissue", "subject": subject, "tissue_class": tissue_class}

    return [
        _Stage("one scan of a subject with the disease", on(2, "disease")),
        _Stage("a control subject's visit, of two steps", on(1, "control"), is_visit=True),
        _Stage("the probe lifted off", {"target": "air"}),
        _Stage("a visit of a subject between the classes", on(*_nearest_the_cut(model)), is_visit=True),
        _Stage("a run, with a cuff that stops the flow of blood", on(0, "control"), is_run=True),
    ]


def _nearest_the_cut(model: FrozenModel) -> tuple[int, str]:
    """The number and class of the new subject whom the model is least sure of. The station then judges for itself."""
    from ...drivers.simulated.cohort import simulate_cohort
    from ...engine.batch import judge_study

    people = simulate_cohort(_SUBJECTS_PER_CLASS, seed=1, placements=1, first_subject=3)
    sureness = [max((verdict.guess_probabilities or {}).values(), default=1) for verdict in judge_study(model, people)]
    row = sureness.index(min(sureness))
    return int(people.column("subject")[row]), str(people.column("label")[row])


def _has_baseline(status: Status) -> bool:
    return status.tissue is not None and status.tissue.tissue is not None


def train_demo_model(trainer: Executor) -> Future[FrozenModel]:
    def train() -> FrozenModel:
        from ...drivers.simulated.cohort import simulate_cohort
        from ...models.training.train import TrainOptions, train_model

        options = TrainOptions(method="taxonomic", benchmarks=False, jobs=1, max_error=_MAX_ERROR)
        return train_model(simulate_cohort(_SUBJECTS_PER_CLASS, seed=0), options).model

    say(f"Training on {2 * _SUBJECTS_PER_CLASS} made-up subjects, half of them with a made-up disease...")
    return trainer.submit(train)


class DemoScript:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._scene: Scene | None = None
        self._subject: str | None = None
        self._measurements = 0
        self._run_id: str | None = None
        self._stages: list[_Stage] = []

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
        self._stages = _stages(model)
        regions = " and ".join(f"{region.start:.0f}-{region.end:.0f}" for region in model.regions)
        say(f"The model reads {regions} nm. In validation, {validation_text(self._client.status().model)}.")
        say(f"It was trained with --max-error {_MAX_ERROR:g}, stricter than the default, to show an undecided case.")

    def run(self, seconds: float | None) -> None:
        end_s = time.monotonic() + (math.inf if seconds is None else seconds)
        try:
            finished = self._walk(end_s, _STAGE_S if seconds is None else min(_STAGE_S, seconds / self._stage_count))
        except Unreachable:
            raise
        except UserError:  # cancelled, or the station is busy with someone else's command
            finished = False
        if not finished:
            say("You have the probe now, so the walk has stopped. Ctrl-C ends the demo.")
            while time.monotonic() < end_s:
                self._client.ping()
                time.sleep(_LOOK_S)

    @property
    def _stage_count(self) -> float:
        return len(self._stages) + sum(stages for _, _, stages in _OCCLUSION)

    def _walk(self, end_s: float, stage_s: float) -> bool:
        """Repeat the tour until the time is up, and at least once. False if someone takes over first."""
        for number, stage in enumerate(cycle(self._stages)):
            if (number >= len(self._stages) or not stage_s) and time.monotonic() >= end_s:
                break
            if self._taken_over():
                return False
            stage_end_s = min(time.monotonic() + stage_s, end_s)
            say(f"Now {stage.title}. {self._stage(stage, number, stage_s)}")
            if stage.is_run and not self._occlude(stage_s, end_s):
                return False
            if number == len(self._stages) - 1 and end_s == math.inf:
                say("It goes round again until you take over on the operator page. Ctrl-C ends the demo.")
            if not self._wait_until(stage_end_s):
                return False
        return True

    def _wait_until(self, end_s: float) -> bool:
        """False if someone takes over first."""
        while time.monotonic() < end_s:
            if self._taken_over():
                return False
            time.sleep(_LOOK_S)
        return True

    def _occlude(self, stage_s: float, end_s: float) -> bool:
        """Whoever takes over meanwhile is left with the run, to go on with or to end."""
        while not _has_baseline(self._client.status()):
            if not self._wait_until(time.monotonic() + _LOOK_S):
                return False
        for text, cuff, stages in _OCCLUSION:
            self._client.run(AddMark(text=text, run=self._run_id))
            self._move(MoveScene(cuff=cuff))
            if not self._wait_until(min(time.monotonic() + stages * stage_s, end_s)):
                return False
            tissue = self._client.status().tissue
            say(f"Marked '{text}'. Now {tissue_text(tissue) if tissue else 'there are no values.'}")
        say(self._client.run(StopRun(run=self._run_id)).message)
        self._run_id = None
        return True

    def _taken_over(self) -> bool:
        status = self._client.status()
        left = (self._scene, self._subject, self._measurements, None, self._run_id)
        run_id = status.run and status.run.id
        return (status.scene, status.subject, status.measurements_ended, status.job, run_id) != left

    def _stage(self, stage: _Stage, number: int, stage_s: float) -> str:
        scene = stage.scene
        self._subject = f"SIM-{scene['subject']:03}" if "subject" in scene else None
        self._client.run(Set(subject=self._subject) if self._subject else Set(clear=("subject",)))
        self._move(MoveScene(**scene))
        if self._subject is None:
            status = self._client.status()
            return verdict_sentence(None, None, status.withheld[:1], status.advice)
        if stage.is_run:
            self._run_id = self._client.run(StartRun(subject=self._subject)).result["id"]
            return "It begins with a baseline."
        entry = Entry(subject=self._subject, label=scene["tissue_class"])
        goal = Goal(seconds=max(stage_s / (6 if stage.is_visit else 3), _LEAST_MEASURE_S))
        if stage.is_visit:
            visit = Visit(protocol=_PROTOCOL, subject=entry.subject, label=entry.label, name=str(number + 1))
            for step in _PROTOCOL.steps:
                if step.number > 1:
                    self._move(MoveScene(place_again=True))
                self._measure(Measure(entry=visit.entry(step), goal=goal, protocol=_PROTOCOL))
            report = self._client.status().visit
            verdict = report.verdict if report else None
        else:
            verdict = MeasurementReport.model_validate(self._measure(Measure(entry=entry, goal=goal))).verdict
        if verdict is None:
            raise UserError("Someone has changed the subject or its records.")
        return f"{verdict_text(verdict).removesuffix('.')}."

    def _move(self, move: MoveScene) -> None:
        self._scene = Scene.model_validate(self._client.run(move).result)

    def _measure(self, measure: Measure) -> dict[str, Any]:
        result = self._client.run(measure).result
        self._measurements += 1
        return result

"""What the daemon gives for each stored frame when it replays them with no model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping

from ..core.errors import UserError
from ..core.frame import Frame
from ..core.passage import Passage
from ..core.run import Mark
from ..core.setup import Setup
from ..core.trace import TracedFrame
from .batch import create_engine
from .judge import Judge
from .result import Step
from .tissue.baseline import Baseline
from .tissue.tracker import TissueTracker, spoiling_reasons


def trace_passages(
    passages: Callable[[], Iterable[Passage]], baseline_span_s: tuple[float, float] | None = None
) -> Iterator[TracedFrame]:
    """With a span, changes count from the good frames in it, so the passages are read twice.

    Each run or measurement of a recording has a baseline of its own.
    """
    baselines = None if baseline_span_s is None else _baselines(passages(), *baseline_span_s)
    trackers: dict[str | None, TissueTracker] = {}
    for passage in passages():
        if passage.measurement not in trackers:
            fixed = None if baselines is None else baselines.get(passage.measurement, Baseline())
            trackers = {passage.measurement: TissueTracker(fixed)}
        elif passage.new_baseline and baselines is None:
            trackers[passage.measurement].take_baseline()
        for index, (frame, step) in enumerate(_steps(passage.setup, passage.frames)):
            reading = trackers[passage.measurement].follow(passage.setup, frame, step)
            yield TracedFrame(
                time_s=frame.stamp_s - passage.zero_s,
                measurement=passage.measurement,
                withheld=step.verdict.withheld,
                usable=not step.faults,
                averaged_frames=step.averaged_frames,
                quality=step.quality,
                restarted=index == 0,
                tissue=reading.changes,
                saturation=reading.saturation,
                pulse=reading.pulse,
                absent=reading.absent,
            )


def with_marks(frames: Iterable[TracedFrame], marks: Mapping[str, Iterable[Mark]]) -> Iterator[TracedFrame]:
    """Each of a run's marks goes with the first frame that is no earlier, or else with the last."""
    held: TracedFrame | None = None
    waiting: deque[Mark] = deque()
    for frame in frames:
        if held is None or frame.measurement != held.measurement:
            if held:
                held.marks += tuple(waiting)
            waiting = deque(marks.get(frame.measurement or "", ()))
        if held:
            yield held
        while waiting and waiting[0].time_s <= frame.time_s:
            frame.marks += (waiting.popleft(),)
        held = frame
    if held:
        held.marks += tuple(waiting)
        yield held


def _steps(setup: Setup, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Step]]:
    engine = create_engine(setup, Judge(None, setup.instrument.axis))
    return ((frame, engine.step(frame)) for frame in frames)


def _baselines(passages: Iterable[Passage], from_s: float, to_s: float) -> dict[str | None, Baseline]:
    baselines: dict[str | None, Baseline] = {}
    trackers: dict[str | None, TissueTracker] = {}  # to count the probe's moves as the second reading will
    for passage in passages:
        tracker = trackers.setdefault(passage.measurement, TissueTracker(Baseline()))
        for frame, step in _steps(passage.setup, passage.frames):
            time_s = frame.stamp_s - passage.zero_s
            if time_s > to_s:
                break
            tracker.follow(passage.setup, frame, step)
            if time_s >= from_s and not spoiling_reasons(step):
                baseline = baselines.setdefault(passage.measurement, Baseline())
                baseline.add(step.light, passage.setup.settings.integration_ms, frame.stamp_s, tracker.placement)
    if not baselines:
        raise UserError(
            f"No good frame has a time_s from {from_s:g} to {to_s:g}. Choose another span for the baseline."
        )
    return baselines

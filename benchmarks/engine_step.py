"""The whole engine step with the default model, beside a scikit-learn script that only classifies. One thread each.

Run: python benchmarks/engine_step.py

The engine renews its per-pixel figures twice a second at most, so a frame's share of that work depends on the
frame rate. The mean is given for frames 1 ms apart and 50 ms apart.
"""

import time
from dataclasses import replace

import numpy as np
from stage import PIXELS, Stage, build_stage
from threadpoolctl import threadpool_limits

from optaxon.core.frame import Frame
from optaxon.engine.batch import create_engine
from optaxon.engine.judge import Judge
from optaxon.engine.tissue.tracker import TissueTracker

TURNS, STEPS, SCRIPT_STEPS = 7, 1000, 100


def time_step(stage: Stage, period_s: float) -> tuple[float, float]:
    """Microseconds of CPU a frame, ours and the script's: the best of several turns taken in alternation."""
    engine = create_engine(stage.setup, Judge(stage.model, stage.setup.instrument.axis))
    tracker = TissueTracker()

    def whole_step(frame: Frame) -> str | None:
        step = engine.step(frame)
        return step.verdict.label if tracker.follow(stage.setup, frame, step).changes else None

    there_and_back = stage.frames + stage.frames[-2:0:-1]  # no jump where it repeats
    start_s, turns = stage.frames[0].stamp_s, []
    for turn in range(TURNS):
        numbers = range(turn * STEPS, (turn + 1) * STEPS)
        frames = [replace(there_and_back[n % len(there_and_back)], stamp_s=start_s + n * period_s) for n in numbers]
        began_s = time.process_time()
        labels = list(map(whole_step, frames))
        middle_s = time.process_time()
        guesses = [stage.script(frame.counts) for frame in frames[:SCRIPT_STEPS]]
        turns.append(((middle_s - began_s) / STEPS, (time.process_time() - middle_s) / SCRIPT_STEPS))
    assert set(labels) == {"control"}, set(labels)
    assert np.mean(guesses, axis=0)[0] > 0.5
    ours_s, script_s = np.min(turns[1:], axis=0)
    return 1e6 * ours_s, 1e6 * script_s


def main() -> None:
    with threadpool_limits(1):
        for pixels in PIXELS:
            for period_ms in (1, 50):
                ours_us, script_us = time_step(build_stage(pixels), period_ms / 1000)
                print(
                    f"{pixels} pixels, frames {period_ms} ms apart: step {ours_us:.1f} us; script {script_us:.0f} us; "
                    f"{script_us / ours_us:.1f}x faster (target 8x)"
                )


if __name__ == "__main__":
    main()

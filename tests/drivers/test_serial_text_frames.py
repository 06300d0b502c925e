"""Which lines count as frames, over more cases than a port could carry in the time."""

import re

import numpy as np
import pytest

from optaxon.drivers.serial_port.text_format import TextOptions
from optaxon.drivers.serial_port.text_frames import FrameJudge, FramesUntrusted

FRAMES = 80
NUMBERS = np.arange(FRAMES)


def judge_of(**options):
    return FrameJudge(TextOptions.model_validate({"protocol": "text", "wavelength_coefficients": "600,1", **options}))


def frames_in(text, judge):
    """At ten lines a second."""
    for number, line in enumerate(text.split(b"\n")[:-1]):
        row = judge.row_ended_by(line) if line else None
        if row and (counts := judge.counts_in(row, number / 10)) is not None:
            yield tuple(counts)


def printed(table):
    return "".join(",".join(f"{value:.10g}" for value in row) + "\n" for row in table).encode()


def light(seed=0, pixels=18, noise=2.0, gain=1.0):
    levels = np.outer(gain * np.ones(FRAMES), np.linspace(500, 200, pixels))
    return np.rint(levels + noise * np.random.default_rng(seed).standard_normal(levels.shape))


COUNTERS = {
    "frames": NUMBERS,
    "a byte that wraps": (NUMBERS + 253) % 256,
    "one digit": NUMBERS % 10,
    "milliseconds with jitter": 100 * NUMBERS + NUMBERS**2 % 7,
    "seconds": 3 + NUMBERS / 10,
    "whole seconds": NUMBERS // 10,
}


@pytest.mark.parametrize("counter", COUNTERS)
@pytest.mark.parametrize(("place", "advice"), [(0, "skip_first=1"), (1, "skip_first=2"), (18, "skip_last=1")])
@pytest.mark.parametrize("gain", [1.0, 1 + np.minimum(NUMBERS, 20) / 200], ids=["steady", "warming"])
def test_a_counter_is_never_cleared_as_a_pixel(counter, place, advice, gain):
    judge = judge_of(pixels=19, full_scale=65535)
    text = printed(np.insert(light(gain=gain), place, COUNTERS[counter], axis=1))
    with pytest.raises(FramesUntrusted, match=f"counter or timestamp.*{advice}"):
        list(frames_in(text, judge))


@pytest.mark.parametrize("noise", [0, 0.3, 1, 5])
@pytest.mark.parametrize("growth", [0, 0.0005, 0.002, 0.01])
def test_real_pixels_are_not_taken_for_counters_even_while_the_light_grows(noise, growth):
    for seed in range(5):
        table = light(seed, noise=noise, gain=1 + growth * NUMBERS)
        assert len(list(frames_in(printed(table), judge_of(pixels=18)))) == FRAMES - 1


@pytest.mark.parametrize(
    ("before", "after", "advice"),
    [
        ([NUMBERS], [], "Set skip_first=1 "),
        ([], [NUMBERS], "Set skip_last=1 "),
        ([NUMBERS, 50 * NUMBERS], [], "Set skip_first=2 "),
        ([NUMBERS], [np.full(FRAMES, 23)], "skip_first if.*skip_last if"),
    ],
)
def test_a_wrong_count_is_given_a_number_to_skip_only_where_the_output_shows_it(before, after, advice):
    judge = judge_of(pixels=18)
    assert not list(frames_in(printed(np.column_stack([*before, light(), *after])), judge))
    assert re.search(advice, judge.advice(was_streaming=False))


@pytest.mark.parametrize("layout", [b"#START\n%s#END\n", b"%s#START\n#END\n", b"#START\n%s"])
def test_no_late_start_or_lost_run_of_lines_makes_a_false_frame_of_values_a_line(layout):
    table = 1000 + np.arange(24).reshape(6, 4)
    frames = [layout % b"".join(b"%d\n" % value for value in row) for row in table]
    text, size = b"".join(frames), len(frames[0])
    late_starts = [text[start:] for start in range(size)]
    # Lost digits within one value, or just a frame's length, leave nothing to see.
    losses = [
        text[:start] + text[start + lost :] for start in range(2 * size, 3 * size) for lost in range(10, size - 5)
    ]
    for damaged in [*late_starts, *losses]:
        found = set(frames_in(damaged, judge_of(pixels=4, markers="#START,#END", full_scale=4095)))
        assert found
        assert found <= set(map(tuple, table)), damaged


def test_one_clipped_channel_shows_a_full_scale_that_is_too_high():
    table = light()
    table[10:, 7] = 4095
    frames = frames_in(printed(table), judge_of(pixels=18, full_scale=65535))
    assert all(max(next(frames)) < 4095 for _ in range(9))
    with pytest.raises(FramesUntrusted, match="Set full_scale=4095"):
        next(frames)


def test_light_that_passes_through_a_converters_top_is_not_called_clipped():
    table = light(gain=1.9 + NUMBERS / 300)
    assert len(list(frames_in(printed(table), judge_of(pixels=18, full_scale=4095)))) >= FRAMES - 3


def test_one_value_out_of_range_costs_only_its_frame():
    table = light()
    table[10, 7] = 40951
    assert len(list(frames_in(printed(table), judge_of(pixels=18)))) == FRAMES - 2


def test_a_row_of_the_right_size_among_torn_ones_is_not_trusted():
    rows = [list(row) for row in light()]
    spliced = rows[22][:9] + rows[23][9:]
    damaged = [*rows[:20], rows[20][:7], rows[21][:12], spliced, *rows[24:]]
    found = list(frames_in(printed(damaged), judge_of(pixels=18)))
    assert tuple(spliced) not in found
    assert found[-1] == tuple(rows[-1])

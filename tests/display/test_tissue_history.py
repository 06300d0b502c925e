"""The trends that a display keeps, and how the terminal draws them."""

import io
import math
import re
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from optaxon.core.trend import MOST_POINTS
from optaxon.daemon.messages import MarkNotice
from optaxon.display.pages.tissue_view import tissue_view
from optaxon.display.terminal import TerminalView
from optaxon.display.tissue_history import RECENT_S, TissueHistory
from support.page_messages import HEADER, NOW_S, RUN, received, spectrum, status, tissue

RUNNING = status(subject="S1", run=RUN, path_length_factor=4.16)


def fed(taker, *messages):
    for each in messages:
        taker.take(replace(each, expires_s=math.inf))
    return taker


def test_lost_messages_and_the_daemons_gaps_break_the_line_and_each_new_baseline_is_named():
    steady = [tissue(0, 40), tissue(1, 41)]
    after_loss, after_gap = tissue(5, 42), tissue(6, 43, stretch=1)
    counted_afresh = [tissue(7, 44, None, stretch=2), tissue(8, 45, stretch=3)]  # a measurement's is number 1 again
    history = fed(TissueHistory(), status(), *steady, after_loss, after_gap, *counted_afresh)
    chart = history.chart(status().message, "recent")
    assert chart.series["hbo2_um"] == [1, 1, None, 1, None, 1, None, None, None, 1]
    assert chart.new_baselines_s == [-5]


@pytest.mark.parametrize("change", [{"subject": "S2"}, {"subject": None}, {"blind": True}, {"boot_id": "again"}])
def test_nothing_outlasts_its_subject_or_a_blinding(change):
    history, later = fed(TissueHistory(), RUNNING, tissue(0, 40, run="r")), status(**{"subject": "S1"} | change)
    edition = history.edition
    assert history.chart(RUNNING.message, "run").series["hbo2_um"] == [1]
    assert history.chart(later.message, "recent") is history.latest(later.message) is None
    fed(history, later)
    assert history.chart(later.message, "recent").times_s == []
    assert history.chart(later.message, "run") is history.latest(later.message) is None
    assert history.edition != edition


def test_hours_leave_a_bounded_chart():
    history = TissueHistory()
    for second in range(0, 8 * 3600, 4):
        if second % 60 == 0:
            fed(history, now := status(subject="S1", run=RUN, acquired_steady_s=second))
        fed(history, tissue(second // 4, second, run="r"))
    whole, recent = (history.chart(now.message, span) for span in ("run", "recent"))
    assert MOST_POINTS / 2 <= len(whole.times_s) <= MOST_POINTS
    assert whole.range_s == pytest.approx((0, 8 * 3600), abs=60)
    assert recent.range_s[0] == -RECENT_S


def test_values_go_before_they_expire_and_shorten_the_views_life():
    history = fed(TissueHistory(), RUNNING)
    history.take(replace(tissue(0, 50, -0.01), expires_s=(expires_s := 1e12)))
    shown, late = (tissue_view(history, RUNNING.message, math.inf, expires_s - left_s) for left_s in (0.75, 0.25))
    assert (shown.figures[0].number, shown.figures[4].cause, shown.valid_for_s) == ("+0.0", "Frames too slow", 0.75)
    assert not any(figure.number for figure in late.figures)
    history.take(replace(tissue(1, 51), expires_s=-NOW_S))
    assert len(history.chart(RUNNING.message, "recent").times_s) == 1


def test_the_terminal_fits_the_trends_a_gap_and_the_marks_beside_the_spectrum():
    note = {"number": 1, "time_s": 15, "unix_s": 0, "text": "[bold]cuff\x1b"}
    mark = received(MarkNotice.model_validate(HEADER | {"subject": "S1", "run": "r", "mark": note}))
    rising = [tissue(second, second, second, run="r") for second in range(30)]
    later = [tissue(second - 10, second, 0, stretch=1, baseline=2, run="r") for second in range(40, 61)]
    picture = spectrum(np.full(288, 30000, np.float32), np.zeros(288, np.uint8))

    def screen(view):
        console = Console(width=80, file=io.StringIO())
        console.print(view.render(80, 24))
        return console.file.getvalue()

    view = fed(TerminalView(), RUNNING, picture, *rising, mark, *later)
    drawn = screen(view)
    assert re.search(r"ΔHbO₂ +\+0.0 µM +▁+▂+▃+▄+▅+▆+▇+█+ {6,8}▁+ 0.0 to 29.0\n", drawn)
    assert re.search(r"Marks {29}1 +┊", drawn)
    for words in ("path length factor 4.16", "1 [bold]cuff", "Frames too slow", "= good"):
        assert words in drawn
    assert "\x1b" not in drawn
    assert drawn.count("\n") <= 24
    assert "ΔHbO₂" not in screen(fed(view, status(subject="S1", blind=True)))

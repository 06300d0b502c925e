"""Deciding which of a text board's lines are frames. No I/O and no clock."""

import re

import numpy as np

from ...core.arrays import FloatArray
from .text_advice import SECOND_READER, RecentOutput, advice_on_counter, advice_on_high_ends
from .text_counter import CounterWatch
from .text_format import TextOptions
from .text_rows import RowGatherer, TextRow, is_number
from .text_scale import FullScaleWatch

_MAY_HIDE_A_FRAMES_START = re.compile(rb"\[?[\d.]+|.*[^\t -~].*", re.DOTALL)


class FramesUntrusted(Exception):
    """Reading on cannot help. The message gives the cause and the fix."""


class FrameJudge:
    def __init__(self, options: TextOptions) -> None:
        self._options = options
        self.rows = RowGatherer(options)
        self.recent = RecentOutput(options)
        self.punctuation: tuple[bytes, bytes] | None = None  # of the frames so far
        self.may_have_restarted = False  # it printed something that was no frame
        self._counters = CounterWatch(options.pixels)
        self._full_scale = FullScaleWatch(options)
        self._scale_advice: str | None = None
        self._start_is_doubtful = False

    @property
    def may_hold_a_counter(self) -> bool:
        return bool(self._counters.undecided)

    def start_afresh(self) -> None:
        """Input has been thrown away."""
        self.rows.start_afresh()
        self._start_is_doubtful = False
        if not self._options.request:
            self._counters.skip_gap()

    def row_ended_by(self, line: bytes) -> TextRow | None:
        self.recent.add_line(line)
        return self.rows.add(line)

    def counts_in(self, row: TextRow, now_s: float) -> FloatArray | None:
        """The pixels in the board's order, if the row is a frame that can be trusted."""
        options = self._options
        doubtful = self._start_is_doubtful or row.joined_late
        self._start_is_doubtful = False
        counts = row.counts(options)
        if counts is None or self.punctuation not in (None, row.punctuation):
            self._note_other_output(row, doubtful)
            return None
        if doubtful:
            return None
        self.recent.add_frame()
        self._refuse_lost_bytes()
        if self.recent.was_torn_lately:
            self._counters.skip_gap()
            return None
        if places := self._counters.add(counts, now_s):
            raise FramesUntrusted(advice_on_counter(places, options))
        if not self._fits_full_scale(counts):
            return None
        self.punctuation = row.punctuation
        return counts

    def advice(self, was_streaming: bool) -> str | None:
        """Why no frame came, where the output tells."""
        return self._scale_advice or self.recent.advice(was_streaming)

    def _note_other_output(self, row: TextRow, doubtful: bool) -> None:
        options = self._options
        if not row.joined_late:
            self.recent.add_row(row)
            self._refuse_lost_bytes()
        if not doubtful:
            self.may_have_restarted = True
        elif options.markers:  # a whole boot banner may lie before the first marker
            pixels = row.fields[1 + options.skip_first : len(row.fields) - options.skip_last]
            self.may_have_restarted |= not all(map(is_number, pixels))
        if not (options.request or options.markers):
            # The next line could have the right count, and only half of its first number.
            line = b" ".join(row.fields) + row.punctuation[1]
            self._start_is_doubtful = bool(_MAY_HIDE_A_FRAMES_START.fullmatch(line))

    def _refuse_lost_bytes(self) -> None:
        if self.recent.is_losing_bytes:
            raise FramesUntrusted(SECOND_READER)

    def _fits_full_scale(self, counts: FloatArray) -> bool:
        self._scale_advice = self._full_scale.fault_in(counts)
        if self._scale_advice is None:
            return True
        places = np.flatnonzero(self._full_scale.pixels_at_fault).tolist()
        too_high = counts.max() > self._options.full_scale
        if too_high and set(places) <= set(self._counters.end_fields):
            self._scale_advice = advice_on_high_ends(places, self._options)
        # A higher full scale would let a counter in, so that is never advised until there is none.
        if self._full_scale.is_certain and not (too_high and self._counters.undecided.intersection(places)):
            raise FramesUntrusted(self._scale_advice)
        self.may_have_restarted |= too_high
        return False

"""Saying why a text board gives no frames, from what it printed instead."""

import re
from collections import Counter, deque

import numpy as np

from .text_counter import CounterWatch
from .text_format import TextOptions
from .text_rows import TextRow, is_number

_KEPT_LINES, _KEPT_ROWS, _KEPT_SIZES = 5000, 30, 12
_KEPT_LINE_BYTES = 200
_UNPRINTABLE = re.compile(rb"[^\t\r -~]")
_MOST_UNPRINTABLE = 0.25  # of the bytes. A boot banner has fewer
_MARKER_LIKE = re.compile(rb"[!-~]{1,20}")

SECOND_READER = (
    "Parts of its frames go missing. Most likely another program is reading the port too: close any serial monitor "
    "or plotter, and stop ModemManager. If there is none, check the cable."
)


class RecentOutput:
    def __init__(self, options: TextOptions) -> None:
        self._options = options
        self._lines: deque[bytes] = deque(maxlen=_KEPT_LINES)  # since the last frame
        self._rows: deque[TextRow] = deque(maxlen=_KEPT_ROWS)  # of numbers, since the last frame
        self._sizes: deque[int] = deque(maxlen=_KEPT_SIZES)  # of rows of numbers, frames too

    def add_line(self, line: bytes) -> None:
        self._lines.append(line[:_KEPT_LINE_BYTES])

    def add_row(self, row: TextRow) -> None:
        if 2 * sum(map(is_number, row.fields)) > len(row.fields):
            self._rows.append(row)
            self._sizes.append(len(row.fields))

    def add_frame(self) -> None:
        self._lines.clear()
        self._rows.clear()
        self._sizes.append(self._options.fields)

    @property
    def was_torn_lately(self) -> bool:
        """Among torn rows even one of the right size is doubtful: it may be the pieces of two."""
        wrong_sizes = [size for size in self._sizes if size != self._options.fields]
        if self._options.markers:
            return len(wrong_sizes) > 1
        return len(set(wrong_sizes)) > 1  # one size again and again is a line that the sketch prints between frames

    @property
    def is_losing_bytes(self) -> bool:
        wrong_sizes = [size for size in self._sizes if size != self._options.fields]
        if len(wrong_sizes) < _KEPT_SIZES // 2:
            return False
        return len(set(wrong_sizes)) >= 3 and not self._usual_size()

    def _usual_size(self) -> int | None:
        """A wrong size that nearly all rows have, which is therefore the board's own."""
        for size, rows in Counter(self._sizes).most_common(1):
            if size != self._options.fields and rows >= max(2, 0.75 * len(self._sizes)):
                return size
        return None

    def advice(self, was_streaming: bool) -> str | None:
        """None where the board printed nothing that tells."""
        printed = b"".join(self._lines)
        if len(_UNPRINTABLE.findall(printed)) > _MOST_UNPRINTABLE * len(printed) and not was_streaming:
            return (
                f"What it sends is not text at baud={self._options.baud}. Set baud in the device URI to the rate in "
                "the sketch's Serial.begin."
            )
        if size := self._usual_size():
            return self._advice_on_size(size)
        if self.was_torn_lately:
            return SECOND_READER
        if len(self._rows) > 1:
            return self._advice_on_damage()
        if not printed:
            return None
        return self._advice_on_other_text(was_streaming)

    def _advice_on_damage(self) -> str:
        if any(len(row.fields) != self._options.fields for row in self._rows):
            return SECOND_READER
        options = self._options
        pixels = self._rows[-1].fields[options.skip_first : options.skip_first + options.pixels]
        if others := [field for field in pixels if not is_number(field)]:
            return (
                f"It prints {_quoted(others[0])} where a pixel should be, and a pixel is an unsigned decimal number. "
                "Pass over other fields with skip_first or skip_last in the device URI, and leave them out of pixels."
            )
        return "Its frames do not all begin and end alike. Make the sketch print every frame in the same way."

    def _advice_on_other_text(self, was_streaming: bool) -> str:
        text = [line for line in self._lines if not is_number(line)]
        last = _quoted((text or self._lines)[-1])
        if was_streaming and text:
            return (
                f"It printed {last} and then no frame, so it has probably restarted, as after a power cycle or a "
                "press of reset. If that recurs, check its power supply."
            )
        if self._options.markers and len(self._lines) - len(text) >= self._options.pixels:
            return f"No frame lay between markers={','.join(self._options.markers)}. {self._advice_on_markers()}"
        return (
            f"It printed {last}, which is no whole frame. Check that each frame ends in a line feed, and whether "
            "the board needs request= or period_s= in the device URI."
        )

    def _advice_on_markers(self) -> str:
        others = Counter(line for line in self._lines if not is_number(line) and _MARKER_LIKE.fullmatch(line))
        seen = b",".join(line for line, times in others.most_common(2) if times > 1)
        example = f", probably markers={seen.decode('ascii')}" if seen else ". The sketch must print at least one"
        return f"Set markers in the device URI to the lines that it prints between frames{example}."

    def _advice_on_size(self, size: int) -> str:
        options = self._options
        if size == 1 and not options.markers:
            return f"It prints one value a line. {self._advice_on_markers()}"
        fact = f"Its frames held {size} values, where the device URI describes {options.fields}."
        first, last = self._other_fields(size)
        surplus = size - options.pixels
        if surplus > 0 and first + last == surplus:
            return f"{fact} Not all are pixels: a counter, timestamp or label is among them. Set {_skips(first, last)}."
        return (
            f"{fact} Set pixels to the number on the sensor's data sheet. Count any other fields, such as a counter "
            "or timestamp, in skip_first if they come before the pixels and in skip_last if after: "
            "taken for pixels, they shift every wavelength."
        )

    def _other_fields(self, size: int) -> tuple[int, int]:
        """How many fields at each end are shown not to be pixels."""
        rows = [row.fields for row in self._rows if len(row.fields) == size]
        watch, places = CounterWatch(size), set()
        for fields in rows:
            places.update(watch.add(np.array([float(field) if is_number(field) else 0 for field in fields]), 0))
        if rows:
            places.update(place for place in watch.end_fields if not any(is_number(row[place]) for row in rows))
        return _from_each_end(sorted(places), size)


def advice_on_counter(places: list[int], options: TextOptions) -> str:
    """`places` count from the first field that the URI takes for a pixel."""
    return (
        f"Field {options.skip_first + places[0] + 1} of each frame only ever rises, so it is a counter or timestamp. "
        f"Taken for a pixel, it puts the wavelengths wrong. {_advice_to_skip(places, options)}"
    )


def advice_on_high_ends(places: list[int], options: TextOptions) -> str:
    """For values above the full scale that lie only where a counter would."""
    return (
        f"Field {options.skip_first + places[0] + 1} of each frame is above full_scale={options.full_scale:.10g} "
        f"and the pixels further in are not, so it may be a counter or timestamp. {_advice_to_skip(places, options)} "
        "Raise full_scale only if it is a pixel."
    )


def _advice_to_skip(places: list[int], options: TextOptions) -> str:
    first, last = _from_each_end(places, options.pixels)
    skips = _skips(options.skip_first + first if first else 0, options.skip_last + last if last else 0)
    return f"Pass over it with {skips}, and let pixels or wavelengths_nm count only the sensor's own pixels."


def _from_each_end(places: list[int], size: int) -> tuple[int, int]:
    """How many fields must go from the start and from the end of a row, to be rid of those places."""
    first = max((place + 1 for place in places if place < size / 2), default=0)
    last = max((size - place for place in places if place >= size / 2), default=0)
    return first, last


def _skips(first: int, last: int) -> str:
    skips = [f"{name}={count}" for name, count in (("skip_first", first), ("skip_last", last)) if count]
    return f"{'&'.join(skips)} in the device URI"


def _quoted(text: bytes) -> str:
    return repr(text[:40]).removeprefix("b")

"""Boards that print lines, through the real pyserial on pseudo-terminals."""

import itertools
import time

import numpy as np
import pytest

from optaxon.core.errors import UserError
from optaxon.drivers.registry import create_driver
from optaxon.drivers.serial_port import text as text_driver
from support.command import SHARED_DATA, needs_shared_data, wait_for
from support.emulators.driving import driving, instrument_at
from support.emulators.firmware import REPLIES, SPOILING_FAULTS
from support.emulators.text import (
    AS7265X_LETTER_ORDER_NM,
    URI_OPTIONS,
    CommandBoard,
    CountingBoard,
    PlaybackBoard,
    StreamingBoard,
    ValueALineBoard,
)

DETECTABLE_FAULTS = ["short", "one_byte", "lost_bytes", "inserted_noise", "flipped_bit", "double_length"]
UNENDED = ["short", "one_byte"]  # a board that was asked then sends no more, so the read times out
LETTER_ORDER = f"protocol=text&wavelengths_nm={','.join(map(str, AS7265X_LETTER_ORDER_NM))}"
SIXTEEN = "protocol=text&wavelength_coefficients=680,20&pixels=16"
MARKED = f"{SIXTEEN}&markers=#START,#END"


@pytest.fixture
def uri_of(lab):
    """Plugs a board in."""
    return lambda board, options: f"serial:{lab.rig('text-streaming', board).plug().cable.path}?{options}"


@pytest.fixture
def short_boot(monkeypatch):
    monkeypatch.setattr(text_driver, "_BOOT_S", 0.1)
    monkeypatch.setattr(text_driver, "_MARGIN_S", 0.5)


@pytest.mark.parametrize("line", [b"%s,\r\n", b"[%s]\n", b"%s\n\n", b"%s\nTemperature: 23 C\n"])
def test_each_sketchs_punctuation_is_read(line, lab):
    rig = lab.rig("text-streaming", StreamingBoard(line)).plug()
    with driving(rig.uri) as unit:
        assert unit.instrument.axis[[0, -1]] == pytest.approx([320.193, 888.131], abs=1e-3)
        assert rig.firmware.identify(unit.counts())


@pytest.mark.parametrize("name", ["text-streaming", "text-commands"])
def test_no_spoiled_line_is_passed_on(name, lab):
    rig = lab.rig(name).plug()
    faults = [fault for fault in DETECTABLE_FAULTS if name == "text-streaming" or fault not in UNENDED]
    with driving(rig.uri) as unit:
        for fault in [*faults, "noise_before", "noise_after"]:
            rig.firmware.inject(fault)
            for _ in range(2):
                assert rig.firmware.identify(unit.counts()), fault


def test_a_line_broken_inside_its_first_or_last_number_is_not_passed_on(lab, monkeypatch):
    monkeypatch.setitem(SPOILING_FAULTS, "first_number", lambda line: [line[:1] + b"\n" + line[1:]])
    monkeypatch.setitem(SPOILING_FAULTS, "last_number", lambda line: [line[:-3] + b"\n" + line[-3:]])
    rig = lab.rig("text-streaming").plug()
    with driving(rig.uri) as unit:
        rig.firmware.inject("first_number", None, None, "last_number")
        assert all(rig.firmware.identify(unit.counts()) for _ in range(6))


def test_a_board_that_restarts_gets_its_settings_again(lab):
    rig = lab.rig("text-commands").plug()
    with driving(rig.uri) as unit:
        rig.firmware.reboot()
        wait_for(lambda: not rig.firmware.outbox[REPLIES], "the banner to be sent")
        exposure = rig.firmware.identify(unit.counts())
    assert (exposure.ms, exposure.lit) == (10, True)


def test_echoes_and_acknowledgements_are_not_taken_for_a_restart(lab):
    class ChattyBoard(CommandBoard):
        def hear(self, data):
            self.reply(data + b"OK\r\n")
            super().hear(data)

    rig = lab.rig("text-commands", ChattyBoard()).plug()
    with driving(rig.uri) as unit:
        rig.firmware.heard.clear()
        assert rig.firmware.identify(unit.counts()).ms == 10
        assert rig.firmware.heard == b"SPEC.READ?\n"


def test_lines_that_waited_for_a_slow_reader_are_dropped(lab):
    rig = lab.rig("text-streaming").plug()
    with driving(rig.uri) as unit:
        time.sleep(0.3)
        asked_s = time.monotonic()
        assert rig.firmware.identify(unit.counts()).ended_s > asked_s


def test_a_sensor_may_be_reversed_and_inverted(lab):
    rig = lab.rig("text-streaming").plug()
    with driving(f"serial:{rig.cable.path}?protocol=text&wavelength_coefficients=900,-2&inverted=true") as unit:
        assert list(unit.instrument.axis[[0, -1]]) == [324, 898]
        assert rig.firmware.identify(1023 - unit.counts()[::-1])


def test_two_boards_have_two_names(lab):
    first, second = lab.rig("text-streaming").plug(), lab.rig("text-streaming", adapter="usb-Arduino_0002-if00")
    name = instrument_at(first.uri).name
    first.unplug()
    assert instrument_at(second.plug().uri).name != name


def test_a_board_has_the_name_that_its_calibrations_were_stored_under(uri_of):
    uri = uri_of(CountingBoard(), f"{URI_OPTIONS}&skip_first=1")
    assert instrument_at(uri).name == "Text board f382bb50"


@pytest.mark.parametrize(
    ("line", "skips"),
    [("12:00:{count},%s,-3.5\n", "skip_first=1&skip_last=1"), ("DATA {count}: %s\n", "skip_first=2")],
)
def test_fields_that_are_not_pixels_are_skipped(line, skips, uri_of):
    board = CountingBoard(line)
    with driving(uri_of(board, f"{URI_OPTIONS}&{skips}")) as unit:
        assert board.identify(unit.counts())


def test_listed_wavelengths_are_put_in_order_with_their_counts(uri_of):
    board = StreamingBoard(pixels=18)
    with driving(uri_of(board, LETTER_ORDER)) as unit:
        assert list(unit.instrument.axis) == sorted(AS7265X_LETTER_ORDER_NM)
        by_nm = dict(zip(unit.instrument.axis, unit.counts(), strict=True))
    assert board.identify(np.array([by_nm[nm] for nm in AS7265X_LETTER_ORDER_NM]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("wavelengths_nm=700,800,700", "twice"),
        ("wavelengths_nm=0.7,0.8", "nanometres"),
        ("wavelengths_nm=700,800&pixels=3", "skip_first"),
        ("wavelengths_nm=700,800&wavelength_coefficients=300,2", "either"),
        ("wavelengths_nm=700,800&markers=A,", "markers"),
    ],
)
def test_a_uri_that_contradicts_itself_is_refused(options, cause):
    with pytest.raises(UserError, match=rf"URI is wrong \(.*{cause}.*\)"):
        create_driver(f"serial:/nowhere?protocol=text&{options}")


@pytest.mark.parametrize("frame", [b"#START\n%s#END\n", b"%s#START\n#END\n", b"#START 7\n%s"])
def test_a_value_a_line_is_read_wherever_the_markers_stand(frame, uri_of):
    board = ValueALineBoard(frame)
    with driving(uri_of(board, MARKED)) as unit:
        assert board.identify(unit.counts())


def test_a_value_a_line_is_read_on_request(uri_of):
    class AskedBoard(ValueALineBoard):
        def tick(self):
            pass

        def obey(self, data):
            self.send_line()
            return len(data)

    board = AskedBoard(b"%sdone\n")
    with driving(uri_of(board, f"{SIXTEEN}&markers=done&request=R")) as unit:
        asked_s = time.monotonic()
        assert board.identify(unit.counts()).ended_s > asked_s


@pytest.mark.parametrize(
    ("board", "options", "advice"),
    [
        (CountingBoard, "", "held 289 values.*skip_first"),
        (lambda: CountingBoard(counts=itertools.count(1500, 50)), "&pixels=289", "counter or timestamp.*skip_first=1"),
        (CountingBoard, "&pixels=289", "counter or timestamp.*skip_first=1"),
        (lambda: CountingBoard("%s,{count}\n"), "&skip_first=1", "Field 289 .* counter or timestamp.*skip_last=1"),
        (StreamingBoard, "&pixels=256", "held 288 values.*data sheet"),
        (StreamingBoard, "&full_scale=100", "above full_scale=100.*full_scale=1023 for 10 bits"),
        (ValueALineBoard, "", "one value a line.*markers=(#START,#END|#END,#START)"),
        (ValueALineBoard, "&pixels=16&markers=BEGIN", "markers=BEGIN.*probably markers=#"),
        (lambda: PlaybackBoard([b"\x80\xf8x\x00\xfe" * 20]), "", "not text at baud=115200"),
    ],
)
def test_a_wrong_description_is_refused_with_the_option_that_mends_it(board, options, advice, uri_of, short_boot):
    with pytest.raises(UserError, match=advice) as refusal:
        instrument_at(uri_of(board(), URI_OPTIONS + options))
    assert "pixels=289" not in str(refusal.value)


@pytest.mark.parametrize(
    ("ceiling", "options", "advice"),
    [(65535, "", "Teensy: set full_scale=65535"), (4095, "&full_scale=65535", "saturation. Set full_scale=4095")],
)
def test_a_wrong_full_scale_is_named_when_light_shows_it(ceiling, options, advice, lab):
    rig = lab.rig("text-commands", CommandBoard(ceiling)).plug()
    rig.firmware.detector.brightness = 0.01
    with driving(rig.uri + options) as unit:
        rig.firmware.detector.brightness = 10
        with pytest.raises(UserError, match=advice):
            unit.counts()


def test_a_board_with_no_known_full_scale_may_print_any_value(uri_of):
    with driving(uri_of(StreamingBoard(), f"{URI_OPTIONS}&full_scale=100&full_scale_known=false")) as unit:
        assert not unit.instrument.full_scale_known
        assert unit.counts().max() > 100


def test_frames_that_keep_losing_bytes_blame_a_second_reader(lab, monkeypatch):
    lengths = itertools.cycle([40, 90, 200, 64])
    monkeypatch.setitem(SPOILING_FAULTS, "stolen", lambda line: [line[:300] + line[300 + next(lengths) :]])
    rig = lab.rig("text-commands").plug()
    with driving(rig.uri) as unit:
        rig.firmware.inject(*["stolen"] * 20)
        with pytest.raises(UserError, match="another program is reading"):
            unit.counts()


def test_a_banner_and_then_silence_is_called_a_restart(lab, short_boot):
    rig = lab.rig("text-streaming").plug()
    with driving(rig.uri) as unit:
        with rig.firmware.changed:
            rig.firmware.boot_s = 60
            rig.firmware.reboot()
            rig.firmware.outbox[REPLIES].pop()
        with pytest.raises(UserError, match=r"restarted.*power cycle"):
            [unit.counts() for _ in range(5)]


def published(name):
    return (SHARED_DATA / "boards" / name).read_bytes()


@needs_shared_data
def test_the_published_counter_is_skipped(uri_of):
    board = PlaybackBoard(published("c12880_counter_first.txt").splitlines(keepends=True))
    with driving(uri_of(board, f"{URI_OPTIONS}&skip_first=1")) as unit:
        assert unit.counts().argmax() == 100


@needs_shared_data
def test_the_published_letter_order_peaks_at_940_nm(uri_of):
    board = PlaybackBoard(published("as7265x_letter_order.txt").splitlines(keepends=True))
    with driving(uri_of(board, LETTER_ORDER)) as unit:
        assert unit.instrument.axis[unit.counts().argmax()] == 940


@needs_shared_data
def test_the_published_values_a_line_make_three_frames(uri_of):
    text = published("ccd_one_value_per_line.txt")
    frames = np.array([line for line in text.split() if line.isdigit()], float).reshape(3, 16)
    with driving(uri_of(PlaybackBoard([text]), f"{MARKED}&full_scale=4095")) as unit:
        assert {tuple(unit.counts()) for _ in range(6)} == set(map(tuple, frames))

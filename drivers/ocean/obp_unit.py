"""The commands of units that speak the Ocean Binary Protocol: STS, QE Pro and their kin."""

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial

import numpy as np

from ...core.arrays import FloatArray
from ..coefficients import evaluate
from ..protocol import InstrumentFault
from .models import facts_of
from .obp import ACK_WANTED, ObpChannel, ObpMessage
from .session import REPLY_MARGIN_S
from .unit import Garbled, OceanUnit, Refused, SwitchableParts, UnitSpectrum

METADATA_BYTES = 32
_METADATA = struct.Struct("<I8xI")  # the frame's number and its exposure in microseconds


class Command(IntEnum):
    """Everything that is ever sent. None of it writes to the unit's flash."""

    SERIAL = 0x00000100
    SET_BAUD = 0x00000810
    ABORT = 0x00100000
    CLEAR_BUFFER = 0x00100830
    BUFFERED_COUNT = 0x00100900
    ACQUIRE = 0x00100902
    BUFFERED_SPECTRUM = 0x00100928
    RAW_SPECTRUM = 0x00101100
    EXPOSURE = 0x00110010
    TRIGGER_MODE = 0x00110110
    BINNING = 0x00110290
    LAMP = 0x00110410
    SHUTTER = 0x00110610
    AVERAGING = 0x00120010
    BOXCAR = 0x00121010
    WAVELENGTH_COUNT = 0x00180100
    WAVELENGTH_COEFFICIENT = 0x00180101
    NONLINEARITY_COUNT = 0x00181100
    NONLINEARITY_COEFFICIENT = 0x00181101
    TEMPERATURE = 0x00420004
    COOLER = 0x00420010
    COOLER_SET_POINT = 0x00420011


_FREE_RUNNING = (Command.TRIGGER_MODE, "B", 0)
_UNBINNED = (Command.BINNING, "B", 0)
_UNAVERAGED = ((Command.AVERAGING, "H", 1), (Command.BOXCAR, "B", 0))


class ObpUnit(OceanUnit):
    def __init__(self, channel: ObpChannel) -> None:
        self._channel = channel
        self._frame_number: int | None = None

    def prepare(self) -> SwitchableParts:
        facts = facts_of(self.model)
        self.frames_prove_exposure = facts.buffered
        if facts.buffered:
            self._abort()
        modes = [_FREE_RUNNING]
        if self.model == "STS":
            modes.append(_UNBINNED)
        if facts.averages:
            modes.extend(_UNAVERAGED)
        for mode in modes:
            with suppress(Refused):  # firmware that lacks a mode cannot have been left in it
                self.tell(*mode)
        lamp = self._line(Command.LAMP, rest=False) if self.model in ("STS", "QEPRO", "HDX") else None
        shutter = self._line(Command.SHUTTER, rest=True) if self.model == "STS" else None
        has_cooler = self._tells_temperature() if facts.cooler_optional else facts.cooler
        return SwitchableParts(lamp, shutter, self if has_cooler else None)

    def wavelengths_nm(self) -> FloatArray:
        coefficients = self._coefficients(Command.WAVELENGTH_COUNT, Command.WAVELENGTH_COEFFICIENT)
        return evaluate(coefficients or [0.0], np.arange(float(self.detector.pixels)))

    def nonlinearity(self) -> Sequence[float]:
        return self._coefficients(Command.NONLINEARITY_COUNT, Command.NONLINEARITY_COEFFICIENT)

    def set_exposure(self, exposure_us: int) -> None:
        if not facts_of(self.model).buffered:
            self.tell(Command.EXPOSURE, "I", exposure_us)
            return
        self._abort()
        self.tell(Command.CLEAR_BUFFER)
        self.tell(Command.EXPOSURE, "I", exposure_us)
        self.tell(Command.ACQUIRE)
        self._frame_number = None

    def spectrum(self, wait_s: float) -> UnitSpectrum:
        if not facts_of(self.model).buffered:
            return UnitSpectrum(self._raw_counts(wait_s))
        self.tell(Command.CLEAR_BUFFER)  # it serves its oldest frame, and fills whenever it outruns us
        data = self._buffered_frame(wait_s)
        if len(data) != METADATA_BYTES + 4 * self.detector.pixels:
            raise Garbled(f"A frame had the wrong length, {len(data)} bytes.")
        number, exposure_us = _METADATA.unpack_from(data)
        if self._frame_number is not None:
            advance = (number - self._frame_number) % 2**32  # the unit's counter wraps round
            if not 0 < advance < 2**31:
                raise Garbled("The unit served an old frame again.")
        self._frame_number = number
        return UnitSpectrum(np.frombuffer(data, "<u4", offset=METADATA_BYTES).astype(float), exposure_us)

    def answers(self) -> bool:
        return self._channel.answers()

    def enable_tec(self, state: bool, /) -> None:
        self.tell(Command.COOLER, "B", state)

    def set_temperature_setpoint_degrees_celsius(self, celsius: float, /) -> None:
        self.tell(Command.COOLER_SET_POINT, "f", celsius)

    def read_temperature_degrees_celsius(self) -> float:
        return self._ask_float(Command.TEMPERATURE)

    def ask(self, command: Command, data: bytes = b"", wait_s: float = REPLY_MARGIN_S) -> bytes:
        return self._channel.exchange(ObpMessage(command, data), wait_s).data

    def tell(self, command: Command, layout: str = "", *values: float) -> None:
        try:
            self._channel.exchange(ObpMessage(command, struct.pack(f"<{layout}", *values), ACK_WANTED), REPLY_MARGIN_S)
        except Refused as error:
            raise Refused(f"the {command.name.lower().replace('_', ' ')} ({error})") from error

    def _abort(self) -> None:
        with suppress(Refused):  # it may be idle already
            self.tell(Command.ABORT)

    def _tells_temperature(self) -> bool:
        """The vendor's own test for a cooler."""
        try:
            self.read_temperature_degrees_celsius()
        except (Refused, Garbled, InstrumentFault, TimeoutError):
            return False
        return True

    def _raw_counts(self, wait_s: float) -> FloatArray:
        data = self.ask(Command.RAW_SPECTRUM, wait_s=wait_s)
        return np.frombuffer(data, "<u2", len(data) // 2).astype(float)

    def _buffered_frame(self, wait_s: float) -> bytes:
        return self.ask(Command.BUFFERED_SPECTRUM, wait_s=wait_s)

    def _line(self, command: Command, rest: bool) -> Callable[[bool], None] | None:
        """The switch for an output line, if this unit's firmware has it."""
        switch = partial(self.tell, command, "B")
        try:
            switch(rest)
        except Refused:
            return None
        return switch

    def _coefficients(self, count: Command, coefficient: Command) -> list[float]:
        try:
            stored = int.from_bytes(self.ask(count)[:1])
            return [self._ask_float(coefficient, bytes([index])) for index in range(stored)]
        except Refused:
            return []

    def _ask_float(self, command: Command, data: bytes = b"") -> float:
        if len(reply := self.ask(command, data)) != 4:
            raise Garbled(f"A number came as {len(reply)} bytes.")
        return float(struct.unpack("<f", reply)[0])

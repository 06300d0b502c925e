"""Open seabreeze devices as `OceanUnit`s. The library reads the spectra, and we add what it lacks."""

import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import FloatArray
from ..ocean import advice
from ..ocean.models import facts_of, true_model
from ..ocean.obp import ObpMessage
from ..ocean.obp_unit import ObpUnit
from ..ocean.slots import read_nonlinearity
from ..ocean.unit import DetectorFacts, Garbled, OceanUnit, Refused, SwitchableParts, UnitSpectrum
from ..protocol import InstrumentFault
from .checked_bus import LegacyBus, ObpBus

_SET_LAMP, _STATUS = 0x03, 0xFE
_FREE_RUNNING = 0
_TRIAL_EXPOSURE_US = 10_000
_FAILING_FIRST_READS = 2  # as on some USB2000s
_SECOND_GENERATION = 0x2000  # the protocol's version
_GET_NONLINEARITY = 0x00001200
_NONLINEARITY_WAIT_S = 0.5


class SeabreezeUnit(OceanUnit):
    """What every model can do through either backend."""

    _refusal: type[Exception] = Refused  # what the backend raises when the unit says no

    def __init__(self, device: Any, step_us: int) -> None:
        self.serial = device.serial_number.strip("\0 ")
        self.model = true_model(device.model, self.serial)
        self._device = device  # its features hold it only weakly
        self._features, self._spectrometer = device.f, device.f.spectrometer
        shortest_us, limit_us = self._spectrometer.get_integration_time_micros_limits()
        self.detector = DetectorFacts(
            pixels=self._spectrometer._spectrum_length,
            full_scale=self._spectrometer.get_maximum_intensity(),
            exposure_range_us=(shortest_us, limit_us - step_us),  # pyseabreeze refuses its own upper limit
            exposure_step_us=step_us,
            dark_pixels=tuple(map(int, np.ravel(self._spectrometer.get_electric_dark_pixel_indices()))),
        )

    def prepare(self) -> SwitchableParts:
        with suppress(Refused):  # it has no other mode
            self._spectrometer.set_trigger_mode(_FREE_RUNNING)
        return SwitchableParts()

    def wavelengths_nm(self) -> FloatArray:
        return np.asarray(self._spectrometer.get_wavelengths(), float)

    def nonlinearity(self) -> Sequence[float]:
        feature = self._features.nonlinearity_coefficients
        try:
            return list(feature.get_nonlinearity_coefficients()) if feature else []
        except self._refusal:  # the Spark, and units that store none
            return []

    def set_exposure(self, exposure_us: int) -> None:
        try:
            self._spectrometer.set_integration_time_micros(exposure_us)
        except self._refusal as error:
            raise Refused(f"the exposure ({error})") from error

    def spectrum(self, wait_s: float) -> UnitSpectrum:
        return UnitSpectrum(self._spectrometer.get_intensities())


class PythonUnit(SeabreezeUnit):
    """A unit under pyseabreeze."""

    def __init__(self, device: Any, bus: LegacyBus | ObpBus) -> None:
        super().__init__(device, device.f.spectrometer._integration_time_base)
        self._bus = bus

    def spectrum(self, wait_s: float) -> UnitSpectrum:
        self._bus.wait_s = wait_s
        return super().spectrum(wait_s)

    def answers(self) -> bool:
        return self._bus.answers()


class SecondGenerationUnit(PythonUnit):
    """The ST, SR and HR2 to HR6, whose other commands are not public."""

    _bus: ObpBus

    def nonlinearity(self) -> Sequence[float]:
        """Only the ST is known to have this message. The others may refuse it, ignore it or mean something else."""
        request = ObpMessage(_GET_NONLINEARITY, version=_SECOND_GENERATION)
        try:
            reply = self._bus.channel.exchange(request, _NONLINEARITY_WAIT_S)
        except (Refused, Garbled, InstrumentFault, TimeoutError):
            return []
        return [float(each) for each in np.frombuffer(reply.data, "<f4")[1:]]  # the first number is not a coefficient


class LegacyUsbUnit(PythonUnit):
    def __init__(self, device: Any, bus: LegacyBus, verify_exposure: bool) -> None:
        super().__init__(device, bus)
        self._protocol = self._spectrometer.protocol
        self._verify_exposure = verify_exposure and facts_of(self.model).reports_exposure

    def prepare(self) -> SwitchableParts:
        from seabreeze.pyseabreeze.features.thermoelectric import ThermoElectricFeatureOOI

        super().prepare()
        self._get_in_step()
        cooler = ThermoElectricFeatureOOI(self._device._transport.protocol, 0) if facts_of(self.model).cooler else None
        return SwitchableParts(lamp=partial(self._protocol.send, _SET_LAMP), cooler=cooler)

    def nonlinearity(self) -> Sequence[float]:
        return read_nonlinearity(self._features.eeprom.eeprom_read_slot)

    def exposure_in_force_us(self) -> int | None:
        if not self._verify_exposure:
            return None
        return int(struct.unpack_from("<2xI", self._protocol.query(_STATUS, size=16))[0])

    def _get_in_step(self) -> None:
        """A frame still being exposed for an earlier process would put every later frame one request behind."""
        exposure_us = max(_TRIAL_EXPOSURE_US, self.detector.exposure_range_us[0])
        self._spectrometer.set_integration_time_micros(exposure_us)
        for _ in range(_FAILING_FIRST_READS):
            with suppress(OSError):
                self._read_and_drain(exposure_us)
                return
        self._read_and_drain(exposure_us)

    def _read_and_drain(self, exposure_us: int) -> None:
        try:
            self._spectrometer.get_intensities()
        finally:
            time.sleep(3 * exposure_us / 1e6)  # if that frame was the old one, ours comes now
            self._bus.drain()


class ObpUsbUnit(ObpUnit):
    """Spectra come through the library, which has no lamp, shutter, cooler or buffer for these."""

    def __init__(self, device: Any, bus: ObpBus) -> None:
        super().__init__(bus.channel)
        self._library, self._bus, self._spectrometer = PythonUnit(device, bus), bus, device.f.spectrometer
        self.model, self.serial, self.detector = self._library.model, self._library.serial, self._library.detector

    def _raw_counts(self, wait_s: float) -> FloatArray:
        try:
            return self._library.spectrum(wait_s).counts
        except struct.error as error:
            raise InstrumentFault(f"A frame had the wrong length. {advice.OUT_OF_STEP}") from error

    def _buffered_frame(self, wait_s: float) -> bytes:
        self._bus.wait_s = wait_s
        return bytes(self._spectrometer._get_spectrum_raw())  # the public call throws the metadata away

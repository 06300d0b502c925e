"""Units through cseabreeze, the vendor's compiled library. Its transfers cannot be inspected, nor its reads bounded."""

from contextlib import suppress
from typing import Any

from seabreeze.cseabreeze import SeaBreezeAPI, SeaBreezeError

from ..ocean.models import canonical
from ..ocean.unit import Garbled, OceanUnit, SwitchableParts, UnitSpectrum
from ..protocol import Unavailable
from .candidate import UsbCandidate
from .units import SeabreezeUnit

_WHOLE_MILLISECONDS = ("USB2000", "HR2000", "QE65000", "NIRQUEST256", "NIRQUEST512")


def find_candidates() -> list[UsbCandidate]:
    return [CompiledCandidate(device) for device in SeaBreezeAPI().list_devices()]


class CompiledCandidate:
    def __init__(self, device: Any) -> None:
        self._device, self.model = device, canonical(device.model)

    def open(self) -> OceanUnit:
        try:
            self._device.open()
        except SeaBreezeError as error:
            raise Unavailable("absent", f"cseabreeze cannot open the {self.model} ({error}).") from error
        return CompiledUnit(self._device, 1000 if self.model in _WHOLE_MILLISECONDS else 1)

    def release(self, reset: bool) -> None:
        with suppress(SeaBreezeError):
            self._device.close()


class CompiledUnit(SeabreezeUnit):
    _refusal = SeaBreezeError

    def prepare(self) -> SwitchableParts:
        super().prepare()
        features = self._features
        if features.spectrum_processing:
            features.spectrum_processing.set_scans_to_average(1)
            features.spectrum_processing.set_boxcar_width(0)
        if features.fast_buffer:
            features.fast_buffer.set_buffering_enable(False)
        return SwitchableParts(
            lamp=features.strobe_lamp and features.strobe_lamp.enable_lamp,
            shutter=features.shutter and features.shutter.set_shutter_open,
            cooler=features.thermo_electric,
        )

    def spectrum(self, wait_s: float) -> UnitSpectrum:
        if self._features.data_buffer:
            self._features.data_buffer.clear()
        spectrum = super().spectrum(wait_s)
        if spectrum.counts.min() == spectrum.counts.max() < self.detector.full_scale:
            raise Garbled("A frame was flat, which no detector gives.")
        return spectrum

    def answers(self) -> bool:
        """Not asked: the library would wait for days."""
        return False

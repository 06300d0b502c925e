"""What is done with an Ocean unit once it is found: describe it, set it, read it and leave it dark."""

import math
import time
from contextlib import suppress

import numpy as np
import structlog
from pydantic import Field

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.instrument import USUAL_SETTLE_S, Instrument
from ...core.limits import MAX_INTEGRATION_MS
from ...core.settings import Settings
from ...core.value import Value
from ..coefficients import Coefficients, evaluate, plausible_nonlinearity, plausible_wavelengths
from ..protocol import InstrumentFault, Readout, SettingRefused, check_exposure
from . import advice
from .models import facts_of, pixel_layout
from .unit import CutOff, Garbled, OceanUnit, Refused

EXPOSURE_TOLERANCE = 0.005
REPLY_MARGIN_S = 1.0
ATTEMPTS = 4
THERMOMETER_PERIOD_S = 2.0
CONFIRMATION_PERIOD_S = 0.05

log = structlog.get_logger()


class OceanOptions(Value):
    wavelength_coefficients: Coefficients | None = None  # over the 0-based pixel, as on Ocean's sheet
    nonlinearity: Coefficients | None = None
    full_scale: float | None = Field(None, gt=0)
    stale_frames: int = Field(2, ge=0, le=100)
    settle_s: float = Field(USUAL_SETTLE_S, ge=0, le=5)  # the longest that a new exposure takes to apply
    lamp: bool = True  # false where nothing is wired to the line, so that no dark relies on it
    shutter: bool = True


class WrongExposure(Garbled):
    """A frame says that it was not exposed as the unit was told."""


class OceanSession:
    def __init__(self, unit: OceanUnit, options: OceanOptions) -> None:
        self._unit, self._options = unit, options
        parts = unit.prepare()
        self._lamp = parts.lamp if options.lamp else None
        self._shutter = parts.shutter if options.shutter else None
        self._cooler = parts.cooler
        shortest_us, longest_us = unit.detector.exposure_range_us
        self._range_ms = (shortest_us / 1000, min(longest_us / 1000, MAX_INTEGRATION_MS))
        self._exposure_us = 0
        self._running_us = 0  # the longest exposure that may still be under way
        self._applied_by_s = 0.0  # until when a frame may have an earlier exposure
        self._frame_due_s = 0.0
        self._stale_left = 0
        self._detector_c: float | None = None
        self._thermometer_due_s = 0.0

    def describe(self) -> Instrument:
        unit, detector = self._unit, self._unit.detector
        active, masked = pixel_layout(unit.model, detector.pixels, detector.dark_pixels)
        full_scale = self._options.full_scale or facts_of(unit.model).full_scale or detector.full_scale
        return Instrument(
            model=unit.model,
            serial=unit.serial,
            raw_axis=self._wavelengths_nm(slice(*active)),
            active_pixels=active,
            masked_pixels=masked,
            full_scale=full_scale,
            nonlinearity=self._nonlinearity(full_scale),
            integration_range_ms=self._range_ms,
            has_lamp=self._lamp is not None,
            has_shutter=self._shutter is not None,
            has_cooler=self._cooler is not None,
            stale_frames=self._options.stale_frames,
            settle_s=0.0 if unit.frames_prove_exposure else self._options.settle_s,
            transfer_s=2 * unit.transfer_s,  # a garbled frame is asked for again
        )

    def configure(self, settings: Settings) -> None:
        exposure_us = self._settable_us(settings.integration_ms)
        try:
            self._switch(settings)
            self._unit.set_exposure(exposure_us)  # last, since it restarts a buffered unit's acquisition
            self._confirm_exposure(exposure_us)
        except Refused as error:
            raise SettingRefused(f"The {self._unit.model} refused {error}. Choose another value.") from error
        if exposure_us != self._exposure_us:
            queued_s = self._options.stale_frames * (self._running_us / 1e6 + self._unit.transfer_s)
            self._applied_by_s = time.monotonic() + self._options.settle_s + queued_s
        self._exposure_us, self._running_us = exposure_us, max(exposure_us, self._running_us)
        self._stale_left = self._options.stale_frames

    def read(self) -> Readout:
        for _ in range(ATTEMPTS):
            try:
                return self._read_at_set_exposure()
            except Garbled as error:
                log.warning("frame discarded", cause=str(error))
                last = error
            except CutOff as error:
                raise InstrumentFault(f"{error} {advice.CUT_OFF}") from error
            except TimeoutError as error:
                cause = advice.ANSWERS_WITHOUT_FRAMES if self._unit.answers() else advice.MUTE
                raise InstrumentFault(f"{error} {cause}") from error
        cause = advice.SETTINGS_LOST if isinstance(last, WrongExposure) else advice.SPOILED_REPEATEDLY
        raise InstrumentFault(f"{last} {cause}") from last

    def switch_lamp_off(self) -> None:
        """A stop may come in mid-exposure, and some units hear nothing until that frame has been sent."""
        with suppress(Exception):  # the unit may be gone, and each library says so in its own way
            while self._lamp:
                with suppress(TimeoutError, Garbled):
                    self._lamp(False)
                    return
                if time.monotonic() > self._frame_due_s:
                    return

    def _confirm_exposure(self, exposure_us: int) -> None:
        deadline_s = time.monotonic() + self._options.settle_s
        while (in_force_us := self._unit.exposure_in_force_us()) is not None:
            if math.isclose(in_force_us, exposure_us, rel_tol=EXPOSURE_TOLERANCE):
                return
            if time.monotonic() > deadline_s:
                raise Refused(f"the exposure (it stayed at {in_force_us / 1000:g} ms)")
            time.sleep(CONFIRMATION_PERIOD_S)

    def _read_at_set_exposure(self) -> Readout:
        while True:
            applied = time.monotonic() >= self._applied_by_s
            try:
                return self._read_once(applied)
            except WrongExposure:
                if applied:
                    raise

    def _read_once(self, applied: bool) -> Readout:
        self._read_thermometer()  # first, so that nothing delays a frame once it is here
        wait_s = (self._running_us + self._exposure_us) / 1e6 + REPLY_MARGIN_S
        self._frame_due_s = time.monotonic() + wait_s + self._unit.transfer_s
        counts, exposure_us = self._unit.spectrum(wait_s)
        if counts.size != self._unit.detector.pixels:
            raise Garbled(f"A frame had {counts.size} pixels, not {self._unit.detector.pixels}.")
        if self._stale_left:
            self._stale_left -= 1
        elif exposure_us is not None and not math.isclose(exposure_us, self._exposure_us, rel_tol=EXPOSURE_TOLERANCE):
            raise WrongExposure(
                f"A frame was exposed for {exposure_us / 1000:g} ms, not {self._exposure_us / 1000:g} ms."
            )
        elif applied:
            self._running_us = self._exposure_us
        return Readout(counts, self._detector_c)

    def _read_thermometer(self) -> None:
        if self._cooler and time.monotonic() >= self._thermometer_due_s:
            celsius = self._cooler.read_temperature_degrees_celsius()
            self._detector_c = celsius if math.isfinite(celsius) else None
            self._thermometer_due_s = time.monotonic() + THERMOMETER_PERIOD_S

    def _switch(self, settings: Settings) -> None:
        if self._cooler:
            if settings.cooler_c is not None:
                self._cooler.set_temperature_setpoint_degrees_celsius(settings.cooler_c)
            self._cooler.enable_tec(settings.cooler_c is not None)
        if self._lamp:
            self._lamp(settings.lamp_on)
        if self._shutter:
            self._shutter(settings.shutter_open)

    def _settable_us(self, integration_ms: float) -> int:
        """The libraries truncate in silence, which would scale every reflectance wrongly."""
        model = self._unit.model
        check_exposure(model, integration_ms, self._range_ms)
        step_us = self._unit.detector.exposure_step_us
        exposure_us = round(integration_ms * 1000 / step_us) * step_us
        if not math.isclose(exposure_us, integration_ms * 1000, rel_tol=EXPOSURE_TOLERANCE):
            raise SettingRefused(
                f"The {model} cannot expose for {integration_ms:g} ms. Choose a multiple of {step_us / 1000:g} ms."
            )
        return exposure_us

    def _wavelengths_nm(self, active: slice) -> FloatArray:
        given, pixels = self._options.wavelength_coefficients, self._unit.detector.pixels
        with suppress(ValueError):
            axis = evaluate(given, np.arange(float(pixels))) if given else self._unit.wavelengths_nm()
            if np.shape(axis) == (pixels,) and np.isfinite(axis).all() and plausible_wavelengths(axis[active]):
                return axis
        source = "in the device URI" if given else f"stored in {self._unit.model} {self._unit.serial}"
        raise UserError(
            f"The wavelength coefficients {source} do not give rising wavelengths in nanometres. Put those of the "
            "unit's calibration sheet in the device URI, constant first: wavelength_coefficients=C0,C1,C2,C3."
        )

    def _nonlinearity(self, full_scale: float) -> tuple[float, ...]:
        if given := self._options.nonlinearity:
            if plausible_nonlinearity(given, full_scale):
                return given
            raise UserError(
                f"The nonlinearity in the device URI is not usable up to {full_scale:g} counts. "
                "Give its constant first, or lower full_scale to the range that it was fitted over."
            )
        with suppress(ValueError):
            stored = tuple(self._unit.nonlinearity())
            if not stored or plausible_nonlinearity(stored, full_scale):
                return stored
        log.warning("stored nonlinearity is not usable up to full scale, so counts stay uncorrected")
        return ()

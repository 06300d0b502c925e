"""One instrument's darks and references, kept by setting and across restarts."""

import hashlib
import time
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

from ...core.calibration import Calibration, Capture, Dark, Reference
from ...core.clock import CLOCK_SLACK_S, computer_boot_id, is_date_certain, steady_s
from ...core.instrument import Instrument
from ...core.settings import Probe, Settings
from ...core.value import Value
from ...engine.captures.dark import DarkLadder
from ...formats.sealed import Sealed

UNKNOWN_AGE_S = 1e9  # past any limit
_MOST_KEPT = 64
_MOST_END_PIXELS = 4
AnyCapture = TypeVar("AnyCapture", bound=Capture)


def calibration_path(folder: Path, instrument: Instrument) -> Path:
    identity = repr((instrument.name, instrument.active_pixels, instrument.masked_pixels, instrument.nonlinearity))
    return folder / f"{hashlib.sha256(identity.encode() + instrument.raw_axis.tobytes()).hexdigest()[:16]}.json"


def wider_layouts(instrument: Instrument) -> list[Instrument]:
    """The unit as it is, then with more end pixels. A driver drops them when real frames show that they are not lit."""
    (start, stop), pixels = instrument.active_pixels, instrument.raw_axis.size
    starts = range(start, max(start - _MOST_END_PIXELS, 0) - 1, -1)
    stops = range(stop, min(stop + _MOST_END_PIXELS, pixels) + 1)
    return [instrument.model_copy(update={"active_pixels": span}) for span in product(starts, stops)]


class FilledDark(Value):
    """The shortest exposure at which dark current alone fills the detector."""

    integration_ms: float
    cooler_c: float | None


class CalibrationStore(Sealed):
    format_version = 2

    darks: tuple[Dark, ...] = ()
    references: tuple[Reference, ...] = ()  # the latest first
    filled_dark: FilledDark | None = None
    lit_masked_pixels: tuple[int, ...] = ()  # which the driver calls masked, and a reference showed to gain light
    computer_boot_id: str | None = None  # of the steady clock that the captures are on, where that is known

    @classmethod
    def migrated(cls, content: dict[str, Any], from_version: int) -> dict[str, Any]:
        """Version 1 kept a guess at the lamp's change. It was made on tissue, where blood gives the same."""
        return {name: value for name, value in content.items() if (from_version, name) != (1, "lamp_shift")}

    def trusted(self, instrument: Instrument) -> Instrument:
        """The instrument, without the masked pixels that turned out to gain light."""
        masked = tuple(pixel for pixel in instrument.masked_pixels if pixel not in self.lit_masked_pixels)
        return instrument.model_copy(update={"masked_pixels": masked})

    def calibration_for(self, settings: Settings, probe: Probe) -> Calibration:
        reference, filled = self.reference_for(probe), self.filled_dark
        tiles = (each for each in self.references if each.geometry != "phantom")
        return Calibration(
            dark=self.dark_for(settings),
            reference=reference,
            tile=next(tiles, None) if reference and reference.geometry == "phantom" else None,
            dark_fills_from_ms=filled.integration_ms if filled and filled.cooler_c == settings.cooler_c else None,
        )

    def dark_for(self, settings: Settings) -> Dark | None:
        wanted = (settings.integration_ms, settings.cooler_c)
        return next((_aged(dark) for dark in self.darks if (dark.integration_ms, dark.cooler_c) == wanted), None)

    def reference_for(self, probe: Probe) -> Reference | None:
        return next((_aged(reference) for reference in self.references if reference.serves(probe)), None)

    def with_darks(self, ladder: DarkLadder) -> "CalibrationStore":
        longest, filled = ladder.darks[0], self.filled_dark
        if ladder.fills_from_ms:
            filled = FilledDark(integration_ms=ladder.fills_from_ms, cooler_c=longest.cooler_c)
        elif filled and filled.cooler_c == longest.cooler_c and longest.integration_ms >= filled.integration_ms:
            filled = None
        taken_ms = {dark.integration_ms for dark in ladder.darks}

        def is_replaced(dark: Dark) -> bool:
            is_filled = ladder.fills_from_ms is not None and dark.integration_ms >= ladder.fills_from_ms
            return dark.cooler_c == longest.cooler_c and (dark.integration_ms in taken_ms or is_filled)

        darks = (*ladder.darks, *(dark for dark in self.darks if not is_replaced(dark)))
        return self.model_copy(update={"darks": darks[:_MOST_KEPT], "filled_dark": filled})

    def with_reference(self, reference: Reference, is_new: bool, lamp_changed: bool) -> "CalibrationStore":
        """The last of each geometry is kept, even when it is out of use, so that its target can be recognised.

        With `is_new` the others are dropped, since they are of a target or a lamp that is gone.
        """
        replaced = (reference.probe, reference.geometry)
        kept = [] if is_new else [each for each in self.references if (each.probe, each.geometry) != replaced]
        if lamp_changed:
            kept = [each.model_copy(update={"lamp_changed": True}) for each in kept]
        return self.model_copy(update={"references": (reference, *kept)[:_MOST_KEPT]})

    def without_masked_pixels(self, lit_pixels: list[int]) -> "CalibrationStore":
        """The darks still hold. The references go, since light on those pixels was taken off them as an offset."""
        darks = []
        for dark in self.darks:
            if dark.masked_counts:
                kept = {pixel: counts for pixel, counts in dark.masked_counts.items() if pixel not in lit_pixels}
                level = fmean(kept.values()) if kept else None
                darks.append(dark.model_copy(update={"masked_counts": kept, "masked_level": level}))
        lit = (*self.lit_masked_pixels, *lit_pixels)
        return self.model_copy(update={"darks": tuple(darks), "references": (), "lit_masked_pixels": lit})

    def cropped(self, stored: Instrument, present: Instrument) -> "CalibrationStore":
        """For calibrations that were stored under one of the wider layouts."""
        first, pixels = present.active_pixels[0] - stored.active_pixels[0], present.axis.size

        def crop(capture: AnyCapture, bad_pixels: str) -> AnyCapture:
            moved = getattr(capture, bad_pixels) - first
            kept = {
                "counts": capture.counts[first : first + pixels],
                bad_pixels: moved[(moved >= 0) & (moved < pixels)],
            }
            return capture.model_copy(update=kept)

        darks = tuple(crop(dark, "hot_pixels") for dark in self.darks)
        references = tuple(crop(reference, "dead_pixels") for reference in self.references)
        return self.model_copy(update={"darks": darks, "references": references})

    def reloaded(self) -> "CalibrationStore":
        """For calibrations from an earlier run, whose steady clock may have been another."""
        darks = tuple(map(self._on_this_clock, self.darks))
        references = tuple(map(self._on_this_clock, self.references))
        return self.model_copy(update={"darks": darks, "references": references})

    def _on_this_clock(self, capture: AnyCapture) -> AnyCapture:
        """Take the older of the ages that the date and the steady clock give. One that neither can give is expired."""
        age_s = time.time() - capture.taken_unix_s
        if self.computer_boot_id is None:
            is_of_this_boot = abs(steady_s() - capture.taken_s - age_s) < CLOCK_SLACK_S
        else:
            is_of_this_boot = self.computer_boot_id == computer_boot_id()
        is_known = age_s >= -CLOCK_SLACK_S and (is_of_this_boot or is_date_certain())
        taken_s = steady_s() - (max(age_s, 0) if is_known else UNKNOWN_AGE_S)
        return capture.model_copy(update={"taken_s": min(taken_s, capture.taken_s)})


def _aged(capture: AnyCapture) -> AnyCapture:
    """Age a capture if the date has jumped ahead: with no clock battery, a computer learns late how long it was off."""
    by_date_s = steady_s() - (time.time() - capture.taken_unix_s)
    return capture.model_copy(update={"taken_s": by_date_s}) if by_date_s < capture.taken_s - CLOCK_SLACK_S else capture

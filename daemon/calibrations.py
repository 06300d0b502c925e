"""One instrument's darks and references, kept by setting and across restarts."""

import hashlib
import time
from pathlib import Path
from typing import TypeVar

from ..core.calibration import Capture, Dark, Reference
from ..core.instrument import Instrument
from ..core.settings import Probe, Settings
from ..core.value import Value
from ..engine.lamp import MOST_SHIFT
from .clock import steady_s

CLOCK_SLACK_S = 60.0
_EXPIRED_S = 1e9
_MOST_KEPT = 64
Kept = TypeVar("Kept", bound=Capture)


def calibration_path(folder: Path, instrument: Instrument) -> Path:
    identity = repr((instrument.name, instrument.active_pixels, instrument.masked_pixels, instrument.nonlinearity))
    return folder / f"{hashlib.sha256(identity.encode() + instrument.raw_axis.tobytes()).hexdigest()[:16]}.json"


class Shelf(Value):
    darks: tuple[Dark, ...] = ()
    references: tuple[Reference, ...] = ()
    lamp_shift: float = 0.0

    def dark_for(self, settings: Settings) -> Dark | None:
        wanted = (settings.integration_ms, settings.cooler_c)
        return next((_aged(dark) for dark in self.darks if (dark.integration_ms, dark.cooler_c) == wanted), None)

    def reference_for(self, probe: Probe) -> Reference | None:
        """A sphere lights the fiber in the same way at any separation."""
        for reference in self.references:
            if reference.probe == probe or (
                reference.geometry == "sphere" and reference.probe.fiber_um == probe.fiber_um
            ):
                return _aged(reference)
        return None

    def with_darks(self, darks: list[Dark]) -> "Shelf":
        replaced = {(dark.integration_ms, dark.cooler_c) for dark in darks}
        kept = [dark for dark in self.darks if (dark.integration_ms, dark.cooler_c) not in replaced]
        return self.model_copy(update={"darks": (*darks, *kept)[:_MOST_KEPT]})

    def with_reference(self, reference: Reference) -> "Shelf":
        """If the lamp has drifted, the other settings' references are of a lamp that is gone."""
        valid = self.references if abs(self.lamp_shift) <= MOST_SHIFT else ()
        kept = [other for other in valid if other.probe != reference.probe]
        return self.model_copy(update={"references": (reference, *kept)[:_MOST_KEPT], "lamp_shift": 0.0})

    def reloaded(self) -> "Shelf":
        """For a shelf from an earlier run, whose steady clock may have been another."""
        darks, references = tuple(map(_rebased, self.darks)), tuple(map(_rebased, self.references))
        return self.model_copy(update={"darks": darks, "references": references})


def _rebased(capture: Kept) -> Kept:
    """Each clock gives a least age, even across a reboot. A date in the future gives no age at all."""
    age_s = time.time() - capture.taken_unix_s
    taken_s = steady_s() - (_EXPIRED_S if age_s < -CLOCK_SLACK_S else max(age_s, 0))
    return capture.model_copy(update={"taken_s": min(taken_s, capture.taken_s)})


def _aged(capture: Kept) -> Kept:
    """A computer with no clock battery learns only later how long it was off."""
    by_date_s = steady_s() - (time.time() - capture.taken_unix_s)
    return capture.model_copy(update={"taken_s": by_date_s}) if by_date_s < capture.taken_s - CLOCK_SLACK_S else capture

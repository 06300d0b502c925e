"""Whether the dark and the reference still hold for a frame."""

from ...core.frame import Frame
from ...core.reasons import Reason
from ...core.rules import Rules
from ...core.settings import Quantity
from ...core.setup import Setup


def is_reference_needed(rules: Rules, model_takes: Quantity | None) -> bool:
    return rules.needs_reference if model_takes is None else model_takes != "counts"


class CalibrationChecks:
    def __init__(self, setup: Setup, needs_reference: bool) -> None:
        self._dark, self._rules = setup.calibration.dark, setup.rules
        self._reference, self._needs_reference = setup.calibration.reference, needs_reference
        read_noise = self._dark.read_noise if self._dark else 0.0
        self._dark_max_age_s = self._dark.max_age_s(setup.rules) if self._dark else 0.0
        self._most_drift = max(8 * read_noise, 0.003 * setup.instrument.full_scale)

    def reasons(self, frame: Frame, masked_level: float | None) -> list[Reason]:
        reasons = []
        if self._dark is None:
            reasons.append(Reason.DARK_MISSING)
        else:
            if frame.stamp_s - self._dark.taken_s > self._dark_max_age_s:
                reasons.append(Reason.DARK_OLD)
            # Age must not hide drift, since a measurement may outlast its dark.
            if _apart(masked_level, self._dark.masked_level, self._most_drift) or _apart(
                frame.detector_c, self._dark.detector_c, self._rules.dark_max_drift_c
            ):
                reasons.append(Reason.DARK_DRIFTED)
        if self._needs_reference:
            if self._reference is None:
                reasons.append(Reason.REFERENCE_MISSING)
            elif frame.stamp_s - self._reference.taken_s > self._rules.reference_max_age_s:
                reasons.append(Reason.REFERENCE_OLD)
            elif self._reference.lamp_changed:
                reasons.append(Reason.LAMP_DRIFT)
        return reasons


def _apart(now: float | None, then: float | None, most: float) -> bool:
    return now is not None and then is not None and abs(now - then) > most

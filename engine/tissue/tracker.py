"""Follows one subject's tissue from frame to frame."""

from ...core.arrays import FloatArray
from ...core.frame import Frame
from ...core.reasons import DARK_REASONS, Reason, in_order
from ...core.setup import Setup
from ...core.tissue import BLIND_READING, CHANGE_NAMES, Absence, Cause, Changes, TissueReading, ValueName
from ..result import Step
from .baseline import Baseline, Continuity, is_same_optics
from .ucln import Ucln, chromophores_resolved

# A reference, a model and the daily check play no part in a change of the light.
_SPOILING = DARK_REASONS | {Reason.ROOM_LIGHT, Reason.NOT_TISSUE}
_DIMMEST_SHARE = 0.01  # of the brightest band in the range, below which a filter's edge lies in it
_DIMMEST_READ_NOISES = 2.0


class TissueTracker:
    """It outlasts engines, so that a new dark or exposure keeps the baseline. Make a new one for each subject or run.

    It takes a baseline from the first good frames, and again whenever the probe has slipped or been lifted. A `fixed`
    baseline is kept whatever happens.
    """

    def __init__(self, fixed: Baseline | None = None) -> None:
        self._is_fixed = fixed is not None
        self._baseline = fixed or Baseline()
        self._complete = bool(fixed and fixed.frames)
        self._number = int(self._complete)
        self._continuity = Continuity()
        self._setup: Setup | None = None
        self._ucln: Ucln | None = None
        self._lacking: tuple[Cause, ...] = ()  # why this setup gives no changes at all
        self._baseline_bands: FloatArray | None = None  # at the present exposure
        self._dimmest_counts = 0.0

    @property
    def placement(self) -> int:
        """How often the probe had slipped or lifted by the last good frame."""
        return self._continuity.placement

    def take_baseline(self) -> None:
        """Start again from the next good frames."""
        self._baseline, self._complete, self._baseline_bands = Baseline(), False, None

    def follow(self, setup: Setup, frame: Frame, step: Step) -> TissueReading:
        """For every frame, in order, with the setup of the engine that gave the step."""
        if setup is not self._setup:
            self._use(setup)
        spoiling = self._lacking or spoiling_reasons(step)
        self._continuity.note_frame(setup, frame.stamp_s, step.light, spoiling)
        changes = spoiling or self._changes(setup, frame.stamp_s, step.light)
        if setup.blind:
            return BLIND_READING
        absent: dict[ValueName, tuple[Cause, ...]] = {}
        if isinstance(changes, tuple):
            absent = dict.fromkeys(CHANGE_NAMES, changes)
        elif changes.oxcco_um is None:
            absent["oxcco_um"] = (Absence.RANGE,)
        saturation, pulse = step.saturation, step.pulse
        if isinstance(saturation, tuple):
            absent["saturation"] = saturation
        if isinstance(pulse, tuple):
            absent["pulse"] = pulse
        return TissueReading(
            None if isinstance(changes, tuple) else changes,
            None if isinstance(saturation, tuple) else saturation,
            None if isinstance(pulse, tuple) else pulse,
            absent,
        )

    def _use(self, setup: Setup) -> None:
        if self._setup and not is_same_optics(self._setup, setup):
            self.take_baseline()
        axis, separation_mm, dark = setup.instrument.axis, setup.probe.separation_mm, setup.calibration.dark
        found = {
            Absence.FINISHED_SPECTRA: setup.instrument.finished,
            Absence.RANGE: not chromophores_resolved(axis),
            Absence.SEPARATION_UNSTATED: not separation_mm,
        }
        self._setup, self._lacking = setup, tuple(absence for absence, applies in found.items() if applies)
        if separation_mm and not self._lacking:
            self._ucln = Ucln(axis, separation_mm * setup.rules.path_length_factor)
        self._baseline_bands, self._dimmest_counts = None, _DIMMEST_READ_NOISES * dark.read_noise if dark else 0.0

    def _changes(self, setup: Setup, stamp_s: float, light: FloatArray) -> Changes | tuple[Cause, ...]:
        assert self._ucln is not None
        exposure_ms, bands = setup.settings.integration_ms, self._ucln.bands(light)
        if not self._is_lit(bands):
            self._continuity.note_frame(setup, stamp_s, light, (Absence.RANGE_DIM,))
            return (Absence.RANGE_DIM,)
        if self._continuity.is_broken_at(setup, light) and not self._is_fixed:
            self.take_baseline()
        if not self._complete:
            if self._is_fixed:
                return (Absence.NO_BASELINE,)
            self._baseline.add(light, exposure_ms, stamp_s, self.placement)
            if not self._baseline.lasts(setup.rules.baseline_s):
                return (Absence.TAKING_BASELINE,)
            self._complete, self._number = True, self._number + 1
        if self._baseline_bands is None:
            self._baseline_bands = self._ucln.bands(self._baseline.light(exposure_ms))
        if self._is_fixed and not self._is_lit(self._baseline_bands):
            return (Absence.NO_BASELINE,)
        hbo2_um, hhb_um, *oxcco_um = self._ucln.changes_um(self._baseline_bands, bands)
        factor, moved = setup.rules.path_length_factor, self._baseline.placements != {self.placement}
        return Changes(hbo2_um, hhb_um, oxcco_um[0] if oxcco_um else None, factor, self._number, moved)

    def _is_lit(self, bands: FloatArray) -> bool:
        least, most = bands.item(bands.argmin()), bands.item(bands.argmax())
        return bool(least > max(_DIMMEST_SHARE * most, self._dimmest_counts, 0.0))


def spoiling_reasons(step: Step) -> tuple[Reason, ...]:
    """Why this frame's own light cannot be compared with another's."""
    if not (step.faults or step.calibration_reasons or step.flags):
        return ()
    others = _SPOILING.intersection([*step.calibration_reasons, *step.flags])
    return in_order([*step.faults, *others])

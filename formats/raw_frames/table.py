"""A table of raw frames, with the setup that the engine needs to judge them."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.instrument import TABLE, Instrument
from ...core.rules import Rules
from ...core.settings import Probe, Settings
from ...core.setup import Setup
from ...core.study import Study
from ...core.text import printable
from .calibration import CalibrationReader
from .counts import check_values, converter_size, refuse_finished
from .options import RawOptions, Spelling, only_value, settle
from .times import read_times_s, usual_spacing_s

_WAVELENGTHS_NM = (150.0, 3000.0)
_CLOCK_SLACK = 1.1  # times are rounded, and a computer stamps frames unevenly


@dataclass(frozen=True, eq=False)
class RawTable:
    setup: Setup
    times_s: FloatArray
    counts: FloatArray  # float32, frames by pixels


def read_raw_table(study: Study, options: RawOptions, spell: Spelling) -> RawTable:
    """Everything is checked here, so that a fault in any row shows before the first frame is judged."""
    times_s = read_times_s(study, spell)
    _check_axis(study)
    check_values(study, options.full_scale, spell)
    refuse_finished(study, options.full_scale, spell)
    only_value(study, "subject")  # one person's frames must not be averaged with the next one's
    exposure_ms, probe = _exposure_and_probe(study, options, spell)
    spacing_s = usual_spacing_s(times_s)
    if exposure_ms / 1000 > _CLOCK_SLACK * max(spacing_s, float(np.diff(times_s).mean())):
        raise UserError(
            f"The frames of {study.name} are {spacing_s:.3g} s apart, too close for an exposure of {exposure_ms:g} ms. "
            f"Check that {spell('integration_ms')} is in milliseconds, and time_s in seconds."
        )
    instrument = Instrument(
        model=TABLE,
        serial=printable(only_value(study, "instrument") or ""),
        raw_axis=study.axis,
        active_pixels=(0, study.axis.size),
        full_scale=options.full_scale or converter_size(float(study.spectra.max())),
        full_scale_known=options.full_scale is not None,
        stale_frames=0,
        transfer_s=max(spacing_s - exposure_ms / 1000, 0.0),
        origin=study.origin,
        replayed=True,
    )
    setup = Setup(
        instrument=instrument,
        settings=Settings(integration_ms=exposure_ms, cooler_c=None),
        probe=probe,
        site=only_value(study, "site") or "",
        rules=Rules(needs_reference=False),
    )
    calibration = CalibrationReader(study, setup, float(times_s[-1]), options, spell).read()
    return RawTable(setup.model_copy(update={"calibration": calibration}), times_s, study.spectra.astype(np.float32))


def _check_axis(study: Study) -> None:
    if study.axis_unit != "nm":
        raise UserError(f"The axis of {study.name} is in {study.axis_unit}. Export the frames with wavelengths in nm.")
    first, last = study.axis[[0, -1]]
    if first < _WAVELENGTHS_NM[0] or last > _WAVELENGTHS_NM[1]:
        raise UserError(
            f"The axis of {study.name} runs from {first:g} to {last:g}, which cannot be nanometres. "
            "Head each column of counts with its wavelength in nm, and delete any that only pad the frame."
        )


def _exposure_and_probe(study: Study, options: RawOptions, spell: Spelling) -> tuple[float, Probe]:
    """Also refuses options that are missing, or that would go unused."""
    exposure_ms = settle(study, "integration_ms", options.integration_ms, spell("integration_ms"))
    separation_mm = settle(study, "separation_mm", options.separation_mm, spell("separation_mm"))
    fiber_um = settle(study, "fiber_um", options.fiber_um, spell("fiber_um"))
    needed = {
        f"{spell('dark')} (counts or a file; 0 if the dark is already off)": options.dark,
        f"{spell('integration_ms')} (each frame's exposure)": exposure_ms,
        f"{spell('separation_mm')} (from source to detector)": separation_mm,
    }
    if missing := [name for name, value in needed.items() if value is None]:
        raise UserError(f"{study.name} does not say how its frames were taken. Add {' and '.join(missing)}.")
    for name in ("reference_ms", "reference_dark"):
        if options.reference is None and name in options.given():
            raise UserError(f"{spell(name)} describes a reference. Add {spell('reference')}, or leave it out.")
    assert exposure_ms is not None
    return exposure_ms, Probe(separation_mm=separation_mm, fiber_um=fiber_um)

"""A study from a vendor's numbers, with what the file says that they are."""

import re

import numpy as np

from ...core.arrays import FloatArray
from ...core.axis_units import unit_named, unit_to_keep
from ...core.errors import UserError
from ...core.limits import MAX_FILE_BYTES, MAX_PIXELS, MAX_SPECTRA
from ...core.study import Study
from ..source import Text
from ..stack import with_facts
from ..tables.axis import in_rising_order

_UNITS = {
    "absorbance": r"\b(?:absorbance|abs)\b|^a$|log ?\(?1/r",
    "reflectance": r"reflect|% ?r\b",
    "transmittance": r"transmi|\btrans\b|% ?t\b",
    "irradiance": r"irradiance",
    "Kubelka-Munk": r"kubelka",
}
_ROWS_COMPARED = 100
_DECIMALS = re.compile(r"[.,]\d+(?:E[-+]\d+)?$")


def stated_study(axis: FloatArray, spectra: FloatArray, name: str, axis_words: str, value_words: str = "") -> Study:
    """The words are the file's own for its axis and its values, such as `1/CM` and `ABSORBANCE`."""
    axis, spectra = in_rising_order(
        np.array(axis, float),
        np.ascontiguousarray(np.where(np.isfinite(spectra), spectra, np.nan), float),
        lambda point, message: UserError(f"{name}, point {point + 1}: {message}"),
        any_order=True,  # spliced spectrometers overlap
    )
    unit, units = unit_named(axis_words), units_named(value_words)
    return with_facts(
        Study(axis, spectra, name=name),
        axis_unit=unit_to_keep(axis_words, axis) if unit == "nm" else unit,
        units=units,
        # A reflectance may be in percent, and counts may still hold the dark: neither is surely such a quantity.
        quantity=units if units == "absorbance" else "",
    )


def units_named(words: str) -> str:
    if re.search("deriv", words, re.IGNORECASE):
        return ""
    return next((units for units, pattern in _UNITS.items() if re.search(pattern, words.strip().lower())), "")


def check_size(name: str, spectra: int, points: int) -> None:
    """For what a header claims, before any memory is taken for it."""
    if not 2 <= points <= MAX_PIXELS:
        raise UserError(f"{name} has {points:,} points, and a spectrum needs 2 to {MAX_PIXELS:,}. Check the export.")
    if spectra > MAX_SPECTRA or 8 * spectra * points > MAX_FILE_BYTES:
        raise UserError(f"{name} holds {spectra:,} spectra, too many to load at once. Split it.")


def cut_short(name: str, evidence: str) -> UserError:
    return UserError(f"{name} is cut short or damaged: {evidence}. Copy or export it again.")


def refuse_cut_number(text: Text) -> None:
    """For programs that write every number in one form: the last must have the form of those above it."""
    rows = [line for line in text.lines[-_ROWS_COMPARED:] if line.lstrip()[:1].isdigit()]
    decimals = [len(found[0]) if (found := _DECIMALS.search(row.rstrip()[-40:])) else 0 for row in rows]
    if text.lines[-1].strip() and len(set(decimals[:-1])) == 1 and decimals[-1] < decimals[0]:
        raise cut_short(text.name, "it ends in the middle of a number")

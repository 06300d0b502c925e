"""The unit of a spectrum's axis. One that nothing states is taken to be nanometres."""

import re

from .text import printable

_SPELLINGS = {
    "1/cm": r"1/cm|cm\^?\(?-1|cm⁻¹|wave[ _]?number|wellenzahl|raman",
    "um": r"micromet|micron|(?<![a-z])[uµμ]m(?![a-z])",
    "angstrom": r"[aå]ngstr",
    "nm": r"^$|nanomet|(?<![a-z])nm(?![a-z])|^wavelengths?$",
    "pixel": r"pixel",
}


def unit_named(words: str) -> str:
    """One spelling for each unit: `NANOMETERS` and `Wavelength (nm)` are both `nm`."""
    words = words.strip().lower()
    return next((unit for unit, pattern in _SPELLINGS.items() if re.search(pattern, words)), printable(words[:40]))


def other_unit_in(words: str) -> str:
    """For a title that may say anything. Blank unless it names a known unit other than nm."""
    unit = unit_named(words)
    return unit if unit in _SPELLINGS and not is_nm(unit) else ""


def is_nm(unit: str) -> bool:
    return unit == "nm"

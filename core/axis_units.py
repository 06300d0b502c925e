"""The unit of a spectrum's axis. One that nothing states is taken to be nanometres."""

import re

from .arrays import FloatArray
from .text import printable

_SILICON_NM = (150, 1200)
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


def unit_to_keep(words: str, axis: FloatArray) -> str:
    """For a study's `axis_unit`: another unit, or a stated nm that the numbers would leave in doubt."""
    says_nm = is_nm(unit_named(words)) and re.search("nm|nanomet", words.lower())
    return "nm" if says_nm and not looks_like_nm(axis) else other_unit_in(words)


def looks_like_nm(axis: FloatArray) -> bool:
    """Wavenumbers run further than a silicon detector sees, and the numbers of pixels start lower."""
    return bool(_SILICON_NM[0] <= axis[0] and axis[-1] <= _SILICON_NM[1])


def is_nm(unit: str) -> bool:
    return unit == "nm"

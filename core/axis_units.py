"""The unit of a spectrum's axis. One that nothing states is taken to be nanometres."""

import re

from .text import printable

_SPELLINGS = {
    "Raman shift": r"raman",
    "1/cm": r"1/cm|cm\^?\(?-1|cm⁻¹|wave[ _]?number",
    "um": r"micromet|micron|(?<![a-z])[uµμ]m(?![a-z])",
    "angstrom": r"[aå]ngstr",
    "pixel": r"pixel",
    "nm": r"^$|nanomet|(?<![a-z])nm(?![a-z])|^wavelengths?$",
}
OTHER_UNITS = _SPELLINGS.keys() - {"nm"}


def unit_named(words: str) -> str:
    """One spelling for each unit: `NANOMETERS` and `Wavelength (nm)` are both `nm`."""
    words = words.strip().lower()
    return next((unit for unit, pattern in _SPELLINGS.items() if re.search(pattern, words)), printable(words[:40]))

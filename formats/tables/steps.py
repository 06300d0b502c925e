"""The steps of one measurement, such as dark, reference, sample and absorbance, known by their titles."""

import re
from collections.abc import Mapping
from enum import Enum


class Step(Enum):
    """A title with the words of several is the first of them: `Reference Signal` is a reference."""

    ASIDE = "std|stdev|stddev|sd|sem|deviation|err|error|uncertainty|noise|snr|temp|temperature|humidity|timestamp"
    CORRECTED = "corrected|subtracted|minus|normalized|normalised|smoothed|calibrated"
    DARK = "dark|background|bg|bkg"
    REFERENCE = "ref|reference|white|blank|baseline"
    PROCESSED = "processed"
    ABSORBANCE = "absorbance|absorption|abs|od|absorbanz|absorbancia"
    REFLECTANCE = "reflectance|reflection|reflectivity|refl"
    TRANSMITTANCE = "transmittance|transmission|trans"
    IRRADIANCE = "irradiance|radiance"
    SAMPLE = "sample|raw|scope|intensity|intensities|counts|count|signal|adc|mean|average"


_QUANTITIES = (Step.ABSORBANCE, Step.REFLECTANCE, Step.TRANSMITTANCE, Step.IRRADIANCE)
_RESULTS = (Step.PROCESSED, *_QUANTITIES, Step.CORRECTED)  # the first that a file has is read
_WORDS = {step: frozenset(step.value.split("|")) for step in Step}
_FILLERS = "spectrum|spectra|spectral|data|value|values|scan|for|au|percent|pct|absolute|relative|unitless|standard"
_KNOWN_WORDS = frozenset(_FILLERS.split("|")).union(*_WORDS.values())
_UNIT = re.compile(r"[(\[](?:a\.? ?u\.?|arb.*|unitless|counts?|cts|adu|dn|od|abs|-|[^)\]]*[%/].*)?[)\]]", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_a-zA-Z]+")
_JAZ_LETTERS = {"D": Step.DARK, "R": Step.REFERENCE, "S": Step.SAMPLE, "P": Step.PROCESSED}
_LONGEST_TITLE = 60


def steps_of(titles: list[str]) -> dict[int, Step]:
    """By column. A title with any other word in it, such as `Sample 2` or `dark roast`, is the name of a spectrum."""
    if titles[0] == "W":  # elsewhere than in a Jaz file, single letters are names
        return {column: _JAZ_LETTERS[title] for column, title in enumerate(titles) if title in _JAZ_LETTERS}
    steps = {}
    for column, title in enumerate(titles):
        words = {word.lower() for word in _WORD.findall(_UNIT.sub(" ", title[:_LONGEST_TITLE]))}
        if words <= _KNOWN_WORDS and (step := next((step for step in Step if words & _WORDS[step]), None)):
            steps[column] = step
    return steps


def measured_columns(titles: list[str], steps: Mapping[int, Step], columns: list[int]) -> list[int]:
    """Those of the columns that are spectra of samples: of one measurement, its result, or failing that the sample."""
    named = [column for column in columns if column not in steps]
    found = {steps[column] for column in columns if column in steps}
    calibrations = found & {Step.DARK, Step.REFERENCE}
    best = next((step for step in (*_RESULTS, Step.SAMPLE) if step in found), None)
    if best is None or 2 * len(named) > len(columns):
        is_colour = [titles[column].lower() for column in columns if column in steps] == ["white"]
        is_calibrated = len(calibrations) == 2 or (calibrations and len(named) == 1 and not is_colour)
        dropped = {Step.ASIDE, *(calibrations if is_calibrated else ())}
        return [column for column in columns if steps.get(column) not in dropped] or columns
    if len(found) == 1:
        return columns
    if best is Step.SAMPLE and named:
        # After the dark and the sample comes the result, in whatever language. Several more are other samples.
        is_result = calibrations and named == columns[-1:]
        return named if is_result else [column for column in columns if steps.get(column) in (None, best)]
    title = next(titles[column] for column in columns if steps.get(column) is best)
    return [column for column in columns if titles[column] == title]


def units_of(titles: list[str], steps: Mapping[int, Step], columns: list[int]) -> str:
    """What the titles say that the spectra are, so that a list of files cannot mix absorbances with signals."""
    step, *others = {steps.get(column) for column in columns}
    if others or step not in (*_QUANTITIES, Step.SAMPLE) or step is None or titles[columns[0]] in _JAZ_LETTERS:
        return ""
    return "signal" if step is Step.SAMPLE else step.name.lower()

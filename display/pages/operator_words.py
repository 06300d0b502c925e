"""Messages as the operator page shows them. Some are written for a terminal, which the operator does not have."""

import re

from pydantic import ValidationError

from ...core.reasons import Reason
from ...core.value import unusable_value

_FIELDS = {
    "subject": "The subject code",
    "label": "The label",
    "site": "The site",
    "note": "The note",
    "operator": "The operator\u2019s name",
    "name": "The visit\u2019s name",
    "seconds": "The number of seconds",
    "separation_mm": "The separation",
    "fiber_um": "The fiber",
    "integration_ms": "The exposure",
    "path_length_factor": "The path length factor",
    "reason": "The reason",
    "new_baseline": "The reason",
}
_TERMS = {reason.value: reason.replace("_", " ") for reason in Reason} | {
    "separation_mm": "separation",
    "fiber_um": "fiber",
    "shift_nm": "wavelength shift",
    "new_bad_pixels": "new bad pixels",
    "accept_loss": "accepting a loss",
    "autoexpose": "auto-exposure",
}
_UNUSABLE = re.compile(r"That value cannot be used \((.*)\)\.")  # as `unusable_value` writes it
_QUOTED = re.compile(r"(?<!\w)'[^']*'")  # the user's own text
_FOR_A_TERMINAL = r"(?:`| --[a-z])"
_ASIDE = re.compile(rf" \([^()]*{_FOR_A_TERMINAL}[^()]*\)")
_OTHER_WAY = re.compile(rf", or [^.,]*{_FOR_A_TERMINAL}.*(?=\.$)")
_ASK = "Ask whoever looks after the station."


def for_the_operator(message: str) -> str:
    """Without flags, commands and the names of fields. What only a terminal can mend is left to someone who has one."""
    if unusable := _UNUSABLE.fullmatch(message):
        return " ".join(map(_fault_in_words, unusable[1].split("; ")))
    quotations = _QUOTED.findall(message)
    numbers = iter(range(len(quotations)))
    sentences = re.split(r"(?<=\.) (?=[A-Z])", _QUOTED.sub(lambda _: f"\0{next(numbers)}\0", message))
    plain = " ".join(dict.fromkeys(map(_plain_sentence, sentences)))
    return re.sub("\0([0-9]+)\0", lambda number: quotations[int(number[1])], plain)


def refusal(error: Exception) -> str:
    return for_the_operator(str(unusable_value(error) if isinstance(error, ValidationError) else error))


def _plain_sentence(sentence: str) -> str:
    sentence = _OTHER_WAY.sub("", _ASIDE.sub("", sentence))
    if re.search(_FOR_A_TERMINAL, sentence):
        return _ASK
    return re.sub(r"(?<![/\w])\w+(?![/\w])", lambda word: _TERMS.get(word[0], word[0]), sentence)


def _fault_in_words(fault: str) -> str:
    named = re.fullmatch(r"([\w.]+): (?:Input |String )?(.*)", fault)
    if named is None:
        return f"{fault[:1].upper()}{fault[1:]}."
    return f"{_FIELDS.get(named[1].rpartition('.')[2], 'That value')} {named[2]}."

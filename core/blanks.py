"""What spreadsheets and programs write in a cell that has no value."""

import re

# "none", "unknown" and "-" can be real classes, and Na, Nan and Nat can be names, so those stay text.
_NO_VALUE = re.compile(
    r"""
    NA | na | NaT | [-+]?(?:NaN|nan|NAN) | <NA> | \\N
    | (?i: n/a | n\.a\.? | null )
    | (?i: \#(?: n/?a | nv | n/[abd] | getting_data ) ) | \#\u041d/\u0414 | \#N/A\ N/A
    | \#[¡¿]?[^\W\d_][\w/]*[!?]  # a spreadsheet's error in any language, such as #REF!, #DIV/0! or #¿NOMBRE?
    | Err:\d{3}  # LibreOffice's
    | \#{3,}  # a column that was too narrow
    """,
    re.VERBOSE,
)


def means_blank(text: str) -> bool:
    return _NO_VALUE.fullmatch(text) is not None


def blanked(text: str) -> str:
    return "" if means_blank(text) else text

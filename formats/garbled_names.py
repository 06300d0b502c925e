"""Labels and codes that a spreadsheet saved in a code page which cannot be told, or which could not hold them."""

import re

from ..core.errors import UserError
from ..core.study import Study
from .read_options import ReadOptions
from .source import Source, quoted
from .tables.names import column_name

# Greek, Cyrillic or Chinese taken for Windows-1252. No western word has so many accents in a row.
_WRONG_CODE_PAGE = re.compile(r"[\xa1-\xff]{4}")
_LOST_LETTERS = "??"  # which make different names alike


def refuse_garbled_names(study: Study, source: Source, options: ReadOptions) -> None:
    for name in (options.label_column or "label", options.subject_column or "subject"):
        for cell in study.distinct(column_name(name)):
            if _LOST_LETTERS in cell or (_WRONG_CODE_PAGE.search(cell) and not _is_unicode(source.data)):
                raise UserError(
                    f"{source.name} has {quoted(cell)} under {quoted(name)}, which looks like letters that were lost "
                    "in saving. Save the original as CSV UTF-8 or XLSX."
                )


def _is_unicode(data: bytes) -> bool:
    return data.startswith((b"\xff\xfe", b"\xfe\xff")) or data.decode(errors="ignore").encode() == data

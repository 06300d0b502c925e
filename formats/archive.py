"""Unpacking a ZIP file, which is what XLSX and ProcSpec files are, within limits."""

import io
import zipfile
import zlib

from ..core.errors import UserError
from ..core.limits import MAX_FILE_BYTES

_MAX_MEMBERS = 10_000
_MAX_GROWTH = 100  # real workbooks and ProcSpec files grow 5 to 20 times
_ALWAYS_ALLOWED_BYTES = 16 << 20
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile bounds the output of no other


def allowed_bytes(file_bytes: int) -> int:
    """The most that a compressed file of any format may unpack to."""
    return min(MAX_FILE_BYTES, max(_ALWAYS_ALLOWED_BYTES, _MAX_GROWTH * file_bytes))


def unpack(data: bytes, name: str) -> dict[str, bytes]:
    """Every member by name. One that outgrows its stated size is cut off there, and fails its checksum."""
    allowed = allowed_bytes(len(data))
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if len(members) > _MAX_MEMBERS or sum(member.file_size for member in members) > allowed:
                raise UserError(f"{name} unpacks to more than {allowed >> 20} MB or {_MAX_MEMBERS:,} parts. Use CSV.")
            if any(member.compress_type not in _METHODS for member in members):
                raise zipfile.BadZipFile
            return {member.filename: archive.open(member).read(member.file_size + 1) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise UserError(f"{name} is a damaged or locked ZIP file. Save or copy it again, with no password.") from None

"""Text of no vendor's format: a table of spectra, or one that lists files."""

from ..core.errors import UserError
from ..core.study import Study
from .file_list import read_listed_files
from .known_formats import read_source
from .read_options import ReadOptions
from .source import Source, SpectrumFile, open_source
from .stack import with_facts
from .tables.layout import Layout, find_layout, read_spectra
from .tables.named import read_named
from .tables.sheet import Sheet, split_cells
from .vendors.exposure import stated_exposure_ms


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    sheet = split_cells(source.text)
    layout = find_layout(sheet)
    if layout is Layout.FILE_LIST:
        return SpectrumFile(layout.value, _read_list(source, sheet, options))
    exposure = stated_exposure_ms(source.text.lines) if layout is Layout.IN_COLUMNS else ""
    return SpectrumFile(layout.value, with_facts(read_spectra(sheet, layout), integration_ms=exposure))


def _read_list(source: Source, sheet: Sheet, options: ReadOptions) -> Study:
    if source.listed:
        raise UserError(f"{source.name} is itself a list of files. List the spectrum files directly.")
    return read_listed_files(
        read_named(sheet, ["file"]),
        source.path.parent,
        lambda path: read_source(open_source(path, listed=True), options).study,
    )

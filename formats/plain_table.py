"""Text of no vendor's format: a table of spectra, or one that lists files."""

from ..core.errors import UserError
from ..core.study import Study
from .file_list import read_listed_files, with_file_heading
from .garbled_names import refuse_garbled_names
from .known_formats import read_source
from .read_options import ReadOptions
from .source import Source, SpectrumFile, open_source
from .stack import with_facts
from .tables.extent import top_row
from .tables.headers import with_plain_header, without_corner_zero
from .tables.layout import Layout, find_layout, read_spectra
from .tables.named import read_named
from .tables.sheet import Sheet, split_cells
from .vendors.exposure import stated_exposure_ms, with_exposure_column

_STATED = {"rows": Layout.IN_ROWS, "columns": Layout.IN_COLUMNS}


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    found = _read_table(source, options)
    refuse_garbled_names(found.study, source, options)
    return found


def _read_table(source: Source, options: ReadOptions) -> SpectrumFile:
    sheet = with_file_heading(split_cells(source.text), source.path)
    stated, is_in_rows = _STATED.get(options.layout or ""), False
    if stated is not Layout.IN_COLUMNS:
        sheet, is_in_rows = with_plain_header(sheet, names_label=not options.label_column)
    elif len(sheet) > 2:
        sheet = without_corner_zero(sheet, top_row(sheet))
    layout = find_layout(sheet, Layout.IN_ROWS if is_in_rows else stated)
    if layout is Layout.FILE_LIST:
        return SpectrumFile(layout.value, _read_list(source, sheet, options))
    study = read_spectra(sheet, layout, is_stated=stated is not None, choice=options.spectrum_column)
    study = with_exposure_column(study)
    titles = source.text.lines
    if layout is Layout.IN_ROWS:
        titles = titles[: sheet.lines[top_row(sheet)] - source.text.first_line]
    return SpectrumFile(layout.value, with_facts(study, integration_ms=stated_exposure_ms(titles)))


def _read_list(source: Source, sheet: Sheet, options: ReadOptions) -> Study:
    if source.listed:
        raise UserError(f"{source.name} is itself a list of files. List the spectrum files directly.")
    return read_listed_files(
        read_named(sheet, ["file"]),
        source.path.parent,
        lambda path: read_source(open_source(path, listed=True), options).study,
    )

"""CSV saved by Wasatch's ENLIGHTEN: one measurement or an export of many, in columns or in rows.

A measurement has processed, raw, dark and reference spectra, of which the processed one is read. Its own parsers are
part of the desktop program, and no library on PyPI has one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.study import Study
from ..read_options import ReadOptions
from ..source import Source, SpectrumFile, number_or_none
from ..stack import stack
from ..tables.numbers import find_marks, read_numbers
from ..tables.sheet import Sheet, split_cells
from .exposure import exposure_text
from .stated import check_size, cut_short, refuse_cut_number, stated_study

_Settings = Mapping[str, str]
_AXES = {"wavelength": "nm", "wavenumber": "1/cm", "pixel": "pixel"}  # the first that a file has is read
_SPECTRA = ("processed", "corrected", "intensity", "raw")  # likewise
_CALIBRATIONS = ("dark", "reference", "blank")  # as the note of a row begins
_MOST_SETTINGS = 500
_FEWEST_INTERPOLATED = 100  # fewer pixels than this can be evenly spaced by chance


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    refuse_cut_number(source.text)
    sheet = split_cells(source.text)
    for row in range(min(len(sheet), _MOST_SETTINGS)):
        titles = [cell.lower() for cell in sheet.cells(row)]
        has_both = not (_AXES.keys().isdisjoint(titles) or set(_SPECTRA).isdisjoint(titles))
        if row + 1 < len(sheet) and (titles[0] in _AXES or has_both):
            return SpectrumFile("ENLIGHTEN", _read_columns(sheet, row, titles))
        if row + 1 < len(sheet) and {"note", "ccd c0", "pixel count"} <= set(titles):
            return SpectrumFile("ENLIGHTEN", _read_rows(sheet, row, titles))
    raise cut_short(source.name, "it has ENLIGHTEN's settings, but no spectrum")


def _read_columns(sheet: Sheet, top: int, titles: list[str]) -> Study:
    axis_title = next(title for title in _AXES if title in titles)
    if titles.count(axis_title) > 1:
        raise sheet.fault(top, "the export has the axes of several spectrometers. Export each one's spectra apart.")
    steps = _steps(titles, sheet.cells(top - 1) if top else [])
    wanted = next((step for step in _SPECTRA if step in steps), None)
    if wanted is None:
        raise sheet.fault(top, "there is no Processed or Raw column. Save the measurement again with one.")
    columns = [column for column, step in enumerate(steps) if step == wanted]
    body = sheet.take(range(top + 1, len(sheet))).with_width(len(titles), "the header")
    axis_column = [titles.index(axis_title)]
    axis_mark, mark = find_marks(body, axis_column, body, columns)
    axis, spectra = read_numbers(body, axis_column, axis_mark)[:, 0], read_numbers(body, columns, mark).T
    settings = _settings_above(sheet, top, steps, columns)
    _refuse_missing_pixels(sheet.name, settings[0], axis, keeps_cropped_rows=bool(np.isnan(spectra[0, 0])))
    filled = np.flatnonzero(np.isfinite(spectra).any(axis=0))  # pixels outside the region of interest are blank
    kept = slice(filled[0], filled[-1] + 1) if len(filled) else slice(0)
    techniques = {each.get("technique", "") if wanted != "raw" else "" for each in settings}
    if len(techniques) > 1:
        raise UserError(f"{sheet.name} mixes techniques, such as absorbance and scope. Export each kind apart.")
    study = stated_study(axis[kept], spectra[:, kept], sheet.name, _AXES[axis_title], techniques.pop())
    return _with_settings(study, settings)


def _steps(titles: list[str], above: list[str]) -> list[str]:
    """What each column holds. A collated export names a step once, over an empty column before its spectra."""
    steps, group = [], ""
    for column, title in enumerate(titles):
        if not title and column < len(above):
            group = above[column].lower()
        steps.append(title and (group or title))
    return steps


def _settings_above(sheet: Sheet, top: int, steps: list[str], columns: list[int]) -> list[_Settings]:
    """Of each spectrum. An export has them over a measurement's first column, and a lone one beside the keys."""
    rows = {cells[0].lower(): cells for cells in map(sheet.cells, range(top))}
    identifiers = rows.get("measurement id") or rows.get("integration time") or []
    starts = [column for column, cell in enumerate(identifiers) if column and cell] or [1]
    places = np.array(starts)[(np.searchsorted(starts, columns, "right") - 1).clip(0)].tolist()
    return [{key: cells[place] for key, cells in rows.items() if place < len(cells)} for place in places]


def _refuse_missing_pixels(name: str, settings: _Settings, axis: FloatArray, keeps_cropped_rows: bool) -> None:
    """ENLIGHTEN counts the detector's pixels, whether or not it has cropped or interpolated them."""
    pixels = _number(settings, "pixel count")
    is_cropped = "true" in (settings.get("cropped", "").lower(), settings.get("vignetted", "").lower())
    if is_cropped and not keeps_cropped_rows:
        pixels = min(pixels, _number(settings, "roi pixel end") - _number(settings, "roi pixel start"))
    is_even = len(axis) >= _FEWEST_INTERPOLATED and np.ptp(np.diff(axis)) < 1e-6
    if len(axis) < pixels and not is_even and settings.get("interpolated", "").lower() != "true":
        raise cut_short(name, f"it has {len(axis):,} of the {pixels:,.0f} pixels that its header counts")


def _read_rows(sheet: Sheet, top: int, titles: list[str]) -> Study:
    """Each row has the settings and then the pixels. The rows of one measurement share a line number."""
    studies: list[Study] = []
    calibrations: list[Study] = []
    last_line = None
    for row in range(top + 1, len(sheet)):
        cells = sheet.cells(row)
        start = titles.index("pixel count") + 1
        settings = dict(zip(titles[:start], cells, strict=False))
        if len(cells) <= start:
            raise cut_short(sheet.name, f"line {sheet.lines[row]} has no pixels")
        line, note = settings.get("line number", str(row)), settings["note"].lower()
        if line in (last_line, "") or note.removesuffix("s") in _AXES:
            continue
        last_line, pixels, name = line, len(cells) - start, f"{sheet.name}, line {sheet.lines[row]}"
        found = calibrations if note.partition(":")[0] in _CALIBRATIONS else studies
        check_size(name, 1, pixels)
        if pixels != _number(settings, "pixel count"):
            raise cut_short(name, f"it has {pixels:,} pixels, which is not its Pixel Count")
        one, columns = sheet.take([row]), range(start, len(cells))
        values = read_numbers(one, columns, find_marks(one, columns, one, columns)[1])
        axis = np.polyval([_number(settings, f"ccd c{power}") for power in (4, 3, 2, 1, 0)], np.arange(pixels))
        found.append(_with_settings(stated_study(axis, values, name, "nm"), [settings]))
    if not studies and not calibrations:
        raise cut_short(sheet.name, "it has an axis, but no spectrum")
    return stack(studies or calibrations, sheet.name)


def _number(settings: _Settings, key: str) -> float:
    number = number_or_none(settings.get(key, "").replace(",", ".")) or 0.0
    return number if abs(number) < 1e30 else 0.0


def _with_settings(study: Study, settings: Sequence[_Settings]) -> Study:
    """ENLIGHTEN's label names a measurement, and is no class."""
    found = {
        "integration_ms": [exposure_text(_number(each, "integration time")) for each in settings],
        "name": [each.get("label", "")[:200] for each in settings],
        "note": [each.get("note", "")[:200] for each in settings],
        "time": [each.get("timestamp", "")[:200] for each in settings],
    }
    return replace(
        study, columns={**study.columns, **{key: np.array(cells) for key, cells in found.items() if any(cells)}}
    )

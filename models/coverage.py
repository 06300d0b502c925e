"""The instruments and sites that a model holds for. Names are compared in any letter case."""

from collections.abc import Iterable

from ..core.errors import UserError
from ..core.instrument import TABLE
from ..core.study import Study
from ..core.text import folded, printable
from .frozen import FrozenModel
from .instrument_map import InstrumentMap


def instruments_of(study: Study) -> tuple[str, ...]:
    """A replayed table that named no instrument is recorded as one called "table"."""
    return _once_each(name for name in study.distinct("instrument") if name != TABLE)


def sites_of(study: Study) -> tuple[str, ...]:
    return _once_each(study.distinct("site"))


def served_instruments(model: FrozenModel) -> tuple[str, ...]:
    """Its own, then those that it was moved to."""
    return _once_each([*model.instruments, *(each.instrument for each in model.instrument_maps)])


def serves(model: FrozenModel, instrument: str) -> bool:
    """Spectra that name no instrument are trusted, unless the model needs to know which map they take."""
    if instrument in ("", TABLE):
        return not model.instrument_maps
    return is_among(instrument, served_instruments(model)) or not model.instruments


def knows_site(model: FrozenModel, site: str) -> bool:
    return not (site and model.sites) or is_among(site, model.sites)


def maps_for(model: FrozenModel, instrument: str) -> dict[int, InstrumentMap]:
    """By setting. Empty for an instrument that the model was not moved to."""
    return {each.setting: each for each in model.instrument_maps if is_among(instrument, [each.instrument])}


def other_instrument_in_words(model: FrozenModel, instrument: str) -> str:
    this = "these spectra name no instrument" if instrument in ("", TABLE) else f"this is {instrument}"
    return printable(f"The model is for {' and '.join(served_instruments(model))}, and {this}.")


def is_among(name: str, others: Iterable[str]) -> bool:
    return folded(printable(name)) in map(folded, others)


def _once_each(names: Iterable[str]) -> tuple[str, ...]:
    return tuple({folded(printable(name)): printable(name) for name in names}.values())


def require_axis_unit(model: FrozenModel, study: Study) -> None:
    if not model.takes_axis_in(study.axis_unit):
        raise UserError(
            f"The model's axis is in {printable(model.axis_unit)}, and that of {study.name} is in {study.axis_unit}. "
            "Use spectra in the model's unit."
        )

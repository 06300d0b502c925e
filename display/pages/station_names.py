"""A name for each station that no other on the screen has."""

from collections.abc import Sequence
from pathlib import PurePath


def distinct_names(names: Sequence[str], places: Sequence[str]) -> list[str]:
    """Stations that share a name, as those on one machine do by default, are told apart by their folder or ticket."""
    keys = [" ".join(name.casefold().split()) for name in names]
    shown = list(names)
    for key in set(keys):
        alike = [index for index, own in enumerate(keys) if own == key]
        if len(alike) > 1:
            for index, ending in zip(alike, _differences([places[index] for index in alike]), strict=True):
                shown[index] = f"{names[index]} ({ending})"
    return shown


def _differences(places: list[str]) -> list[str]:
    """The last part in which all the paths differ, or else their numbers."""
    for parts in zip(*(reversed(PurePath(place).parts) for place in places), strict=False):
        if len({part.casefold() for part in parts}) == len(places):
            return list(parts)
    return [str(number) for number in range(1, len(places) + 1)]

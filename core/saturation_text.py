"""An estimate of oxygen saturation, in one line."""

from collections.abc import Sequence

from .tissue import Absence, Saturation, advice_for

_OF_THE_SPECTRUM = frozenset({Absence.RANGE_DIM, Absence.NO_BLOOD, Absence.POOR_FIT, Absence.UNCERTAIN})


def is_worth_saying(absent: Sequence[str]) -> bool:
    """The other causes are told beside the verdict, or would be the same for every measurement of a study."""
    return not _OF_THE_SPECTRUM.isdisjoint(absent)


def saturation_sentence(
    sto2_percent: float | None, error_percent: float | None, fat_share_percent: float | None, absent: Sequence[str]
) -> str:
    if sto2_percent is None:
        return f"No oxygen saturation ({', '.join(absent)}). {''.join(map(advice_for, absent[:1]))}"
    sentence = f"Oxygen saturation about {sto2_percent:.0f}% (fit error {error_percent:.1f})."
    if fat_share_percent is None:
        return sentence
    return f"{sentence} Water to fat {100 - round(fat_share_percent)}:{round(fat_share_percent)}."


def saturation_text(saturation: Saturation | None, absent: Sequence[str]) -> str:
    if saturation is None:
        return saturation_sentence(None, None, None, absent)
    return saturation_sentence(saturation.sto2_percent, saturation.error_percent, saturation.fat_share_percent, ())

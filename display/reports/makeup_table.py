"""What explains each region, as a table or in one line."""

from collections.abc import Sequence

from ...models.signal.makeup import Makeup
from .summary import Table

_CAPTION = (
    "Shares of the classes' difference in each region, from a fit over the whole range. One that works against it is "
    "negative. Smooth is the level and slope. More scattering looks like more of every absorber."
)


def makeup_tables(regions: Sequence[tuple[str, Makeup | None]]) -> list[Table]:
    """Takes each region's name with its makeup."""
    rows = [[name, *(f"{share:z.0%}" for _, share in makeup)] for name, makeup in regions if makeup]
    header = ["Region", *map(str.capitalize, Makeup.model_fields)]
    return [Table("What explains the regions", header, rows, _CAPTION)] if rows else []


def makeup_lines(regions: Sequence[tuple[str, Makeup | None]]) -> list[str]:
    """The largest share of each of the first two."""
    largest = [(name, *max(makeup, key=lambda part: part[1])) for name, makeup in regions if makeup][:2]
    return [f"Regions: {'; '.join(f'{name} nm mostly {part}' for name, part, _ in largest)}."] if largest else []

"""Facts about each Ocean model that its firmware does not tell, or that seabreeze has only roughly."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class ModelFacts:
    active: tuple[int, int] | None = None  # None: the longest run between the library's dark pixels
    masked: tuple[int, ...] = ()
    full_scale: float | None = None  # where the detector clips below the library's figure
    cooler: bool = False
    cooler_optional: bool = False  # sold with and without one
    averages: bool = False  # has a command for averaging scans, which another program may have used
    buffered: bool = False  # queues spectra on board, each with its number and exposure
    reports_exposure: bool = False  # its USB status holds the exposure in microseconds
    known_trouble: str = ""  # over USB


# In real frames pixel 23 is part lit, and the last two pixels repeat 2045.
_ILX511B = ModelFacts((24, 2046), tuple(range(6, 18)), reports_exposure=True)
_ILX511 = ModelFacts((26, 2048), tuple(range(2, 18)))
_MAYA_PRO = ModelFacts((10, 2058), (1, 2, 3, *range(2064, 2068)))

FACTS = {
    "USB2000PLUS": _ILX511B,
    "FLAMES": _ILX511B,
    "FLAMENIR": ModelFacts((0, 128)),  # one that poses as a USB2000+ pads its frames with zeros
    "USB4000": ModelFacts((21, 3669), tuple(range(5, 16)), reports_exposure=True),
    "HR4000": ModelFacts((21, 3669), tuple(range(5, 13))),
    "USB2000": _ILX511,
    "HR2000": _ILX511,
    "HR2000PLUS": _ILX511,
    "JAZ": _ILX511,
    "ADC1000USB": ModelFacts(_ILX511.active, _ILX511.masked, full_scale=4095),
    "USB650": ModelFacts(
        _ILX511.active,
        known_trouble="seabreeze does not support the USB650, and its users report torn frames, so it may never work.",
    ),
    "TORUS": ModelFacts((20, 2048)),
    "MAYA2000PRO": _MAYA_PRO,
    "MAYALSL": _MAYA_PRO,
    "APEX": _MAYA_PRO,
    "MAYA2000": ModelFacts((16, 2064), (*range(8), *range(2072, 2080))),
    "QE65000": ModelFacts((10, 1034), (*range(4), *range(1040, 1044)), cooler=True),
    # The data sheet calls pixels 4-9 and 1034-1039 dark, but in real frames they are lit.
    "QEPRO": ModelFacts((10, 1034), (1, 2, 3, *range(1040, 1044)), full_scale=200_000, cooler=True, buffered=True),
    "NIRQUEST256": ModelFacts(cooler=True),
    "NIRQUEST512": ModelFacts(cooler=True),
    "VENTANA": ModelFacts(cooler=True, cooler_optional=True),
    "STS": ModelFacts(averages=True),
    "SPARK": ModelFacts(averages=True),
    "HDX": ModelFacts(
        averages=True,
        known_trouble="Users of seabreeze report that an HDX times out over USB on Linux, so it may never work.",
    ),
}


def canonical(model: str) -> str:
    """One spelling for what seabreeze's two backends call `QE-PRO` and `QEPRO`, or `USB2000+` and `USB2000PLUS`."""
    return model.upper().replace("+", "PLUS").replace("-", "")


def true_model(listed: str, serial: str) -> str:
    """Some Flame-NIRs have the product id of a USB2000+, and only the serial number tells them apart."""
    model = canonical(listed)
    return "FLAMENIR" if model in ("USB2000PLUS", "FLAMES") and serial.startswith("FLMN") else model


def facts_of(model: str) -> ModelFacts:
    return FACTS.get(model, ModelFacts())


def pixel_layout(model: str, pixels: int, dark_pixels: Iterable[int]) -> tuple[tuple[int, int], tuple[int, ...]]:
    """The active range and the masked pixels of a frame, which is shorter by some routes than by others."""
    facts = facts_of(model)
    masked = tuple(sorted(pixel for pixel in (facts.masked if facts.active else dark_pixels) if pixel < pixels))
    runs = [(before + 1, after) for before, after in pairwise([-1, *masked, pixels])]
    start, stop = facts.active or max(runs, key=lambda run: run[1] - run[0])
    return (start, min(stop, pixels)), masked

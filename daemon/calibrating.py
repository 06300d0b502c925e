"""The calibration commands: they run the engine's captures, and shelve what those give."""

from concurrent.futures import Future

from ..core.calibration import Dark, Reference
from ..core.errors import UserError
from ..core.frame import Frame
from ..core.settings import Geometry, Settings
from ..core.setup import Setup
from ..engine.captures.calibration import LampWarming, take_background, take_darks, take_reference
from ..engine.captures.exposure import find_exposure_ms
from ..engine.captures.script import Want, exposed
from ..engine.correction import Linearizer
from ..engine.faults import CalibrationChecks
from .calibrations import Shelf
from .clock import steady_s
from .jobs import Done, Part, Work, not_streaming
from .station import Station

_MOST_WARM_UP_S = 300.0


def _live_setup(station: Station) -> Setup:
    instrument = station.supervisor.instrument
    if instrument is None or not station.supervisor.connected:
        raise not_streaming(station)
    if instrument.replayed or instrument.finished:
        raise UserError("This source brings its own calibration and exposure, so it takes none. Just measure.")
    return station.setup(station.settings)


def takes_own_darks(station: Station) -> bool:
    instrument = station.supervisor.instrument
    blocks_light = instrument is not None and not instrument.replayed and instrument.blocks_light
    return blocks_light and station.configuration.calibration.automatic_darks


def _shelve(station: Station, setup: Setup, shelf: Shelf) -> Future[None]:
    station.shelve(shelf)
    station.keeper.problems.pop("calibration", None)
    return station.keeper.save_shelf(setup.instrument, shelf)


def dark(station: Station, ladder: bool) -> Work:
    setup = _live_setup(station)
    exposures_ms = sorted({setup.settings.integration_ms, *(setup.exposure_ladder_ms if ladder else [])})
    darks = yield from take_darks(setup, exposures_ms)
    yield _shelve(station, setup, station.shelf.with_darks(darks))
    present = next(each for each in darks if each.integration_ms == setup.settings.integration_ms)
    listed = ", ".join(f"{each:g}" for each in exposures_ms)
    return Done(
        f"Took the dark at {listed} ms. Read noise is {present.read_noise:.1f} counts, "
        f"and {present.hot_pixels.size} pixels are hot.",
        {"exposures_ms": exposures_ms, "read_noise": present.read_noise, "hot_pixels": present.hot_pixels.size},
    )


def usable_dark(station: Station, settings: Settings) -> Part[Dark | None]:
    """The dark for these settings if it still holds. Otherwise a new one, where the instrument can take it alone."""
    setup = station.setup(settings)
    frame: Frame = yield Want(settings, "Checking the dark")
    masked_level = Linearizer(setup.instrument, None).masked_level(frame.counts)
    if not CalibrationChecks(setup, False).reasons(frame, masked_level):
        return setup.calibration.dark
    if not takes_own_darks(station):
        return None
    darks = yield from take_darks(setup, [settings.integration_ms])
    yield _shelve(station, setup, station.shelf.with_darks(darks))
    return darks[0]


def _required_dark(station: Station, settings: Settings) -> Part[Dark]:
    found = yield from usable_dark(station, settings)
    if found is None:
        raise UserError(
            f"This needs a fresh dark at {settings.integration_ms:g} ms. "
            "Cap the probe and run `optaxon ctl dark` first."
        )
    return found


def autoexpose(station: Station) -> Work:
    exposure_ms = yield from find_exposure_ms(_live_setup(station))
    settings = exposed(station.settings, exposure_ms)
    has_dark = (yield from usable_dark(station, settings)) is not None
    yield station.keeper.choose(settings=settings)
    caution = "" if has_dark else " It has no fresh dark: cap the probe and run `optaxon ctl dark`."
    return Done(
        f"The exposure is now {exposure_ms:g} ms.{caution}", {"integration_ms": exposure_ms, "has_dark": has_dark}
    )


def reference(station: Station, geometry: Geometry | None) -> Work:
    setup = _live_setup(station)
    settings = setup.settings
    if setup.instrument.integration_range_ms:
        settings = exposed(settings, (yield from find_exposure_ms(setup)))
    own_dark = yield from _required_dark(station, settings)
    geometry = geometry or station.configuration.calibration.reference_geometry
    taken = yield from _warm_reference(station, setup, own_dark, geometry)
    station.note_lamp()
    yield _shelve(station, setup, station.shelf.with_reference(taken))
    return Done(
        f"Took the {geometry} reference for {setup.probe} at {taken.integration_ms:g} ms. "
        f"{taken.dead_pixels.size} pixels are dead.",
        {"id": taken.id, "integration_ms": taken.integration_ms, "dead_pixels": taken.dead_pixels.size},
    )


def _warm_reference(station: Station, setup: Setup, own_dark: Dark, geometry: Geometry) -> Part[Reference]:
    """A lamp that we switched on ourselves is waited for. Any other that is still warming is refused."""
    while True:
        try:
            return (yield from take_reference(setup, own_dark, geometry))
        except LampWarming:
            if station.lamp_on_s is None or steady_s() - station.lamp_on_s > _MOST_WARM_UP_S:
                raise


def background(station: Station) -> Work:
    setup = _live_setup(station)
    taken = yield from take_background(setup, (yield from _required_dark(station, setup.settings)))
    station.background, station.background_subject = taken, None
    return Done(
        "Took the background. It holds for one subject, until the probe's setting changes.",
        {"id": taken.id, "mean_counts": float(taken.counts.mean())},
    )

"""Darks, references and backgrounds. Their arrays cover the active pixels."""

from pydantic import Field

from .arrays import StoredFloat32, StoredInt32
from .rules import Rules
from .settings import Geometry, Probe
from .value import Value

_NOTICE_S, _NOTICE_SHARE = 120.0, 0.25  # before a capture expires; the share is of a life that is set very short


class Capture(Value):
    id: str
    taken_unix_s: float
    taken_s: float  # on the steady clock, which gives its age
    integration_ms: float
    frames: int
    counts: StoredFloat32

    def expires_soon(self, now_s: float, max_age_s: float) -> bool:
        """It might not last while a probe is placed and its exposure is found."""
        return now_s - self.taken_s > max_age_s - min(_NOTICE_S, _NOTICE_SHARE * max_age_s)


class Dark(Capture):
    """The detector with no light. `counts` is the raw mean."""

    read_noise: float  # counts in one frame
    hot_pixels: StoredInt32
    masked_level: float | None
    detector_c: float | None
    cooler_c: float | None
    masked_counts: dict[int, float] = Field(default_factory=dict)  # by raw pixel; `masked_level` is their mean
    masked_follow_current: bool = True  # on some units they hold only the offset, while the dark current climbs

    def max_age_s(self, rules: Rules) -> float:
        """Only age can expire a dark whose drift nothing would show, so it gets less."""
        watched = self.detector_c is not None or (self.masked_level is not None and self.masked_follow_current)
        return rules.dark_max_age_s if watched else min(rules.dark_max_age_s, rules.unwatched_dark_max_age_s)


class Reference(Capture):
    """The lamp through the probe. `counts` is linear, with its own dark taken off."""

    dark_id: str
    probe: Probe
    geometry: Geometry
    dead_pixels: StoredInt32
    shot_gain: float  # variance that each count of light adds to a frame
    lamp_changed: bool = False  # a later reference, at another setting, showed that the lamp is no longer this one

    def serves(self, probe: Probe) -> bool:
        """A reference taken in an integrating sphere is valid at every separation."""
        return self.probe == probe or (self.geometry == "sphere" and self.probe.fiber_um == probe.fiber_um)


class Background(Capture):
    """Room light on the subject with the lamp blocked. `counts` is linear, with the dark taken off."""


class ShutteredLight(Value):
    """What a frame with the shutter closed held, beyond the dark, the background and noise."""

    counts_per_ms: float  # in the band that is furthest from 0
    is_level: bool  # the same on every pixel, as a dark that has drifted gives and a room's light does not

    @property
    def blames_calibration(self) -> bool:
        """Less light than none means that the dark or the background holds light that has since gone."""
        return self.is_level or self.counts_per_ms < 0


class Calibration(Value):
    """The captures that apply to one setting."""

    dark: Dark | None = None
    reference: Reference | None = None
    background: Background | None = None
    tile: Reference | None = None  # where the reference is a phantom's, so that the tile is still known by sight
    shot_gain: float | None = None  # as in a reference, where stored frames show it and there is none
    shuttered: ShutteredLight | None = None
    dark_fills_from_ms: float | None = None  # the shortest exposure at which dark current alone saturates

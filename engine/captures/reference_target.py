"""Whether a new reference was taken on the right thing, and what it shows of the lamp."""

import math
from collections.abc import Sequence

from ...core.calibration import Calibration, Dark, Reference
from ...core.errors import UserError
from ...core.setup import Setup
from ...models.optics.blood_band import shows_blood
from ..quality.bands import Bands
from ..quality.room_light import ROOM_LIGHT_FRACTION, has_new_lines, has_new_visible_light
from ..quality.target import KnownTarget, Likeness
from .background import look_with_shutter_closed
from .script import Script, exposed

_MOST_LEVEL = math.log(1.5)  # a lamp loses less over its life
_MOST_MISFIT, _MOST_SPREAD = 0.025, 0.08  # in ln, as a root mean square
_LAMP_COLOUR, _LAMP_LEVEL = 0.04, 0.1  # in ln. A tile's distance moves the level too, so that gets more room
_TAKE_AS_NEW = "take it as a new reference (--new, or Changed optics on the page)"


def refuse_room_light(setup: Setup, dark: Dark, taken: Reference) -> Script[None]:
    """With the shutter, while the probe is still on the target."""
    at_reference = {"settings": exposed(setup.settings, dark.integration_ms), "calibration": Calibration(dark=dark)}
    seen = yield from look_with_shutter_closed(setup.model_copy(update=at_reference))
    if abs(seen.counts_per_ms) * dark.integration_ms > ROOM_LIGHT_FRACTION * taken.counts.max():
        if seen.blames_calibration:
            raise UserError("The dark no longer holds. Shield the probe, take a dark, and try again.")
        raise UserError("Room light is reaching the probe. Shield it, or dim the room, and take the reference again.")


def refuse_wrong_target(setup: Setup, taken: Reference, earlier: Sequence[Reference], is_new: bool) -> None:
    """`earlier` holds this instrument's references, the latest first, however old.

    `is_new` is the operator's word that the tile, phantom, lamp or fiber has been changed. What is plainly the other
    target is refused all the same, unless the light was never seen as this one.
    """
    on_phantom = taken.geometry == "phantom"
    target, other_target = ("the phantom", "the white tile") if on_phantom else ("the white tile", "the phantom")
    alike = [each for each in earlier if (each.geometry == "phantom") == on_phantom]
    last = _closest(taken, alike)
    unlike_last = last and _difference(setup, taken, last)
    looks_other = any(_likeness(setup, taken, each).is_same_target for each in earlier if each not in alike)
    if looks_other and (unlike_last or not (last or is_new)):
        raise UserError(
            f"The probe seems to be on {other_target}. Put it on {target}, and try again, or give the geometry in use."
            + ("" if last else f" If it is on {target}, {_TAKE_AS_NEW}.")
        )
    on_skin = shows_blood(setup.instrument.axis, taken.counts) and (last is None or unlike_last)
    if on_skin and not (on_phantom and is_new):  # a phantom may hold blood
        raise UserError(
            f"The light has the band of blood at 760 nm, as skin gives. Put the probe on {target}, and try again."
            + (f" If the phantom holds blood, {_TAKE_AS_NEW}." if on_phantom else "")
        )
    if is_new:
        return
    if has_new_lines(setup, taken, last) or (last and has_new_visible_light(setup.instrument.axis, taken, last)):
        found, cure = "The light has narrow lines or visible light, as a room's lights give", "Shield the probe"
    elif unlike_last:
        found, cure = f"{unlike_last}, so this is not {target} as it was", f"Put the probe on {target}"
    else:
        return
    raise UserError(
        f"{found}. {cure}, and try again. If this is right, because the target, lamp or fiber is new or the last "
        f"reference was wrong, {_TAKE_AS_NEW}."
    )


def lamp_change(setup: Setup, taken: Reference, earlier: Sequence[Reference]) -> float | None:
    """The share by which the lamp's light has changed since a reference that is still in use, where it has."""
    last = _closest(taken, [each for each in earlier if each.geometry == taken.geometry and not each.lamp_changed])
    if last is None or last.probe.fiber_um != taken.probe.fiber_um:
        return None
    likeness = _likeness(setup, taken, last)
    if last.serves(taken.probe) and abs(likeness.level) > _LAMP_LEVEL:
        return math.expm1(likeness.level)
    comparable = last.serves(taken.probe) or taken.geometry != "phantom"  # a phantom's colour varies with separation
    return math.expm1(likeness.colour) if comparable and abs(likeness.colour) > _LAMP_COLOUR else None


def _closest(taken: Reference, references: Sequence[Reference]) -> Reference | None:
    """A tile looks the same at any setting, apart from its level. A phantom does not."""
    usable = [each for each in references if taken.geometry != "phantom" or each.probe == taken.probe]
    return max(
        usable, key=lambda each: (_same_setting(taken, each), each.probe.fiber_um == taken.probe.fiber_um), default=None
    )


def _same_setting(taken: Reference, other: Reference) -> bool:
    return other.geometry == taken.geometry and other.serves(taken.probe)


def _likeness(setup: Setup, taken: Reference, other: Reference) -> Likeness:
    return KnownTarget(Bands(setup.instrument.axis), other).likeness(taken.counts, taken.integration_ms)


def _difference(setup: Setup, taken: Reference, last: Reference) -> str | None:
    likeness = _likeness(setup, taken, last)
    if _same_setting(taken, last) and not last.lamp_changed and abs(likeness.level) > _MOST_LEVEL:
        return f"The light is {math.exp(likeness.level):.0%} of the last reference's"
    if likeness.misfit > _MOST_MISFIT or likeness.spread > _MOST_SPREAD:
        return f"The spectrum's shape differs from the last reference's by {likeness.spread:.0%}"
    return None

"""The operator's next action in words, for the page, for `ctl status` and for a visit in the terminal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..core.protocol import VisitStep
from ..core.scene import Target
from ..daemon.messages import Status
from ..study.next_action import NextAction
from .pages import wording
from .pages.operator_words import for_the_operator


class Preparation(NamedTuple):
    title: str
    target: Target  # where the probe must be
    placing: str


PREPARATIONS = {
    "dark": Preparation("Take a dark", "cap", "Cap the probe"),
    "reference": Preparation("Take a reference", "tile", "Put the probe on the white tile"),
    "autoexpose": Preparation("Set the exposure", "tissue", "Place the probe on the skin"),
}
_DOING = {
    "dark": "Taking the dark",
    "reference": "Taking the reference",
    "background": "Taking the background",
    "autoexpose": "Finding the exposure",
    "measure": "Measuring",
    "check": "Running the daily check",
}


@dataclass(frozen=True)
class PagePrompt:
    title: str
    text: str
    button: str | None = None  # the one to press
    target: Target | None = None  # where the probe must be first


def page_prompt(
    action: NextAction, status: Status, steps: Mapping[VisitStep, bool] = {}, last_taken: VisitStep | None = None
) -> PagePrompt:
    """In a visit, `steps` says of each step whether it is taken."""
    if action.kind == "connect":
        return PagePrompt(wording.state(status.state)[0], for_the_operator(status.detail))
    if action.kind == "wait" and status.job:
        title = _DOING[status.job.command]
        return PagePrompt(title, "Hold the probe still." if status.job.message == title else status.job.message)
    if status.run and action.kind != "dark":
        return PagePrompt("Recording a run", "Hold the probe still, and mark each event. End the run to measure.")
    if action.kind == "finish":
        advice = "Enter the next subject, or a new name under Visit. Repeat a step only if it was badly taken."
        return PagePrompt("The visit is complete", advice)
    if action.kind == "set_probe":
        return PagePrompt(f"Set the probe to {action.probe}", "Change it, then confirm the setting.", "confirm")
    if action.kind in PREPARATIONS:
        title, target, placing = PREPARATIONS[action.kind]
        if action.kind == "dark" and status.instrument and status.instrument.blocks_light:
            return PagePrompt(title, "The instrument blocks the lamp by itself. Keep room light out.", "dark")
        return PagePrompt(title, f"{_renewal(action, status)}{placing} first.", action.kind, target)
    if status.quality is None:  # after any change, nothing is known to be wrong until the next frame
        return PagePrompt("Checking the signal", "Waiting for the next frame.")
    if action.obstacle:
        return PagePrompt(wording.headline(action.obstacle), wording.advice(action.obstacle, status), target="tissue")
    title, text = "Ready to measure", "Check the subject code, place the probe and hold it still."
    if action.step:
        title = f"{'Repeat' if steps[action.step] else 'Measure'} step {action.step.number} of {len(steps)}"
        text = action.step.instruction(last_taken)
    return PagePrompt(title, text, "measure", "tissue")


def next_command(action: NextAction, status: Status) -> str:
    """The Next line of `ctl status`."""
    if status.replayed and status.state == "ended":
        return "Start the daemon again to replay it again."
    if status.replayed and action.kind == "reference":
        return "A replay takes no reference. Give a table of raw frames one with reference= in its URI."
    if action.kind in PREPARATIONS:
        return f"{PREPARATIONS[action.kind].placing}, then: optaxon ctl {action.kind}"
    return "Do as the state says." if action.kind == "connect" else "optaxon measure --subject ID"


def _renewal(action: NextAction, status: Status) -> str:
    """Why a visit breaks off for a calibration that it already had."""
    is_due_there = action.kind == "reference" and action.probe in status.calibration.expiring_references
    if action.step and (is_due_there or action.kind in status.calibration.expiring):
        return f"The {action.kind} is too old to last through step {action.step.number}. "
    return ""


def calibration_prompt(action: NextAction, status: Status) -> tuple[str, str]:
    """What a visit in the terminal asks for, and what Enter then does."""
    if action.kind == "dark":
        return f"{_renewal(action, status)}{PREPARATIONS['dark'].placing}.", "take the darks"
    placing = f"Set the probe to {action.probe}, and put it on the white tile."
    return _renewal(action, status) + placing, "take the reference"

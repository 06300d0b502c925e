"""Leading a person through a protocol's calibration and steps. `visit` and `survey` both run on this."""

import math
import sys
import termios
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from ..core.errors import UserError
from ..core.reasons import DARK_REASONS, REFERENCE_REASONS, Reason
from ..core.record import MeasurementRecord
from ..core.settings import Probe
from ..core.text import printable
from ..daemon.client import Client, Unreachable
from ..daemon.commands import AutoExpose, GetRecords, Measure, MoveScene, Set, TakeDark, TakeReference
from ..daemon.messages import Status
from ..study.count_rate import count_rate_warning
from ..study.visit import Visit, VisitStep
from .commands.measure import measurement_lines
from .options import note
from .remote import carry_out

_STATUS_POLL_S = 0.02


class Quit(Exception):
    """The operator stopped, or the answers ran out."""


def say(text: str) -> None:
    note(printable(text))


def ask(choices: dict[str, str]) -> str:
    """One of the keys, "" being Enter. `q` always quits."""
    offer = ", ".join(f"{key or 'Enter'} to {meaning}" for key, meaning in (choices | {"q": "quit"}).items())
    while True:
        if sys.stdin.isatty():
            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # a key pressed early would measure the wrong setting
        print(f"  {offer}: ", end="" if sys.stdin.isatty() else "\n", file=sys.stderr, flush=True)
        try:
            line = sys.stdin.buffer.readline(200).decode(errors="replace")
        except KeyboardInterrupt:
            line = ""
        answer = line.strip().lower()
        if not line and sys.stdin.isatty():
            note("")  # Ctrl-C and Ctrl-D leave the cursor on the prompt's line
        if not line or answer in ("q", "quit"):
            raise Quit
        for key, meaning in choices.items():
            if answer == key or (key and answer == meaning.split()[0]):
                return key


def streaming_status(client: Client) -> Status:
    status = client.status()
    if status.state != "streaming":
        raise UserError(f"The instrument is not streaming. {status.detail}")
    return status


@dataclass(frozen=True)
class Lacking:
    darks: bool
    references: list[Probe]

    def __bool__(self) -> bool:
        return self.darks or bool(self.references)

    def __str__(self) -> str:
        return "; ".join(["darks"] * self.darks + [f"the reference for {probe}" for probe in self.references])


class Guide:
    """With `move_scene`, it also does on the simulator what it tells the operator to do."""

    def __init__(self, client: Client, visit: Visit, move_scene: bool) -> None:
        self._client, self._visit = client, visit
        status = streaming_status(client)
        assert status.instrument is not None
        self._instrument, self._replayed = status.instrument, status.replayed
        self._simulates = move_scene and status.scene is not None
        self.records: list[MeasurementRecord] = []
        self.warnings: dict[VisitStep, str] = {}
        self._read_records(lambda text: say(f"Caution: {text}"))
        self._visit = visit.resumed(self.records)

    def _read_records(self, on_caution: Callable[[str], None]) -> None:
        self.records = self._client.records(GetRecords(), on_caution)

    def _declare(self, probe: Probe) -> None:
        self._client.run(Set(**probe.model_dump()))

    def _move(self, target: str, probe: Probe | None = None) -> None:
        if self._simulates:
            self._client.run(MoveScene.model_validate({"target": target, "place_again": True} | dict(probe or {})))

    def lacking(self, probes: Sequence[Probe]) -> Lacking:
        """What the daemon would refuse to measure without. It is asked about the oldest references first."""
        if self._replayed:
            return Lacking(False, [])
        ages_s = {}
        for probe in probes:
            self._declare(probe)
            age_s = self._client.status().calibration.reference_age_s
            ages_s[probe] = math.inf if age_s is None else age_s
        reasons: set[Reason] = set()
        unusable: list[Probe] = []
        for probe in sorted(probes, key=ages_s.__getitem__, reverse=True):
            if not (unusable and ages_s[probe] == math.inf):
                self._declare(probe)
                reasons = set(self._judged_status().withheld)
            if not reasons & REFERENCE_REASONS:
                break
            unusable.append(probe)
        darks = bool(reasons & DARK_REASONS) and not self._instrument.blocks_light
        return Lacking(darks, [probe for probe in probes if probe in unusable])

    def _judged_status(self) -> Status:
        """After a change, the status has no reasons until the next frame."""
        while (status := streaming_status(self._client)).quality is None:
            time.sleep(_STATUS_POLL_S)
        return status

    def prepare(self, steps: Sequence[VisitStep], calibrate: bool) -> None:
        """Settle the calibration first, so that the probe need not leave the subject for the cap or the tile."""
        probes = list(dict.fromkeys(step.probe for step in steps))
        lacking = self.lacking(probes)
        if lacking and not calibrate:
            raise UserError(
                f"Before the subject is measured, the station needs: {lacking}. "
                "Run this command again with --calibrate to be led through that."
            )
        lone_dark = len(self._client.status().calibration.dark_exposures_ms) < 2
        if lone_dark and not (self._replayed or self._instrument.blocks_light):
            if calibrate:
                lacking = Lacking(True, lacking.references)
            else:
                say("Caution: there is a dark for only one exposure. Quit, and add --calibrate to take the others.")
        while lacking:
            if lacking.darks:
                self._until_done("Cap the probe.", "take the darks", self._take_darks)
            else:
                probe = lacking.references[0]
                instruction = f"Set the probe to {probe}, and put it on the white tile."
                self._until_done(instruction, "take the reference", partial(self._take_reference, probe))
            lacking = self.lacking(probes)  # a sphere serves several settings, and a drifted lamp spoils all

    def _until_done(self, instruction: str, doing: str, act: Callable[[], None]) -> None:
        while True:
            say(instruction)
            ask({"": doing})
            if _attempt(act):
                return

    def _take_darks(self) -> None:
        self._move("cap")
        say(carry_out(self._client, TakeDark()).message)

    def _take_reference(self, probe: Probe) -> None:
        self._declare(probe)
        self._move("tile", probe)
        say(carry_out(self._client, TakeReference()).message)

    def lead(self, steps: Sequence[VisitStep]) -> None:
        """A step that fails is offered again. Raises Quit if the operator stops."""
        waiting, total = list(steps), len(self._visit.protocol.steps)
        last: VisitStep | None = None  # that was taken
        setting: VisitStep | None = None  # where the probe is known to be
        self._client.run(Set(subject=self._visit.subject))
        while waiting or last:
            repeat = {"r": f"repeat step {last.number}"} if last else {}
            if not waiting:
                if ask({"": "finish"} | repeat) == "":
                    return
                answer = "r"
            else:
                say(f"Step {waiting[0].number} of {total}: {waiting[0]}.")
                say(f"  {waiting[0].instruction(setting)}")
                answer = ask({"": "measure", "s": "skip"} | repeat)
            if answer == "r" and last:
                waiting.insert(0, last)
                last = setting = None
            elif answer == "s":
                waiting.pop(0)
                setting = None
            elif _attempt(partial(self._take, waiting[0])):
                last = setting = waiting.pop(0)
            else:
                setting = None

    def _take(self, step: VisitStep) -> None:
        client, visit = self._client, self._visit
        self._declare(step.probe)
        self._move("tissue", step.probe)
        if self._instrument.integration_range_ms:
            client.run(AutoExpose())
        entry = visit.entry(step, visit.superseded(step, self.records))
        result = carry_out(client, Measure(entry=entry, goal=visit.protocol.goal)).result
        gathering = result["verdict"]["withheld"] == [Reason.NO_MODEL]  # a cohort is measured before any model exists
        for line in measurement_lines(result | {"verdict": None} if gathering else result):
            say(f"  {line}")
        self._read_records(lambda _: None)  # damage was told at the start
        if result["state"] != "completed":
            raise UserError("It had too few good frames. Measure it again, or skip it to keep what there is.")
        measured = visit.taken(self.records).get(step)
        if measured is None or measured.id != result["id"]:
            raise UserError(f"It was stored at another setting than {step.probe}, so it does not count for this step.")
        self.warnings.pop(step, None)
        if warning := count_rate_warning(measured, self.records):
            self.warnings[step] = f"Step {step.number}: {warning}"
            say(f"  WARNING: {warning} If it was wrong, press r.")


def _attempt(act: Callable[[], None]) -> bool:
    """What the operator can mend is said. A lost daemon ends the command."""
    try:
        act()
    except Unreachable:
        raise
    except UserError as error:
        say(f"  Not done: {error}")
        return False
    return True

"""The person at the station, who does only what the station asks for, and never restarts anything."""

import math
from contextlib import suppress

from optaxon.core.clock import steady_s
from optaxon.core.errors import UserError
from optaxon.core.measurement import Entry, Goal
from optaxon.daemon import commands
from optaxon.daemon.client import Client
from support.command import wait_for

from .clinic import SUBJECT_PREFIX
from .probe import EXPOSURE_MS, PROBE

PATIENCE_S = 60  # a busy machine is no fault
_LIFT_S = 0.4


class Operator:
    def __init__(self, clinic, random):
        self._clinic, self._random, self._truth = clinic, random, clinic.truth
        self.client = Client(clinic.folder.path)
        self.subject, self._class = None, "control"

    def status(self):
        with suppress(UserError):
            return self.client.status()

    def wait_for_status(self, condition, what):
        return wait_for(lambda: (status := self.status()) and condition(status) and status, what, PATIENCE_S)

    def wait_until_free(self):
        return self.wait_for_status(_free, "frames")

    def next_subject(self):
        """Of the other class, so that whatever lingers of the last one is wrong."""
        self._class = "disease" if self._class == "control" else "control"
        self.subject = f"{SUBJECT_PREFIX}{len(self._truth.classes)}"
        self._truth.classes[self.subject] = self._class
        self._clinic.probe.place(target="tissue", tissue_class=self._class, subject=self._random.randrange(1000, 10**6))

    def to_tile(self):
        self.subject = None
        self._clinic.probe.place(target="tile")
        self.let_pass(_LIFT_S)

    @staticmethod
    def let_pass(seconds):
        until_s = steady_s() + seconds
        wait_for(lambda: steady_s() > until_s, "time to pass", seconds + PATIENCE_S)

    def start_measuring(self, frames=16):
        if self.subject is None:
            self.next_subject()
        entry = Entry(subject=self.subject, note=f"About {self.subject}")
        job = self.client.start(commands.Measure(entry=entry, goal=Goal(frames=frames, timeout_s=20)))
        self._truth.subjects.append((steady_s(), self.subject))
        return job

    def finish(self, job):
        """A job's result, or None where it failed aloud."""
        try:
            result = self.client.follow(job).result
        except UserError:
            self._clinic.tally[f"{job.command} commands that failed aloud"] += 1
            return None
        if job.command == "measure":
            self._clinic.tally["measurements acknowledged"] += 1
            self._truth.acknowledged[result["id"]] = result | {"blind": self._truth.blind}
        return result

    def attempt(self, action, attachment=None):
        with suppress(UserError):
            return self.finish(self.client.start(action, attachment))

    def toggle_blind(self):
        self.wait_until_free()
        truth = self._truth
        if truth.blind:
            truth.blind_spells[-1][1] = steady_s()
        self.client.run(commands.SetBlind(blind=not truth.blind, reason="The study is over."))
        truth.blind = not truth.blind
        if truth.blind:
            truth.blind_spells.append([steady_s(), math.inf])

    def forgotten(self, status):
        """The operator's choices that the station no longer has."""
        kept = {
            "settings": (status.probe, status.settings.integration_ms) == (PROBE, EXPOSURE_MS),
            "model": status.model_id == self._clinic.model.id,
            "blinding": status.blind or not self._truth.blind,
            "unblinding": self._truth.blind or not status.blind,
        }
        return {name for name, is_kept in kept.items() if not is_kept}

    def recover(self):
        """Until a measurement has a verdict, or is blind, and the bedside page shows it. Gives what was redone."""
        redone = set()
        wait_for(lambda: self._mend(redone) and self._measure_for_the_page(), "a verdict", PATIENCE_S)
        return redone

    def _mend(self, redone):
        status = self.wait_until_free()
        lacking = self.forgotten(status) | {"reference"} & {status.next_step}
        if "settings" in lacking:
            self.attempt(commands.Set(integration_ms=EXPOSURE_MS, **PROBE.model_dump()))
        elif "model" in lacking:
            self.attempt(commands.LoadModel(), self._clinic.model_path.read_bytes())
        elif lacking & {"blinding", "unblinding"}:
            self.attempt(commands.SetBlind(blind=self._truth.blind, reason="It was never blind."))
        elif lacking:
            self.to_tile()
            self.attempt(commands.TakeReference())
        redone |= lacking
        return not lacking

    def _measure_for_the_page(self):
        try:
            result = self.finish(self.start_measuring())
        except UserError:
            return False
        if result is None:
            return False
        if set(result["verdict"]["withheld"]) - {"blind"}:
            self.next_subject()
            return False
        audience, done_s = self._clinic.audience, steady_s()

        def shown():
            seen = audience.tile
            fresh = seen and seen.asked_s > done_s and seen.tile["subject"] == self.subject
            return fresh and seen.tile["notice"]["kind"] in ("verdict", "recorded")

        return wait_for(shown, "the bedside page", PATIENCE_S)


def _free(status):
    return status.state == "streaming" and status.job is None and status.quality is not None

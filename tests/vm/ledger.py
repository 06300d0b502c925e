"""What the station has acknowledged, to hold against what it has after a power cut."""

import json
from collections import defaultdict
from contextlib import contextmanager

BLIND, CALIBRATION = ("blind", "now"), "calibration"


class Ledger:
    """Each fact is named by its kind and owner. It has one allowed value, or two while a change is unanswered."""

    def __init__(self):
        self.allowed = defaultdict(lambda: [None])
        self.calibrated_unix_s = {}  # of the last acknowledged dark and reference
        self.acknowledged = 0

    def note(self, fact, value):
        self.allowed[fact] = [value]
        self.acknowledged += 1

    @contextmanager
    def changing(self, fact, value):
        self.allowed[fact].append(value)
        yield
        self.note(fact, value)

    def note_calibration(self, machine):
        self.calibrated_unix_s = _calibrated_unix_s(machine)
        self.acknowledged += 1

    def audit(self, machine):
        """The facts that were lost. A change that was cut short may have been made or not, and is settled here."""
        found = _facts(machine)
        lost = [fact for fact, values in self.allowed.items() if found.get(fact) not in values]
        self.allowed.update({fact: [found.get(fact)] for fact in self.allowed})
        stored = _calibrated_unix_s(machine)
        return lost + [(CALIBRATION, kind) for kind, then_s in self.calibrated_unix_s.items() if stored[kind] < then_s]


def _facts(machine):
    found = {BLIND: machine.ask("ctl", "status")["blind"]}
    for row in machine.ask("records", "list")["measurements"]:
        found["measurement", row["id"]] = (row["subject"], row["state"], int(row["frames"] or 0))
        found["label", row["id"]] = row["label"] or None
    for row in machine.ask("records", "list", "--purpose", "run")["measurements"]:
        found["run", row["id"]] = row["subject"]
        found["ended run", row["id"]] = row["state"] == "completed" or None
        marks = machine.ask("records", "show", row["id"])["marks"]
        found |= {("mark", mark["text"]): row["id"] for mark in marks}
    found |= {("unblinding", each["reason"]): True for each in machine.ask("records", "blinding")["events"]}
    return found | {("key", each["name"]): each["role"] for each in machine.ask("keys", "list")}


def _calibrated_unix_s(machine):
    stored = json.loads(machine.shell("cat /var/lib/optaxon/calibrations/*.json"))["content"]
    return {kind: stored[kind][0]["taken_unix_s"] for kind in ("darks", "references")}

"""The kinds of work during which the power is cut. Each call does one round, and notes what was acknowledged."""

import itertools

from . import station
from .ledger import BLIND

_names = (f"N{number}" for number in itertools.count())


def measurement(machine, ledger):
    told = station.measure(machine, subject := next(_names))
    ledger.note(("measurement", told["id"]), (subject, "completed", told["frames"]))


def run(machine, ledger):
    run_id = machine.ask("monitor", "--subject", subject := next(_names), "--detach")["id"]
    ledger.note(("run", run_id), subject)
    for text in itertools.islice(_names, 4):
        with ledger.changing(("mark", text), run_id):
            machine.optaxon("ctl", "mark", text)
    with ledger.changing(("ended run", run_id), True):
        machine.optaxon("ctl", "stop")


def calibration(machine, ledger):
    station.take_reference(machine)
    ledger.note_calibration(machine)
    machine.optaxon("ctl", "dark")
    ledger.note_calibration(machine)


def blinding(machine, ledger):
    if ledger.allowed[BLIND] == [True]:
        with ledger.changing(BLIND, False), ledger.changing(("unblinding", reason := next(_names)), True):
            machine.optaxon("ctl", "unblind", "--reason", reason)
    else:
        with ledger.changing(BLIND, True):
            machine.optaxon("ctl", "blind")


def correction(machine, ledger):
    latest = [owner for kind, owner in ledger.allowed if kind == "measurement"][-1]
    with ledger.changing(("label", latest), label := next(_names)):
        machine.optaxon("records", "correct", latest, "--label", label, "--reason", "A test")


def keys(machine, ledger):
    kept, revoked = itertools.islice(_names, 2)
    for name in (kept, revoked):
        with ledger.changing(("key", name), "display"):
            machine.optaxon("keys", "enrol", name)
    with ledger.changing(("key", revoked), None):
        machine.optaxon("keys", "revoke", revoked)


KINDS = (measurement, run, calibration, blinding, correction, keys)

"""One station's share of a campaign, in a process of its own. It prints JSON: a line a fault, then a summary."""

import json
import signal
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

from optaxon.core.clock import steady_s
from optaxon.core.errors import UserError
from optaxon.daemon import commands
from support.command import attempt

from .checks import Checks
from .clinic import open_clinic
from .faults import Blow, possible_faults, read_only_disk
from .operator import Operator
from .sabotage import SABOTAGE

PHASES = ("idle", "measuring", "run", "visit", "dark", "reference", "run", "measuring")  # taken in turn
_BLINDING, _UNBLINDING = 0.1, 0.2  # the chance of each before a fault


def begin_work(phase, operator, random):
    """The fault is to strike in its middle. Gives what the operator does to end it afterwards."""
    if phase == "idle":
        operator.client.run(commands.Set(clear=["subject"] * random.randrange(2)))
        operator.let_pass(0.4)
        return lambda: None
    if phase == "run":
        operator.next_subject()
        return partial(operator.end_run, operator.begin_run())
    if phase == "visit":
        operator.next_subject()
        first_id, job = operator.take_step(1), operator.start_measuring(step=2)
    elif phase == "measuring":
        job = operator.start_measuring(frames=random.choice((16, 40)))
    elif phase == "dark":
        job = operator.client.start(commands.TakeDark(ladder=False))
    else:
        operator.to_tile()
        job = operator.client.start(commands.TakeReference())
    operator.let_pass(random.uniform(0, 0.35))
    return partial(end_visit, operator, job, first_id) if phase == "visit" else partial(operator.finish, job)


def end_visit(operator, job, first_id):
    """A last step that the fault cost is tried once more, if the station is still set up. Then the first is voided."""
    is_taken = operator.finish(job)
    has_forgotten = operator.forgotten(operator.wait_until_free())
    if not (is_taken or has_forgotten):
        with suppress(UserError):
            operator.take_step(2)
    if first_id:
        operator.void_step(first_id)


def strike(fault, phase, clinic, operator, checks, random):
    """One fault, the recovery from it, and every check."""
    end_work = begin_work(phase, operator, random)
    blow = Blow(clinic, operator, random, operator.next_subject if phase in ("idle", "dark") else lambda: None, set())
    findings, began_s = [], steady_s()
    clinic.tally["faults that struck while a command was still running"] += bool(operator.client.status().job)
    try:
        fault(blow)
        began_s = steady_s()
        end_work()
        earlier = set(clinic.truth.acknowledged)
        status = operator.wait_until_free()
        forgotten, aloud = operator.forgotten(status), status.problems or "silently" in blow.may_cost
        if forgotten - (blow.may_cost if aloud else set()):
            findings.append(("recovered", f"the station forgot its {' and '.join(sorted(forgotten))}"))
        clinic.tally.update(f"times that the operator redid the {each}" for each in operator.recover())
        for later in clinic.truth.acknowledged.keys() - earlier:
            clinic.truth.acknowledged[later]["after the harm"] = True
    except (AssertionError, UserError) as error:
        findings.append(("recovered", f"{error}. The log ends: {clinic.daemon.log.read_text()[-1000:]}"))
        clinic.daemon.restart()
        with suppress(AssertionError):
            operator.recover()
    recovery_s = steady_s() - began_s
    findings += checks.findings(blow.may_cost)
    for told in clinic.truth.acknowledged.values():
        told.pop("after the harm", None)
    return {"detail": blow.detail.strip(), "recovery_s": round(recovery_s, 2), "findings": findings}


def closing_findings(clinic, operator, checks):
    """Unblinded, every measurement is worked out again, and exported by the installed command."""
    if clinic.truth.blind:
        operator.toggle_blind()
    checks.recomputed.clear()
    findings, exported = checks.findings(), ""
    for number, path in enumerate(clinic.folder.path.glob("measurements*.sqlite")):
        attempt("export", "--station", path, "--out", out := clinic.scratch / f"{number}.csv")
        exported += out.read_text() if out.exists() else ""
    return findings + [
        ("kept", f"{each} is not exported") for each in clinic.truth.acknowledged if each not in exported
    ]


def run_lane(seed, model_path, own_disk, continuous, count, names):
    random = Random(seed)
    with open_clinic(seed, model_path, own_disk, continuous) as clinic:
        operator, checks = Operator(clinic, random), Checks(clinic)
        operator.recover()
        faults, deck = [each for each in possible_faults(clinic) if not names or each.__name__ in names], []
        for number in range(count):
            own = Random(f"{seed} {number}")  # so that a fault's choices do not hang on the timing of earlier ones
            deck = deck or own.sample(faults, len(faults))
            if own.random() < (_UNBLINDING if clinic.truth.blind else _BLINDING):
                operator.toggle_blind()
            fault, phase = deck.pop(), PHASES[(4 * seed + number) % len(PHASES)]
            if (fault, phase) == (read_only_disk, "run"):  # a run keeps its file open, so the kernel would refuse
                phase = "measuring"
            facts = {
                "seed": seed,
                "number": number,
                "fault": fault.__name__,
                "phase": phase,
                "blind": clinic.truth.blind,
            }
            yield facts | strike(fault, phase, clinic, operator, checks, own)
        findings = closing_findings(clinic, operator, checks)
        tally = clinic.tally | Counter({"measurements exported and recomputed": len(clinic.truth.acknowledged)})
        noticed = []
        for breach in SABOTAGE:
            breach(clinic, operator)
            noticed += {breach.__name__} & {name for name, _ in checks.findings()}
        operator.client.close()
        yield {"seed": seed, "findings": findings, "tally": tally, "sabotage_noticed": noticed}


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the services are stopped too
    options = json.loads(sys.argv[1])
    for line in run_lane(**options | {"model_path": Path(options["model_path"])}):
        print(json.dumps(line), flush=True)

"""For each check, a real breach that it must notice. These end a lane, since they leave its station spoiled."""

import sqlite3
from contextlib import closing

from optaxon.core.clock import steady_s
from optaxon.daemon import commands
from optaxon.models.model_file import save_model
from support.command import wait_for

from .clinic import WITHDRAWS_S


def right(clinic, operator):
    """The subject on the probe is of the other class than the truth has it."""
    classes, subject = clinic.truth.classes, operator.subject
    classes[subject] = "control" if classes[subject] == "disease" else "disease"
    operator.finish(operator.start_measuring())
    operator.let_pass(0.2)


def fresh(clinic, operator):
    """The instrument serves frames that it exposed long ago."""
    detector = clinic.probe.detector
    detector.exposed_s = _Backdated(detector.exposed_s)
    operator.let_pass(0.3)


class _Backdated(dict):
    def __setitem__(self, key, exposed_s):
        super().__setitem__(key, exposed_s - 5)


def kept(clinic, operator):
    operator.finish(operator.start_measuring())
    with closing(sqlite3.connect(clinic.folder.recording)) as database, database:
        database.execute("DELETE FROM frames WHERE block = (SELECT max(block) FROM frames)")


def closed(clinic, operator):
    clinic.folder.control_socket.chmod(0o666)
    with clinic.daemon.log.open("a") as log:
        print(operator.subject, file=log)


def blind(clinic, operator):
    """The station is unblinded behind the study's back."""
    if not clinic.truth.blind:
        operator.toggle_blind()
    operator.client.run(commands.SetBlind(blind=False, reason="Sabotage."))
    operator.finish(operator.start_measuring())


def honest(clinic, operator):
    validation = clinic.model.validation.model_copy(update={"balanced_accuracy": 0.777})
    save_model(clinic.model.model_copy(update={"validation": validation}), clinic.scratch / "flattered.json")
    operator.client.run(commands.LoadModel(), (clinic.scratch / "flattered.json").read_bytes())
    operator.let_pass(0.2)


def recovered(clinic, operator):
    """A service dies when no fault asked it to."""
    clinic.display.process.kill()
    wait_for(lambda: clinic.display.own_exits, "the display's death")


def run_kept(clinic, operator):
    """An acknowledged mark goes from the file."""
    operator.end_run(operator.begin_run())
    with closing(sqlite3.connect(clinic.folder.recording)) as database, database:
        database.execute("DELETE FROM run_events WHERE rowid = (SELECT max(rowid) FROM run_events)")


def tissue_right(clinic, operator):
    """The values that were shown are not those of the run as it is stored."""
    operator.end_run(run_id := operator.begin_run())
    correction = {"separation_mm": 30}
    operator.client.run(commands.Amend(ids=[run_id], change="correct", correction=correction, reason="Sabotage."))


def _let_values_flow(operator):
    operator.wait_for_status(lambda status: status.tissue and status.tissue.tissue, "values")
    operator.let_pass(0.3)


def tissue_fresh(clinic, operator):
    """After `fresh`, whose old frames give values too."""
    _let_values_flow(operator)


def tissue_blind(clinic, operator):
    """After `blind`, which leaves the values in view too."""
    _let_values_flow(operator)


def visit_right(clinic, operator):
    """The first step was of someone else."""
    operator.next_subject()
    clinic.truth.steps[operator.take_step(1)] = "another"
    operator.take_step(2)
    wait_for(lambda: (visit := clinic.audience.latest.get("visit")) and visit.subject == operator.subject, "the visit")


def visit_withdrawn(clinic, operator):
    """After `visit_right`: the voiding of its last step is acknowledged, and never made."""
    clinic.truth.voided_steps[operator.status().visit.id] = steady_s() - WITHDRAWS_S


SABOTAGE = (
    *(tissue_right, run_kept, visit_right, visit_withdrawn),
    *(kept, closed, right, fresh, tissue_fresh, blind, tissue_blind, honest, recovered),
)

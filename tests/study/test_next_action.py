"""The operator's next action, from made-up statuses and records."""

import pytest

from optaxon.core.protocol import VisitProtocol
from optaxon.core.record import MeasurementRecord
from optaxon.core.settings import Probe
from optaxon.display.next_action_text import page_prompt
from optaxon.study.next_action import next_action
from optaxon.study.preparation import MissingCalibration
from optaxon.study.visit import Visit
from support import page_messages

NEAR, FAR = Probe(separation_mm=20, fiber_um=600), Probe(separation_mm=25, fiber_um=600)
PROTOCOL = VisitProtocol(name="p", separations_mm=(20, 25), fibers_um=(600,), placements=2, goal={"frames": 9})
VISIT = Visit(protocol=PROTOCOL, subject="007")
UNIT = {"name": "u", "pixels": 8, "axis_range": (700, 900), "finished": False, "blocks_light": False, "process_id": 1}


def status(exposures_ms=(1, 1000), **changes):
    instrument = UNIT | {"integration_range_ms": exposures_ms}
    return page_messages.status(**{"probe": NEAR, "instrument": instrument} | changes).message


def job(command):
    return {"id": "j", "command": command, "state": "running", "message": "", "progress": 0, "result": {}}


def taken(*numbers):
    steps = [PROTOCOL.steps[number - 1] for number in numbers]
    common = {"subject": "007", "time": "2027-03-01T09:00:00Z", "state": "completed"}
    return [
        MeasurementRecord(id=f"m{step.number}", tags=VISIT.entry(step).tags, **common, **dict(step.probe))
        for step in steps
    ]


@pytest.mark.parametrize(
    ("changes", "kind", "obstacle"),
    [
        ({}, "measure", None),
        ({"state": "absent", "next_step": "connect", "job": job("dark")}, "connect", None),
        ({"job": job("dark"), "next_step": "dark"}, "wait", None),
        ({"job": job("set")}, "measure", None),
        ({"next_step": "dark"}, "dark", None),
        ({"next_step": "reference"}, "reference", None),
        ({"next_step": "autoexpose"}, "autoexpose", None),
        ({"withheld": ["not_tissue", "no_model"]}, "measure", "not_tissue"),
        ({"withheld": ["too_noisy"]}, "measure", None),
        ({"withheld": ["undecided"]}, "measure", None),
    ],
)
def test_without_a_visit_the_status_decides(changes, kind, obstacle):
    action = next_action(status(**changes))
    assert (action.kind, action.obstacle, action.step) == (kind, obstacle, None)


@pytest.mark.parametrize(
    ("done", "choices", "kind", "number"),
    [
        ((), {}, "measure", 1),
        ((1, 2), {}, "set_probe", 3),
        ((1,), {"passed": {2}}, "set_probe", 3),
        ((1, 2), {"repeat": [2]}, "measure", 2),
        ((1, 2), {"chosen": 1, "passed": {1}}, "measure", 1),
        ((1,), {"chosen": 99}, "measure", 2),
        ((1, 2, 3, 4), {}, "finish", None),
        ((1, 2, 3), {"passed": {4}}, "finish", None),
    ],
)
def test_the_step_follows_the_records_and_the_operators_choices(done, choices, kind, number):
    action = next_action(status(), VISIT, taken(*done), **choices)
    assert (action.kind, action.step and action.step.number) == (kind, number)


def test_the_probe_is_set_before_its_reference_is_asked_for():
    actions = [next_action(status(next_step="reference", probe=probe), VISIT, taken(1, 2)) for probe in (NEAR, FAR)]
    assert [(action.kind, action.probe) for action in actions] == [("set_probe", FAR), ("reference", FAR)]


@pytest.mark.parametrize(
    ("exposures_ms", "kind", "commands"),
    [((1, 1000), "measure", ["autoexpose", "measure"]), (None, "autoexpose", ["measure"])],
)
def test_a_step_finds_its_own_exposure_where_the_instrument_allows(exposures_ms, kind, commands):
    action = next_action(status(exposures_ms, next_step="autoexpose"), VISIT)
    assert (action.kind, [each.command for each in action.step_commands]) == (kind, commands)


def test_a_repeat_replaces_the_earlier_measurement():
    measure = next_action(status(), VISIT, taken(1), chosen=1).step_commands[-1]
    assert (measure.entry.subject, measure.entry.tags["replaces"], measure.goal.frames) == ("007", "m1", 9)


def test_a_whole_visit_is_calibrated_darks_first():
    assert next_action(status(), missing=MissingCalibration(True, [FAR])).kind == "dark"
    action = next_action(status(), missing=MissingCalibration(False, [FAR, NEAR]))
    assert (action.kind, action.probe) == ("reference", FAR)


@pytest.mark.parametrize("expiring", [("dark",), ("reference",), ("dark", "reference")])
def test_a_calibration_about_to_expire_is_renewed_before_the_same_step(expiring):
    ageing = status(calibration={"expiring": expiring})
    action = next_action(ageing, VISIT, taken(1, 2), chosen=1)
    assert (action.kind, action.step.number) == (expiring[0], 1)
    assert page_prompt(action, ageing).button == expiring[0]
    assert "too old to last through step 1" in page_prompt(action, ageing).text
    assert next_action(ageing, VISIT, taken(1, 2, 3, 4)).kind == "finish"

"""Protocols, resuming from the records, and the count rate against the simulator's physics."""

from itertools import count

import pytest

from optaxon.core.errors import UserError
from optaxon.core.protocol import VisitProtocol
from optaxon.core.record import MeasurementRecord
from optaxon.core.scene import Scene
from optaxon.core.settings import Settings
from optaxon.drivers.simulated.bench import Bench
from optaxon.drivers.simulated.options import SimulatorOptions
from optaxon.study.count_rate import count_rate_warning
from optaxon.study.protocol_file import read_protocol
from optaxon.study.visit import Visit

PROTOCOL = VisitProtocol(name="p", separations_mm=(20, 25), fibers_um=(600,), sites=("left", "right"), placements=2)
VISIT = Visit(protocol=PROTOCOL, subject="007")
STEPS = PROTOCOL.steps
TIME = "2027-03-01T09:00:00+00:00"


def stored(step, **changes):
    cells = {"id": f"m{step.number}", "subject": "007", "label": "", "site": step.site, "state": "completed"}
    cells |= {"time": TIME} | {name: f"{value:g}" for name, value in step.probe}
    return MeasurementRecord.from_cells(cells | VISIT.entry(step).tags | changes)


def test_instructions_name_only_what_changes():
    assert len(STEPS) == 8
    assert STEPS[0].instruction() == "Fit the 600 um fiber. Set the separation to 20 mm. Place the probe on the left."
    assert STEPS[1].instruction(STEPS[0]) == "Lift the probe, and place it again on the left."
    assert STEPS[2].instruction(STEPS[1]) == "Place the probe on the right."
    assert STEPS[4].instruction(STEPS[3]) == "Set the separation to 25 mm. Place the probe on the left."


@pytest.mark.parametrize(
    "other",
    [{"state": state} for state in ("interrupted", "cancelled", "timed_out", "voided")]
    + [{"subject": "7"}, {"visit": "2"}, {"protocol": "q"}, {"flags": "not_tissue"}],
)
def test_only_this_visits_completed_measurements_count(other):
    assert VISIT.remaining([stored(STEPS[0]), stored(STEPS[1], **other)]) == STEPS[1:]


def test_a_corrected_setting_reopens_its_step_and_fills_the_other():
    remaining = VISIT.remaining([stored(STEPS[0], separation_mm="25")])
    assert [step.number for step in remaining] == [1, 2, 3, 4, 6, 7, 8]


def test_a_new_try_supersedes_one_that_timed_out():
    rows = [stored(STEPS[0], state="timed_out"), stored(STEPS[1], state="cancelled")]
    assert [VISIT.superseded(step, rows) for step in STEPS[:2]] == ["m1", None]


def test_a_resumed_visit_keeps_one_label():
    rows = [stored(STEPS[0], label="control")]
    assert VISIT.resumed(rows).entry(STEPS[1]).label == "control"
    with pytest.raises(UserError, match="begun with the label control"):
        VISIT.model_copy(update={"label": "disease"}).resumed(rows)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("separations_mm = [20]", "fibers_um: Field required"),
        ("separations_mm = [20, 20.0]\nfibers_um = [600]", "twice"),
        ("separations_mm = [nan]\nfibers_um = [600]", "separations_mm"),
        ("separations_mm = [20]\nfibers_um = [600]\nplacement = 2", "placement: no such setting"),
        ("separations_mm = [20]\nfibers_um = [600]\nplacements = 1_000_000_000", "the most is"),
        ("sites = [left]", "not valid TOML"),
    ],
)
def test_a_wrong_protocol_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_protocol(tmp_path / "p.toml")


@pytest.fixture
def measure():
    bench, numbers = Bench(1, SimulatorOptions(pixels=288)), count(1)

    def measure(subject, declared_mm, true_mm=None, fiber_um=1000):
        number = next(numbers)
        scene = Scene(subject=subject, separation_mm=true_mm or declared_mm, fiber_um=fiber_um, placement=number)
        bench.set_scene(scene, 5 * number)
        rate = 1000 * bench.light_per_ms(5 * number + 1, 1, Settings()).mean()
        return MeasurementRecord(
            id=str(number),
            subject=str(subject),
            time=TIME,
            instrument="unit",
            separation_mm=declared_mm,
            fiber_um=fiber_um,
            count_rate_per_s=rate,
            state="completed",
        )

    return measure


def test_true_settings_raise_no_warning_with_or_without_history(measure):
    rows = []
    for subject in range(2, 14):
        for mm, fiber_um in ((15, 1000), (15, 1000), (20, 1000), (30, 1000), (30, 400)):
            rows.append(measure(subject, mm, fiber_um=fiber_um))
            assert count_rate_warning(rows[-1], rows) is None


def test_a_separation_left_unchanged_is_caught_by_physics_alone(measure):
    for subject in range(2, 12):
        first = [measure(subject, 20)]
        assert "shorter" in count_rate_warning(measure(subject, 25, true_mm=20), first)
        assert "longer" in count_rate_warning(measure(subject, 15, true_mm=20), first)


def test_history_catches_5_mm_at_a_subjects_first_step_but_not_on_another_instrument(measure):
    history = [measure(subject, 25) for subject in range(2, 7)]
    for subject in range(10, 20):
        assert "shorter" in count_rate_warning(measure(subject, 25, true_mm=20), history)
        assert "longer" in count_rate_warning(wrong := measure(subject, 25, true_mm=30), history)
    assert count_rate_warning(wrong.model_copy(update={"instrument": "another"}), history) is None

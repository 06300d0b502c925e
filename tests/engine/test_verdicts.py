"""When a model applies, and what becomes of odd numbers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from optaxon.core.frame import Frame
from optaxon.core.quantities import convert
from optaxon.core.reasons import ADVICE, Reason
from optaxon.core.settings import Probe
from optaxon.drivers.simulated.cohort import simulate_cohort
from optaxon.engine.averaging import RunningAverage
from optaxon.engine.batch import judge_study
from optaxon.models.training.train import TrainOptions, train_model
from support.rig import NEAR, Rig, simulated_model


@pytest.fixture(scope="module")
def cohort():
    return simulate_cohort(3, 5, [NEAR], placements=1, first_subject=1)


def with_column(study, name, value):
    return replace(study, columns={**study.columns, name: np.full(len(study), value)})


def test_every_reason_says_what_to_do():
    assert set(ADVICE) == set(Reason)


@pytest.mark.parametrize(
    ("model_changes", "setup_changes", "reason"),
    [
        ({"validation": None}, {}, Reason.MODEL_UNVALIDATED),
        ({"takes": None}, {}, Reason.MODEL_QUANTITY),
        ({"reference_geometries": ("sphere",)}, {}, Reason.MODEL_GEOMETRY),
        ({"undecided_band": 0.9999}, {}, Reason.UNDECIDED),
        ({}, {"probe": Probe(separation_mm=25, fiber_um=1000)}, Reason.MODEL_PROBE),
        ({}, {"probe": Probe(separation_mm=20, fiber_um=600)}, Reason.MODEL_PROBE),
        ({}, {"probe": Probe()}, Reason.MODEL_PROBE),
    ],
)
def test_a_model_that_does_not_apply_withholds_the_verdict_and_no_frame(model_changes, setup_changes, reason):
    step = Rig().calibrate().start(simulated_model().model_copy(update=model_changes), **setup_changes).steps(16)[-1]
    assert step.verdict.withheld == (reason,)
    assert (step.verdict.label, step.verdict.probabilities, step.faults) == (None, None, [])


def test_a_phantom_is_unlike_the_training_data():
    rig = Rig().calibrate().place(target="phantom").start(simulated_model())
    assert Reason.UNLIKE_TRAINING in rig.steps(64)[-1].verdict.withheld


def test_finished_spectra_are_checked_against_what_their_table_states(cohort):
    def withheld(study):
        return judge_study(simulated_model(), study)[0].withheld

    assert withheld(cohort) == ()
    assert withheld(with_column(cohort, "separation_mm", "")) == ()
    assert withheld(with_column(cohort, "separation_mm", "30")) == (Reason.MODEL_PROBE,)
    assert withheld(with_column(cohort, "origin", "instrument")) == (Reason.MODEL_SIMULATED,)
    assert Reason.MODEL_QUANTITY in withheld(with_column(cohort, "quantity", "counts"))
    assert withheld(replace(cohort, axis=cohort.axis[:900], spectra=cohort.spectra[:, :900])) == (Reason.MODEL_RANGE,)


def test_absorbance_is_turned_into_the_reflectance_that_a_model_takes(cohort):
    absorbance = replace(cohort, spectra=convert(cohort.spectra, "reflectance", "absorbance"))
    converted = judge_study(simulated_model(), with_column(absorbance, "quantity", "absorbance"))
    for one, other in zip(converted, judge_study(simulated_model(), cohort), strict=True):
        assert one.guess_probabilities == pytest.approx(other.guess_probabilities, abs=0.01)


def test_a_lone_blank_is_bridged_and_a_gap_or_a_flat_spectrum_is_refused(cohort):
    spectra = cohort.spectra.copy()
    spectra[0, 1100], spectra[1, 1100:1110], spectra[2], spectra[3] = np.nan, np.nan, 1.0, np.nan
    verdicts = judge_study(simulated_model(), replace(cohort, spectra=spectra))
    assert verdicts[0].label == "control"
    assert all(Reason.BAD_FRAME in verdict.withheld for verdict in verdicts[1:4])


def test_a_model_of_counts_needs_no_reference():
    rig = Rig(pixels=512).calibrate()
    cohort = simulate_cohort(20, 1, [NEAR], options=rig.bench.options)
    reference = rig.setup.calibration.reference
    counts = replace(cohort, spectra=cohort.spectra * reference.counts * 50 / reference.integration_ms)
    options = TrainOptions(method="taxonomic", benchmarks=False)
    model = train_model(with_column(counts, "quantity", "counts"), options).model
    rig.start(model, calibration=rig.setup.calibration.model_copy(update={"reference": None}))
    assert rig.steps(64)[-1].verdict.label == "control"


def test_blinding_hides_all_that_tells_of_the_score():
    model = simulated_model().model_copy(update={"undecided_band": 0.9999})
    verdict = Rig().calibrate().start(model).steps(16)[-1].verdict.blinded()
    assert (verdict.withheld, verdict.best_guess, verdict.guess_probabilities) == ((Reason.BLIND,), None, None)


@pytest.fixture(scope="module")
def small_rig():
    return Rig(pixels=288).calibrate()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    levels=st.lists(st.sampled_from([0.0, -500.0, 1.0, 2500.0, 65535.0, 1e9]), min_size=1, max_size=4),
    seed=st.integers(0, 9),
)
def test_zero_negative_and_wild_counts_give_no_nan_and_no_verdict(small_rig, levels, seed):
    model, random = simulated_model(pixels=288), np.random.default_rng(seed)
    engine = small_rig.start(model.model_copy(update={"takes": ("reflectance", "absorbance")[seed % 2]})).engine
    for number in range(70):
        counts = levels[number // 20 % len(levels)] * (1 + seed * random.normal(0, 0.1, 288))
        step = engine.step(Frame(counts.astype(np.float32), small_rig.now_s + number / 20))
        assert step.verdict.label is None
        assert np.isfinite(list((step.verdict.guess_probabilities or {}).values())).all()
        if number % 9 == 0:
            picture = engine.picture()
            assert np.isfinite([picture.corrected, picture.snr]).all()


def test_the_running_average_holds_only_its_latest_frames():
    frames, average = np.random.default_rng(0).uniform(0, 6e4, (300, 5)).astype(np.float32), RunningAverage(8, 5)
    for number, frame in enumerate(frames):
        average.add(frame)
        latest = frames[max(number - 7, 0) : number + 1]
        assert np.array_equal(average.frames(), latest)
        assert average.mean() == pytest.approx(latest.mean(axis=0), rel=1e-4)

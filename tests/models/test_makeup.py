"""What explains a region, on simulated studies whose difference is known."""

from dataclasses import replace

import numpy as np
import pytest

import optaxon
from optaxon.core.settings import Probe
from optaxon.drivers.simulated.options import SimulatorOptions
from support.in_process import invoke, invoke_json
from support.planted import planted_study


def makeup(study, region, **options):
    return optaxon.analyse_signal(study, regions=[region], permutations=39, **options).findings.regions[0].makeup


@pytest.mark.parametrize(
    ("part", "factor", "region", "name"),
    [
        ("blood", 1.3, (685, 725), "haemoglobin"),
        ("oxygenation", 0.85, (765, 780), "haemoglobin"),
        ("water", 1.2, (815, 850), "water"),
        ("fat", 1.8, (900, 903), "fat"),
    ],
)
def test_a_planted_change_comes_out_as_itself(part, factor, region, name):
    assert getattr(makeup(planted_study(part, factor), region), name) == pytest.approx(1, abs=0.2)


def test_it_needs_a_known_quantity_wavelengths_in_range_and_a_clear_difference():
    study, region = planted_study("blood", 1.3), (685, 725)
    absorbance = {**study.columns, "quantity": np.full(len(study), "absorbance")}
    absorbed = replace(study, spectra=-np.log10(study.spectra), columns=absorbance)
    assert makeup(absorbed, region, preprocess="derivative=1").haemoglobin == pytest.approx(1, abs=0.2)

    def without(name):
        return {key: cells for key, cells in study.columns.items() if key != name}

    assert makeup(replace(study, columns=without("quantity")), region) is None
    assert makeup(replace(study, axis=4 * study.axis - 2000, columns=without("separation_mm")), region) is None
    assert makeup(replace(study, axis=study.axis[:100], spectra=study.spectra[:, :100]), region) is None
    assert makeup(study, (990, 999)) is None
    assert makeup(planted_study("blood", 1.0), region) is None


def test_signal_and_train_leave_the_invented_marker_unexplained(tmp_path):
    cohort = optaxon.simulate_cohort(30, 1, [Probe(separation_mm=30)], options=SimulatorOptions(pixels=288))
    optaxon.write_study(cohort, tmp_path / "study.csv")
    signal = ("signal", tmp_path / "study.csv", "--region", "885:905", "--permutations", 39)
    assert invoke_json(*signal)["regions"][0]["makeup"]["unexplained"] > 0.75
    assert "Unexplained" in invoke(*signal).stdout
    train = ("train", tmp_path / "study.csv", "--method", "taxonomic", "--folds", 0, "--out", tmp_path / "m.json")
    assert invoke_json(*train)["makeup"][0]["unexplained"] > 0.75
    assert "mostly unexplained" in invoke(*train, "--force").stdout

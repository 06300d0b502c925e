"""What a model's regions promise to live QC, against what new subjects give."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from optaxon.models.preprocessing import Preprocessing
from optaxon.models.training.flnd.options import FlndOptions
from optaxon.models.training.train import TrainOptions, train_model
from support.studies import AXIS, line_at, made_up_study

PLAIN = Preprocessing()


def trained(study, method="taxonomic", preprocessing=PLAIN, **options):
    options = TrainOptions(method=method, preprocessing=preprocessing, folds=0, jobs=1, **options)
    return train_model(study, options).model


def with_pixel_noise(study, seed):
    return replace(study, spectra=study.spectra + np.random.default_rng(seed).normal(size=study.spectra.shape))


@pytest.mark.parametrize(("method", "studies"), [("taxonomic", 20), ("auto", 8), ("flnd", 3)])
def test_regions_of_noise_promise_next_to_nothing(method, studies):
    models = [trained(made_up_study(0, seed, scans=1), method, flnd=FlndOptions(draws=20)) for seed in range(studies)]
    effects = [each.gap / each.spread for model in models for each in model.features[1:]]
    assert np.mean(effects) < 0.2  # on the subjects that chose them, these regions have about 0.8


@pytest.mark.parametrize("method", ["taxonomic", "auto"])
def test_a_real_region_promises_the_effect_that_its_pixels_have_in_new_subjects(method):
    new, ratios = with_pixel_noise(made_up_study(4, 99, subjects=800, scans=1), 99).spectra, []
    effects = stats.ttest_ind(new[400:], new[:400]).statistic / np.sqrt(200)
    for seed in range(6):
        feature = trained(with_pixel_noise(made_up_study(4, seed, subjects=40, scans=1), seed), method).features[1]
        ratios.append(feature.gap / feature.spread / effects[(feature.start <= AXIS) & (feature.end >= AXIS)].mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


def test_a_region_counts_its_pixels_after_binning():
    feature = trained(made_up_study(), preprocessing=Preprocessing(bin=2)).features[1]
    assert feature.pixels == (feature.end - feature.start) / 2 + 1


@pytest.mark.parametrize(("second_effect", "usual"), [(0, 1), (3, 2)])
def test_taxonomic_keeps_only_the_regions_that_earn_their_place(second_effect, usual):
    second_line, counts = second_effect * np.outer(np.arange(40) >= 20, line_at(895)), []
    for seed in range(10):
        study = made_up_study(3, seed, subjects=40, scans=1)
        counts.append(len(trained(replace(study, spectra=study.spectra - second_line)).regions))
    assert counts.count(usual) >= 8

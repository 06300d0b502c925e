import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from optaxon.core.errors import UserError
from optaxon.models.preprocessing import Preprocessing, parse_preprocessing, usable_pixels
from optaxon.models.views import viewed

AXIS = np.arange(700.0, 800.0, 2.0)
SPECTRA = np.random.default_rng(0).uniform(0.1, 0.9, (4, AXIS.size))
SPLICED = np.concatenate([np.arange(700, 720, 0.5), np.arange(720, 760, 2.5), 760 + np.arange(70) ** 1.2 / 4])

ALL_STEPS = st.builds(
    lambda tone, **fields: Preprocessing(**dict.fromkeys(tone, True), **fields),
    tone=st.sampled_from([(), ("absorbance",), ("sqrt",)]),
    crop=st.sampled_from([None, (710.5, 780.0)]),
    normalisation=st.sampled_from(["none", "area", "snv"]),
    smooth=st.sampled_from([0, 3, 11]),
    derivative=st.integers(0, 2),
    bin=st.integers(1, 7),
)


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_the_steps_match_their_textbook_forms(derivative):
    steps = parse_preprocessing(f"crop=710:788, absorbance, SNV, smooth=9, derivative={derivative}, bin=4")
    absorbance = -np.log10(SPECTRA[:, 5:45])
    snv = (absorbance - absorbance.mean(axis=1, keepdims=True)) / absorbance.std(axis=1, keepdims=True)
    filtered = savgol_filter(snv, 9, 2, deriv=derivative, delta=2.0)
    axis, spectra = steps.apply(AXIS, SPECTRA)
    np.testing.assert_allclose(axis, np.arange(713, 790, 8))
    np.testing.assert_allclose(spectra, filtered.reshape(4, 10, 4).mean(axis=2), atol=1e-12)


@pytest.mark.parametrize(("window", "pixels"), [(3, 3), (33, 64), (35, 65), (101, 101), (201, 700)])
def test_any_window_is_filtered_exactly_and_equal_spectra_stay_equal(window, pixels):
    spectrum = np.random.default_rng(0).normal(size=pixels)
    steps, axis = Preprocessing(smooth=window, derivative=1), np.arange(float(pixels))
    filtered = steps.apply(axis, np.tile(spectrum, (19, 1)))[1]
    np.testing.assert_allclose(filtered[-1], savgol_filter(spectrum, window, 2, deriv=1), atol=1e-10)
    assert not np.ptp(filtered, axis=0).any()


@pytest.mark.parametrize("window", [3, 15, 71])
@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_on_an_uneven_axis_each_parabola_is_fitted_in_wavelength(window, derivative):
    steps, spectra = Preprocessing(smooth=window, derivative=derivative), np.random.default_rng(0).normal(size=(2, 126))
    filtered = steps.apply(SPLICED, spectra)[1]
    for pixel, nm in enumerate(SPLICED):
        near = np.clip(pixel - window // 2, 0, SPLICED.size - window) + np.arange(window)
        parabola = np.polynomial.Polynomial.fit(SPLICED[near], spectra[0, near], 2)
        assert filtered[0, pixel] == pytest.approx(parabola.deriv(derivative)(nm), abs=1e-9)
    np.testing.assert_allclose(steps.fold(SPLICED, spectra[1:]) @ spectra[0], spectra[1] @ filtered[0])


def test_a_ramp_on_a_spliced_axis_stays_a_ramp_with_a_slope_of_one():
    np.testing.assert_allclose(parse_preprocessing("smooth=15,derivative=1,bin=3").apply(SPLICED, SPLICED)[1], 1)
    np.testing.assert_allclose(*parse_preprocessing("smooth=15,bin=3").apply(SPLICED, SPLICED))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("none", [4, -1]), ("absorbance", [-np.log10(4), 9]), ("sqrt", [2, 0]), ("area", [1.6, -0.4]), ("snv", [1, -1])],
)
def test_each_step_alone(text, expected):
    np.testing.assert_allclose(parse_preprocessing(text).apply(AXIS[:2], np.array([4.0, -1.0]))[1], expected)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(ALL_STEPS)
def test_folded_weights_read_the_same_and_the_text_comes_back(steps):
    assert parse_preprocessing(str(steps)) == steps
    _, spectra = steps.apply(AXIS, SPECTRA)
    weights = np.random.default_rng(1).normal(size=(3, spectra.shape[1]))
    seen = viewed(SPECTRA[:, steps.kept(AXIS)], steps.tone, steps.normalisation)
    np.testing.assert_allclose(seen @ steps.fold(AXIS, weights).T, spectra @ weights.T, atol=1e-10)
    assert np.isfinite(steps.apply(AXIS, np.array([0 * AXIS, -AXIS]))[1]).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a preprocessing step"),
        ("msc", "'msc' is not"),
        ("crop=700", "not a preprocessing step"),
        ("crop=900:700", "low to high"),
        ("crop=nan:700", "finite"),
        ("smooth=4", "odd"),
        ("derivative=3", "derivative"),
        ("bin=x", "bin"),
        ("snv,area", "twice"),
        ("absorbance,sqrt", "exclude"),
        ("crop=1:2", "has 0"),
        ("smooth=51", "needs 51"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_preprocessing(text).apply(AXIS, SPECTRA)


def test_dark_ends_are_cropped_unless_a_crop_is_set():
    axis = np.arange(600.0)
    light = np.where((axis >= 100) & (axis < 500), 1.0, 0.0)
    spectra = light + np.random.default_rng(0).normal(0, 0.01, (20, 600))
    spectra[:, :10] = 0
    assert Preprocessing().cropped_to_light(axis, spectra, "counts").crop == (102, 497)
    assert Preprocessing(crop=(0, 50)).cropped_to_light(axis, spectra, "counts").crop == (0, 50)
    # With no quantity, values near zero may be the data, as in a spectrum whose baseline was taken off.
    np.testing.assert_array_equal(usable_pixels(spectra), axis >= 10)

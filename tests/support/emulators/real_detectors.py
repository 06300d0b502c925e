"""Detectors whose pixels behave as those of real units do, whatever the data sheets and the drivers' tables say.

The figures are rounded from raw frames of one unit each (open-eio/arduino-microspec, exp1) and, for the Maya, from
exports in aphalo/ooacquire. Patterns are drawn at random with the spread that was seen: no frame is copied.
"""

import numpy as np

from .detector import Detector


def flame_s(ceiling):
    """Also the USB2000+. Light starts at pixel 24, and pixel 1 is held high."""
    detector = Detector(2048, (24, 2046), ceiling)
    detector.lamp[23] = 0.3 * detector.lamp[24]
    detector.offset[:] = np.interp(np.arange(2048), [2, 24, 60], [0.033, 0.037, 0.039]) * ceiling
    detector.held = {0: 16, 1: round(0.41 * ceiling)}
    detector.repeated = {2046: 2045, 2047: 2045}
    return detector


def qe_pro():
    """The six pixels at each end that the data sheet calls dark get nearly as much light as their neighbours."""
    detector = Detector(1044, (10, 1034), 200_000)
    detector.lamp[4:10], detector.lamp[1034:1040] = 0.93 * detector.lamp[10], 0.97 * detector.lamp[1033]
    detector.offset[:] = 1535
    return detector


def flame_nir():
    """128 pixels, none masked, and then zeros, over which the polynomial runs on to tens of micrometres."""
    detector = Detector(2048, (0, 128), 65535)
    detector.coefficients = [940, 5.9, -2.4e-3, 8e-6]
    _give_patterns(detector, dark_counts=(2000, 4100), response_spread=0.008, lamp={940: 0.55, 1170: 1, 1670: 0.35})
    detector.held = dict.fromkeys(range(128, 2048), 0)
    return detector


def nirquest256():
    """Starts at 897 nm, where the lamp gives little. Nothing is masked."""
    detector = Detector(256, (0, 256), 65535)
    detector.coefficients = [897, 4.8, -3.4e-4, 0]
    lamp = {897: 0.07, 1200: 0.55, 1500: 1, 1800: 0.63, 2030: 0.33, 2100: 0.03}
    _give_patterns(detector, dark_counts=(3300, 8900), response_spread=0.02, lamp=lamp)
    return detector


def extended_ingaas():
    """To 2.5 um. By its data sheet, dark current limits the exposure to about 50 ms. Here it saturates by 80 ms."""
    detector = nirquest256()
    detector.coefficients = [897, 6.4, -4e-4, 0]
    detector.dark_counts_per_ms[:] = np.random.default_rng(2500).uniform(800, 950, 256)
    return detector


def maya2000_pro():
    """Its masked pixels stay near 2,200 while the active ones' dark climbs to 18,200, here in 3 s."""
    detector = Detector(2304, (10, 2058), 64000)
    detector.offset[:] = 2200
    detector.dark_counts_per_ms[detector.lit_pixels] = 16000 / 3000
    return detector


def _give_patterns(detector, dark_counts, response_spread, lamp):
    """Each pixel of an InGaAs array has its own offset and gain. `lamp` is its share of the peak, by nanometre."""
    real = detector.lit_pixels
    random, wavelengths_nm = np.random.default_rng(real.stop), detector.wavelengths_nm()[real]
    lowest, highest = dark_counts
    detector.offset[real] = random.triangular(lowest, (lowest + highest) / 2, highest, wavelengths_nm.size)
    response = random.normal(1, response_spread, wavelengths_nm.size)
    detector.lamp[real] = response * np.interp(wavelengths_nm, list(lamp), list(lamp.values()))

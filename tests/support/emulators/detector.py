"""The light, and a record of every exposure made of it."""

import time
from collections import deque
from dataclasses import dataclass

import numpy as np


@dataclass
class Exposure:
    number: int
    ms: float
    lit: bool
    ended_s: float
    counts: np.ndarray
    spoiled: bool = False  # on the wire, so it must never come out of a driver


class Detector:
    """A lamp fills `brightness` of the range in 50 ms, where it is brightest. Unlit pixels read the offset.

    `lit_pixels` are those that image the spectrum. What the others do is set through the attributes.
    """

    def __init__(self, pixels, lit_pixels, ceiling, first_nm=600.0, last_nm=1100.0):
        self.pixels, self.lit_pixels, self.ceiling = pixels, slice(*lit_pixels), ceiling
        self.coefficients = [first_nm, (last_nm - first_nm) / pixels * 1.1, -(last_nm - first_nm) / pixels**2 / 10, 0]
        self.nonlinearity = [1.0, -0.02 / ceiling]
        self.brightness = 0.3
        self.transmission = 1.0  # of what is in the light's way: one value, or one for each pixel
        self.lamp = np.zeros(pixels)  # as each pixel sees it
        self.lamp[self.lit_pixels] = 1 - 0.7 * np.linspace(-1, 1, lit_pixels[1] - lit_pixels[0]) ** 2
        self.offset = np.full(pixels, 0.03 * ceiling)
        self.dark_counts_per_ms = np.zeros(pixels)
        self.held = {}  # pixel: the counts that it always reads
        self.repeated = {}  # pixel: the pixel that it copies
        self.late_frames = 0  # that keep the old exposure after a change
        self.late_s = 0.0  # for which the old exposure stays, however many frames that is
        self.exposures = deque(maxlen=3000)
        self._random = np.random.default_rng(pixels)
        self._number = 0
        self.power_up()

    def power_up(self):
        self.exposure_ms, self.lamp_on, self.shutter_open = 6.0, False, True
        self._old_exposures = []
        self._lingering = deque(maxlen=100)  # (until when, the exposure that a change replaced)

    def set_exposure(self, ms):
        self._old_exposures = [self.next_ms] * self.late_frames
        if self.late_s:
            self._lingering.append((time.monotonic() + self.late_s, self.exposure_ms))
        self.exposure_ms = ms

    @property
    def next_ms(self):
        if self._old_exposures:
            return self._old_exposures[0]
        return next((ms for until_s, ms in self._lingering if time.monotonic() < until_s), self.exposure_ms)

    def wavelengths_nm(self, first_index=0):
        return np.polynomial.polynomial.polyval(np.arange(self.pixels) + first_index, self.coefficients)

    def expose(self, start_s=None):
        ms, lit = self.next_ms, self.lamp_on and self.shutter_open
        del self._old_exposures[:1]
        counts, noise = self.respond(ms, lit)
        counts = np.clip(np.rint(counts + noise * self._random.standard_normal(self.pixels)), 0, self.ceiling)
        counts[list(self.held)] = list(self.held.values())
        counts[list(self.repeated)] = counts[list(self.repeated.values())]
        self._number += 1
        exposure = Exposure(self._number, ms, lit, (start_s or time.monotonic()) + ms / 1000, counts)
        self.exposures.append(exposure)
        return exposure

    def respond(self, ms, lit):
        """Each pixel's mean counts, and their noise."""
        light = self.brightness * lit * self.ceiling * ms / 50 * self.lamp * self.transmission
        charge = np.minimum(light + self.dark_counts_per_ms * ms, 2 * self.ceiling)
        noise = np.sqrt(max(2, self.ceiling / 5000) ** 2 + charge * self.ceiling / 100_000)
        return self.offset + charge / (1 + 0.02 * charge / self.ceiling), noise

    def identify(self, counts, pixels=slice(None)):
        """The unspoiled exposure that has exactly these counts, or None. Noise makes each one unique."""
        counts = np.rint(counts)
        for exposure in reversed(list(self.exposures)):
            if not exposure.spoiled and np.array_equal(exposure.counts[pixels], counts):
                return exposure
        return None

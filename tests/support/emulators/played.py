"""Given frames in place of a detector's own, so that a real unit's readouts can go through a driver and the daemon."""

import numpy as np

from .detector import Detector

_DITHER = 1e-4  # of the ceiling: no two frames are alike, and their mean is the given one


class PlayedDetector(Detector):
    """Shows the frame last named to `show`, or the dark while the lamp is off. Only the light scales with exposure."""

    def __init__(self, wavelengths_nm, frames, exposure_ms, ceiling, lit_pixels):
        super().__init__(len(wavelengths_nm), lit_pixels, ceiling)
        self.coefficients = list(np.polynomial.polynomial.polyfit(np.arange(self.pixels), wavelengths_nm, 3))
        self.nonlinearity = [1.0]
        self._shown = "dark"
        self._frames, self._frames_ms = frames, exposure_ms
        self._dither = _DITHER * ceiling * (np.ptp(list(frames.values()), axis=0) > 0)  # padding stays as it is

    def show(self, name):
        self._shown = name

    def respond(self, ms, lit):
        dark = self._frames["dark"]
        light = self._frames[self._shown] - dark
        return dark + lit * light * ms / self._frames_ms, self._dither


def play(firmware, wavelengths_nm, exposure_ms, dark, **lit_frames):
    """Give the firmware these frames, as the host's library returned them at that exposure. Returns its detector."""
    own = firmware.detector
    frames = {name: np.asarray(counts) / firmware.scale for name, counts in {"dark": dark, **lit_frames}.items()}
    lit_pixels = (own.lit_pixels.start, own.lit_pixels.stop)
    firmware.detector = PlayedDetector(wavelengths_nm, frames, exposure_ms, own.ceiling, lit_pixels)
    return firmware.detector

"""Steady light in a scattering half-space (Farrell 1992; Kienle and Patterson 1997).

`mua` and `musp` are the absorption and reduced scattering coefficients, in 1/mm.
"""

import numpy as np

from ...core.arrays import FloatArray

_INTERNAL_REFLECTION = 0.493
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)


def _scales(mua: FloatArray, musp: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The depth of the equivalent source, the height of the extrapolated boundary, and the effective attenuation."""
    z0 = 1 / (mua + musp)
    diffusion = z0 / 3
    zb = 2 * diffusion * (1 + _INTERNAL_REFLECTION) / (1 - _INTERNAL_REFLECTION)
    return z0, zb, np.sqrt(mua / diffusion)


def reflectance(mua: FloatArray, musp: FloatArray, separation_mm: float | FloatArray) -> FloatArray:
    """The share of the light that leaves through each mm^2 at this distance from where it entered."""
    z0, zb, mueff = _scales(mua, musp)

    def flux(height: FloatArray) -> FloatArray:
        distance = np.hypot(height, separation_mm)
        escaping: FloatArray = height * (mueff + 1 / distance) * np.exp(-mueff * distance) / distance**2
        return escaping

    return (flux(z0) + flux(z0 + 2 * zb)) / (4 * np.pi)


def path_mm(mua: FloatArray, musp: FloatArray, separation_mm: float) -> FloatArray:
    """The mean path of the detected light, which is how fast its logarithm falls with absorption."""
    step = 1e-7
    return np.log(reflectance(mua, musp, separation_mm) / reflectance(mua + step, musp - step, separation_mm)) / step


def deep_share(mua: FloatArray, musp: FloatArray, separation_mm: float, depth_mm: float) -> FloatArray:
    """The share of that path that lies below a depth.

    The path in a volume is the fluence there times the chance of escaping from it to the detector. Summed over all
    that lies below a plane, the image sources leave two short integrals of exp(-mueff r) / r, along the height.
    """
    z0, zb, mueff = _scales(mua, musp)
    half_length = z0 + zb
    heights = 2 * depth_mm + np.stack([zb, 3 * zb]) + _NODES[:, None, None] * half_length
    distances = np.hypot(heights, separation_mm)
    integrals = half_length * (_WEIGHTS[:, None, None] * np.exp(-mueff * distances) / distances).sum(axis=(0, 1))
    deep_path_mm = 3 * integrals / (16 * np.pi * z0 * reflectance(mua, musp, separation_mm))
    share: FloatArray = deep_path_mm / path_mm(mua, musp, separation_mm)
    return share

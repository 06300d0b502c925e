"""Absorption of what tissue is made of, in 1/mm, on the grid that every spectrum is worked out on."""

import numpy as np

from ...core.arrays import FloatArray

GRID_NM = np.arange(520.0, 1121.0)

# In 1/cm. Whole blood at 150 g/L is from Cope (1991), water from Segelstein (1981), and fat from the SIMPA toolkit.
# The figures for fat end at 1000 nm; those after it only level the curve off.
_TABLE = np.array(
    [
        # nm, oxygenated blood, deoxygenated blood, water, fat
        (650, 2.07, 20, 0.00323, 0.00471),
        (660, 1.79, 18.4, 0.00366, 0.00418),
        (670, 1.72, 16.3, 0.00394, 0.0045),
        (680, 1.71, 13.8, 0.00422, 0.00406),
        (690, 1.67, 11.4, 0.00482, 0.00342),
        (700, 1.71, 9.78, 0.00607, 0.00323),
        (710, 1.87, 8.6, 0.00899, 0.00315),
        (720, 2.09, 7.6, 0.0131, 0.00367),
        (730, 2.35, 6.98, 0.0201, 0.00499),
        (740, 2.63, 7.18, 0.0249, 0.00654),
        (750, 2.94, 8.28, 0.0261, 0.00972),
        (760, 3.26, 8.96, 0.0261, 0.0128),
        (770, 3.6, 7.62, 0.0248, 0.00871),
        (780, 3.94, 5.92, 0.0227, 0.00409),
        (790, 4.29, 4.96, 0.0205, 0.00346),
        (800, 4.63, 4.5, 0.0196, 0.00403),
        (810, 4.97, 4.28, 0.0209, 0.00527),
        (820, 5.31, 4.19, 0.0247, 0.00691),
        (830, 5.62, 4.18, 0.031, 0.00803),
        (840, 5.93, 4.18, 0.0371, 0.00726),
        (850, 6.21, 4.21, 0.0438, 0.00637),
        (860, 6.46, 4.27, 0.0494, 0.00674),
        (870, 6.69, 4.37, 0.0537, 0.00938),
        (880, 6.88, 4.5, 0.0583, 0.0164),
        (890, 7.03, 4.64, 0.0626, 0.0312),
        (900, 7.15, 4.75, 0.0682, 0.0463),
        (910, 7.23, 4.8, 0.079, 0.0705),
        (920, 7.28, 4.73, 0.112, 0.106),
        (930, 7.28, 4.54, 0.193, 0.131),
        (940, 7.24, 4.22, 0.293, 0.0875),
        (950, 7.16, 3.78, 0.383, 0.038),
        (960, 7.04, 3.28, 0.441, 0.0205),
        (970, 6.89, 2.77, 0.453, 0.0153),
        (980, 6.7, 2.27, 0.437, 0.0142),
        (990, 6.47, 1.82, 0.414, 0.0172),
        (1000, 6.2, 1.45, 0.377, 0.0265),
        (1010, 5.89, 1.15, 0.331, 0.034),
        (1020, 5.56, 0.924, 0.293, 0.038),
        (1030, 5.17, 0.751, 0.244, 0.039),
        (1040, 4.75, 0.622, 0.204, 0.039),
    ]
)

HAEMOGLOBIN_IN_BLOOD_UM = 2325.0  # 150 g/L, at 64.5 kg/mol

# Oxidised less reduced cytochrome oxidase in OD/(mM cm), from Cope (1991), and the length of the light's path in tissue
# over its length at 780 nm, from Essenpreis et al. (1993). Both are as University College London tabulates them.
_UCLN_TABLE = np.array(
    [
        (780, 2.050, 1.000),
        (785, 2.108, 0.998),
        (790, 2.151, 0.995),
        (795, 2.201, 0.991),
        (800, 2.262, 0.979),
        (805, 2.287, 0.974),
        (810, 2.317, 0.969),
        (815, 2.333, 0.962),
        (820, 2.347, 0.953),
        (825, 2.343, 0.944),
        (830, 2.326, 0.934),
        (835, 2.313, 0.924),
        (840, 2.308, 0.915),
        (845, 2.297, 0.916),
        (850, 2.291, 0.910),
        (855, 2.268, 0.903),
        (860, 2.230, 0.896),
        (865, 2.207, 0.890),
        (870, 2.167, 0.884),
        (875, 2.103, 0.874),
        (880, 2.061, 0.863),
        (885, 2.016, 0.852),
        (890, 1.959, 0.841),
        (895, 1.892, 0.828),
        (900, 1.821, 0.815),
    ]
)


def _natural_spline(knots: FloatArray, values: FloatArray, at: FloatArray) -> FloatArray:
    """Smooth through the knots, since a derivative shows every kink, and straight beyond them.

    Written as a sum of cubed distances to the knots plus a line, which spares the daemon SciPy's import.
    """

    def terms(points: FloatArray) -> FloatArray:
        return np.column_stack([np.abs(points[:, None] - knots) ** 3, np.ones_like(points), points])

    at_knots = terms(knots)
    straight_ends = np.pad(at_knots[:, -2:].T, ((0, 0), (0, 2)))
    weights = np.linalg.solve(np.vstack([at_knots, straight_ends]), np.pad(values, ((0, 2), (0, 0))))
    return terms(at) @ weights


def band(centre_nm: float, sigma_nm: float) -> FloatArray:
    """A Gaussian of height 1."""
    return np.exp(-0.5 * ((GRID_NM - centre_nm) / sigma_nm) ** 2)


# Logarithms keep the curves positive, and micrometres keep the equations well conditioned.
OXYGENATED_BLOOD, DEOXYGENATED_BLOOD, WATER, FAT = np.exp(
    _natural_spline(_TABLE[:, 0] / 1000, np.log(_TABLE[:, 1:] / 10), GRID_NM / 1000)
).T
MELANIN = 52 * (GRID_NM / 500) ** -3.5
# These two hold from 780 to 900 nm only.
CYTOCHROME_PER_UM = np.interp(GRID_NM, _UCLN_TABLE[:, 0], _UCLN_TABLE[:, 1]) * np.log(10) / 10_000
RELATIVE_PATH = np.interp(GRID_NM, _UCLN_TABLE[:, 0], _UCLN_TABLE[:, 2])

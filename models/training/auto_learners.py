"""The learners that `auto` combines: ridge regressions on the class indicators, solved for every penalty at once."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import pdist

from ...core.arrays import FloatArray, IntArray
from ..sum_head import Kernel
from .algebra import principal_axes

PENALTIES = np.logspace(-6, 0.5, 14)  # as shares of the features' total variance
_SCREENED_PIXELS = (200, 30)
_SHARPNESSES = {"wide kernel": 0.3, "narrow kernel": 1.2}  # 1 is a usual width

# These two set what a kernel adds to the time of every live frame.
_KERNEL_COMPONENTS = 20
_KERNEL_CENTRES = 100
_WHITENING = 0.35  # 0 leaves the components as they are, and 1 makes them all the same size


@dataclass(frozen=True, eq=False)
class RidgeProblem:
    """Training rows for a weighted ridge regression on the class indicators."""

    features: FloatArray
    classes: IntArray
    weights: FloatArray  # of the rows, summing to 1
    class_count: int

    @property
    def targets(self) -> FloatArray:
        """Centred class indicators. A class with no rows gets the target of a wrong class in every row."""
        indicators = np.eye(self.class_count)[self.classes]
        targets: FloatArray = indicators - (self.weights @ indicators).max()
        return targets


@dataclass(frozen=True, eq=False)
class RidgeSolution:
    """For each penalty, evidence that is linear in the features or, if there is a kernel, in its similarities."""

    slopes: FloatArray  # terms by penalties by classes
    intercepts: FloatArray  # penalties by classes
    projection: FloatArray | None = None  # from the features to the kernel's readings
    kernel: Kernel | None = None

    def evidence(self, features: FloatArray) -> FloatArray:
        """Penalties by rows by classes."""
        if self.kernel and self.projection is not None:
            features = self.kernel.similarities(features @ self.projection)
        return (np.tensordot(features, self.slopes, 1) + self.intercepts).swapaxes(0, 1)


def linear(problem: RidgeProblem) -> dict[str, RidgeSolution]:
    return {"ridge": ridge(problem)}


def screened(problem: RidgeProblem) -> dict[str, RidgeSolution]:
    """Ridge on the features with the highest ratio of between-class to within-class variance, scaled by its root."""
    shares = np.eye(problem.class_count)[np.unique(problem.classes)][:, problem.classes] * problem.weights
    centred = problem.features - problem.weights @ problem.features
    between = (1 / shares.sum(axis=1)) @ (shares @ centred) ** 2
    total = problem.weights @ np.square(centred, out=centred)
    ratios = between / (np.maximum(total - between, 0) + (0.05 * total.mean() or 1.0))
    ranked = np.argsort(-ratios, kind="stable")

    def on(best: IntArray) -> RidgeSolution:
        scales = np.sqrt(ratios[best])
        solution = ridge(replace(problem, features=problem.features.take(best, axis=1) * scales))
        slopes = np.zeros((ratios.size, len(PENALTIES), problem.class_count))
        slopes[best] = solution.slopes * scales[:, None, None]
        return replace(solution, slopes=slopes)

    return {f"ridge on the best {count} pixels": on(ranked[:count]) for count in _SCREENED_PIXELS}


def gaussian(problem: RidgeProblem) -> dict[str, RidgeSolution]:
    """Ridge on Gaussian kernels of the leading components, by Nystrom's method."""
    squares, axes = principal_axes(problem.features - problem.features.mean(axis=0), _KERNEL_COMPONENTS)
    if not squares.size:
        return dict.fromkeys(_SHARPNESSES, ridge(problem))
    projection = axes / squares ** (_WHITENING / 2)
    readings = problem.features @ projection
    count = min(_KERNEL_CENTRES, len(readings))
    chosen = np.random.default_rng(0).choice(len(readings), count, replace=False, p=problem.weights)
    distances = pdist(readings[chosen], "sqeuclidean")
    usual = np.median(distances[distances > 0]) if distances.any() else 1.0

    def at(scale: float) -> RidgeSolution:
        kernel = Kernel(start=0, centres=readings[chosen] * scale, weights=np.empty(0))
        similarities = kernel.similarities(readings * scale)
        strengths, modes = np.linalg.eigh(similarities[chosen])
        whitening = modes / np.sqrt(np.maximum(strengths, 1e-6))
        solution = ridge(replace(problem, features=similarities @ whitening))
        slopes = np.tensordot(whitening, solution.slopes, 1)
        return RidgeSolution(slopes, solution.intercepts, projection * scale, kernel)

    return {name: at(np.sqrt(sharpness / usual)) for name, sharpness in _SHARPNESSES.items()}


def ridge(problem: RidgeProblem) -> RidgeSolution:
    """Ridge regression at every penalty, in its dual form where there are more features than rows.

    scikit-learn's `Ridge` would factorise the matrix again for each penalty.
    """
    mean, roots, targets = problem.weights @ problem.features, np.sqrt(problem.weights)[:, None], problem.targets
    centred = problem.features - mean
    centred *= roots
    if centred.shape[1] > len(centred):
        slopes = np.tensordot(centred.T, _solve_penalised(centred @ centred.T, targets * roots), 1)
    else:
        slopes = _solve_penalised(centred.T @ centred, centred.T @ (targets * roots))
    return RidgeSolution(slopes, problem.weights @ targets - np.tensordot(mean, slopes, 1))


def _solve_penalised(gram: FloatArray, sides: FloatArray) -> FloatArray:
    """Rows by penalties by columns: x in (gram + penalty I) x = sides.

    One rotation to tridiagonal form serves every penalty, as eigenvectors would, at a fifth of their cost.
    """
    size, count = len(gram), len(PENALTIES)
    penalties = PENALTIES * (np.trace(gram) or 1.0)
    if size < 2:  # there is nothing to rotate, and LAPACK takes no empty arrays
        return np.asarray(sides[:, None] / (gram.sum() + penalties[:, None]))
    packed, diagonal, beside, factors, _ = lapack.dsytrd(gram.T, lower=True, lwork=16 * size)
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotated(columns: FloatArray, transpose: str) -> FloatArray:
        rest = lapack.dormqr("L", transpose, reflectors, factors, columns[1:], columns.shape[1])[0]
        return np.vstack([columns[:1], rest])

    # The penalties' systems lie end to end in one, with a zero between each and the next.
    diagonals, besides = np.ravel(diagonal + penalties[:, None]), np.tile(np.append(beside, 0), count)[:-1]
    solved = lapack.dptsv(diagonals, besides, np.tile(rotated(sides, "T"), (count, 1)))[2]
    return rotated(solved.reshape(count, size, -1).swapaxes(0, 1).reshape(size, -1), "N").reshape(size, count, -1)

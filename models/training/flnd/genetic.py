"""A conventional genetic algorithm over genes in [0, 1]."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ....core.arrays import FloatArray
from .options import FlndOptions


@dataclass(frozen=True)
class Evolution:
    population: int
    generations: int
    crossover: float  # the chance that a child has two parents
    mutation: float  # the chance that a gene is drawn afresh

    def overridden(self, options: FlndOptions) -> "Evolution":
        return replace(self, **options.model_dump(include={"population", "generations"}, exclude_none=True))


def random_genes(shape: int | tuple[int, ...], rng: np.random.Generator) -> FloatArray:
    """Hundredths, so that a printed weight is exact. A third are 0 or 1, which make a crisp rule."""
    return np.clip(rng.uniform(-0.25, 1.25, shape), 0, 1).round(2)


def evolve(
    first: FloatArray, cost: Callable[[FloatArray], FloatArray], evolution: Evolution, rng: np.random.Generator
) -> FloatArray:
    """The genome of least cost that is bred from `first` (genomes, genes).

    Parents are chosen by tournaments of two, crossover is at one point, and the best genome always survives.
    """
    genomes, costs = first, cost(first)
    count, length = first.shape
    for _ in range(evolution.generations):
        rivals = rng.integers(count, size=(2, 2, count))
        mothers, fathers = np.where(costs[rivals[0]] <= costs[rivals[1]], rivals[0], rivals[1])
        cuts = np.where(rng.random(count) < evolution.crossover, rng.integers(length, size=count), length)
        children = np.where(np.arange(length) < cuts[:, None], genomes[mothers], genomes[fathers])
        mutated = rng.random(children.shape) < evolution.mutation
        children[mutated] = random_genes(int(mutated.sum()), rng)
        mothers[0] = costs.argmin()
        children[0] = genomes[mothers[0]]
        changed = (children != genomes[mothers]).any(axis=1)
        genomes, costs = children, costs[mothers]
        if changed.any():
            costs[changed] = cost(children[changed])
    return np.asarray(genomes[costs.argmin()])

"""Setting the AND and OR weights: as the paper did, or by growing them from the plain AND of each class's evidence."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....core.arrays import FloatArray
from ...fuzzy_network import log_outputs, network_outputs
from .fitness import error_rate, log_loss
from .genetic import Evolution, evolve, random_genes

_CHUNK_NUMBERS = 100_000  # of a population's forward pass at a time, so that it stays in the processor's cache
_PARSIMONY = 1.0  # what moving one weight all the way from the plain network must gain, in log-likelihood


@dataclass(frozen=True, eq=False)
class NetworkWeights:
    """The AND and OR weights of one network, or, with a further first axis, of a population."""

    ands: FloatArray
    ors: FloatArray

    @classmethod
    def from_genes(cls, genes: FloatArray, inputs: int, classes: int) -> "NetworkWeights":
        """Each AND's weights lie beside those that the ORs give it, so that a crossover passes on whole rules."""
        rules = genes.reshape(*genes.shape[:-1], -1, inputs + classes)
        return cls(rules[..., :inputs], rules[..., inputs:].mT)

    def genes(self) -> FloatArray:
        return np.hstack([self.ands, self.ors.T]).ravel()

    def pruned(self) -> "NetworkWeights":
        """Without the ANDs, beyond each class's first, that no OR uses."""
        used = (self.ors.sum(axis=0) > 0) | (np.arange(len(self.ands)) < len(self.ors))
        return NetworkWeights(self.ands[used], self.ors[:, used])


def plain_network(sets: int, classes: int) -> NetworkWeights:
    """A class is true as far as every set says so."""
    return NetworkWeights(1 - np.tile(np.eye(classes), sets), np.eye(classes))


def paper_network(
    truths: FloatArray, shares: FloatArray, ands: int, evolution: Evolution, rng: np.random.Generator
) -> NetworkWeights:
    """From a random first population, with accuracy on the design rows as fitness."""
    inputs, classes = len(truths), len(shares)

    def cost(networks: NetworkWeights) -> FloatArray:
        return error_rate(network_outputs(truths, networks.ands, networks.ors), shares)[0]

    first = random_genes((evolution.population, ands * (inputs + classes)), rng)
    return _evolve_weights(first, cost, truths, classes, evolution, rng)


def grown_network(
    start: NetworkWeights,
    ands: int,
    truths: FloatArray,
    shares: FloatArray,
    subjects: float,
    evolution: Evolution,
    rng: np.random.Generator,
) -> NetworkWeights:
    """The best descendant of `start` with `ands` ANDs, by log-loss. The first population holds `start` itself."""
    inputs, classes = len(truths), len(shares)
    plain = _padded(plain_network(inputs // classes, classes), ands)

    def cost(networks: NetworkWeights) -> FloatArray:
        moved = np.abs(networks.ands - plain.ands).sum(axis=(1, 2)) + np.abs(networks.ors - plain.ors).sum(axis=(1, 2))
        losses, _ = log_loss(log_outputs(truths, networks.ands, networks.ors), shares)
        return np.asarray(losses + _PARSIMONY * moved / subjects)

    first = np.tile(_padded(start, ands).genes(), (evolution.population, 1))
    for rules in first[1:].reshape(-1, ands, inputs + classes):
        _vary(rules, len(start.ands), classes, rng)
    return _evolve_weights(first, cost, truths, classes, evolution, rng)


def _padded(weights: NetworkWeights, ands: int) -> NetworkWeights:
    """With further ANDs that ignore every input, and that no OR uses."""
    extra = (0, ands - len(weights.ands))
    and_weights = np.pad(weights.ands, (extra, (0, 0)), constant_values=1)
    return NetworkWeights(and_weights, np.pad(weights.ors, ((0, 0), extra)))


def _vary(rules: FloatArray, old: int, classes: int, rng: np.random.Generator) -> None:
    """Change a few weights, and let each new AND be another way to one class, through a few of the sets."""
    sets = rules.shape[1] // classes - 1
    rules[rng.integers(old, size=2), rng.integers(rules.shape[1], size=2)] = random_genes(2, rng)
    for rule in rules[old:]:
        served = rng.integers(classes)
        chosen = rng.integers(sets, size=rng.integers(1, 4))
        rule[chosen * classes + np.where(rng.random(chosen.size) < 0.75, served, rng.integers(classes))] = 0
        rule[sets * classes + served] = random_genes(1, rng)[0]


def _evolve_weights(
    first: FloatArray,
    cost: Callable[[NetworkWeights], FloatArray],
    truths: FloatArray,
    classes: int,
    evolution: Evolution,
    rng: np.random.Generator,
) -> NetworkWeights:
    inputs, rows = truths.shape
    step = max(1, _CHUNK_NUMBERS // (first.shape[1] * rows))

    def costs(genomes: FloatArray) -> FloatArray:
        chunks = (genomes[start : start + step] for start in range(0, len(genomes), step))
        return np.concatenate([cost(NetworkWeights.from_genes(chunk, inputs, classes)) for chunk in chunks])

    return NetworkWeights.from_genes(evolve(first, costs, evolution, rng), inputs, classes)

"""The kept sets and the network's rules, as a person reads them."""

from collections.abc import Sequence
from textwrap import shorten

import numpy as np

from ....core.arrays import FloatArray
from ....core.limits import MAX_TEXT_CHARACTERS
from ...fuzzy_network import FuzzyNetwork
from .candidates import Candidate, PixelSpan
from .search import KeptSet

_FAINTEST = 0.1
_SCALED = {0.0: "as they are", 0.5: "Pareto-scaled", 1.0: "standardised"}
_KEY = (
    "Each set of regions has a linear discriminant for each class, and the class whose rules hold best wins. "
    f"A number in brackets is a strength below the full 1; parts weaker than {_FAINTEST} are not shown."
)


def explain(sets: Sequence[KeptSet], network: FuzzyNetwork, classes: Sequence[str]) -> tuple[str, ...]:
    used = network.or_weights.max(axis=0) >= _FAINTEST
    lines = [_KEY, *(f"Set {number}: {_set_text(kept.candidate)}." for number, kept in enumerate(sets, 1))]
    for number, weights in enumerate(network.and_weights[used], 1):
        lines.append(f"Rule {number}: {_and_text((1 - weights).round(2).reshape(len(sets), -1), classes)}.")
    for name, weights in zip(classes, network.or_weights[:, used], strict=True):
        rules = [(strength, f"rule {number}") for number, strength in enumerate(weights.tolist(), 1)]
        lines.append(f"Class {name}: {_joined(rules, ' OR ') or 'no rule'}.")
    return tuple(shorten(line, MAX_TEXT_CHARACTERS) for line in lines)


def _and_text(strengths: FloatArray, classes: Sequence[str]) -> str:
    """`strengths` are sets by classes. Sets that are needed alike share a clause."""
    clauses = []
    for name, own in zip(classes, strengths.T, strict=True):
        for strength in np.unique(own).tolist():
            numbers = [str(index + 1) for index in np.flatnonzero(own == strength)]
            who = f"sets {', '.join(numbers)} all say" if len(numbers) > 1 else f"set {numbers[0]} says"
            clauses.append((strength, f"{who} {name}"))
    return _joined(clauses, " AND ") or "always"


def _joined(clauses: Sequence[tuple[float, str]], word: str) -> str:
    """The strongest first."""
    shown = sorted((clause for clause in clauses if clause[0] >= _FAINTEST), key=lambda clause: -clause[0])
    return word.join(text if strength == 1 else f"{text} ({strength:g})" for strength, text in shown)


def _set_text(candidate: Candidate) -> str:
    regions = [_span_text(candidate, span) for span in candidate.spans]
    if candidate.combination == "product":
        regions = [" times ".join(regions[first : first + 2]) for first in range(0, len(regions), 2)]
    use = {
        "plain": "as they are" if candidate.literal else _SCALED[candidate.scaling],
        "squared": "squared" if candidate.literal else "with their squares",
        "product": "as products" if candidate.literal else "with their products",
    }[candidate.combination]
    steps = str(candidate.spectra.preprocessing)
    return f"{', '.join(regions)}; {use}; {'no preprocessing' if steps == 'none' else f'after {steps}'}"


def _span_text(candidate: Candidate, span: PixelSpan) -> str:
    axis = candidate.spectra.axis
    detail = f"{span.bins} {'pixels' if span.bins == span.stop - span.start else 'bins'}"
    return f"{axis[span.start]:.5g} to {axis[span.stop - 1]:.5g} in {detail}"

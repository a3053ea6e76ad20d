"""Performance in bits: what is left to know about the observations, given a simulation."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hydrobit.scores.bins import edges_of, inner_edges, locate, observed_bins
from hydrobit.scores.observed import Array, Observed
from hydrobit.scores.pair import TILE, Pair
from hydrobit.scores.predictive import Predictive, crossed_code_length, one_series
from hydrobit.scores.registry import SCORES, register
from hydrobit.scores.series import aligned, require_observations

SHUFFLES = 20


def _count_bits(observed: Observed) -> Array:
    """k log₂ k for every count that a bin can hold."""
    counts = np.arange(observed.n + 1)
    bits: Array = counts * np.log2(counts.clip(1))
    return bits


@register(in_bits=True)
def information_loss(pair: Pair) -> Array:
    """Conditional entropy H(o | s) of the binned flows, in bits a step.

    From 0 to the entropy of o. It measures what could be learnt from s, and is blind to bias.
    Gaps in o are dropped, and zero flows need no rule. Azmi et al. (2021).
    """
    observed, precision = pair.observed, pair.simulated.dtype
    inner, truth = inner_edges(observed, precision), observed.derived(observed_bins, precision)
    table, bins = observed.derived(_count_bits), len(inner) + 1
    width = max(TILE // max(observed.n, bins * bins), 1)
    flows, total = pair.by_set(), np.empty(pair.sets)
    starts = (np.arange(min(width, pair.sets))[:, None] * bins + truth) * bins
    for left in range(0, pair.sets, width):
        cells = locate(flows[left : left + width], inner)
        cells += starts[: len(cells)]
        counts = np.bincount(cells.ravel(), minlength=len(cells) * bins * bins)
        joint = counts.reshape(-1, bins, bins)
        left_over = table.take(joint.sum(axis=1)) - table.take(joint).sum(axis=1)
        total[left : left + width] = left_over.sum(axis=1)
    return total / observed.n


@register(in_bits=True, needs="at least two observations")
def code_length(pair: Pair) -> Array:
    """Mean of -log₂ P(bin of o) under a distribution whose median is s, in bits a step.

    Each half of the steps is coded with the spreads fitted on the other half. Near 0 for a
    perfect simulation, and bias costs bits. Gaps in o are dropped, and probability below zero
    falls on zero flow. After Weijs et al. (2010) and Azmi et al. (2021).
    """
    return crossed_code_length(pair)


def _entropy(observed: Observed) -> float:
    counts = np.bincount(observed_bins(observed, np.dtype(float)))
    table = observed.derived(_count_bits)
    return float(table[-1] - table[counts].sum()) / observed.n


def _observations(observed: Any, edges: ArrayLike | None = None) -> Observed:
    known, _ = aligned(observed, edges=edges)
    require_observations(known)
    return known


def choose_bins(observed: Any) -> Array:
    """The edges that the scores in bits choose for these observations when given none."""
    return edges_of(_observations(observed))


def entropy(observed: Any, edges: ArrayLike | None = None) -> float:
    """H(o) in bits a step: the information loss of a model that knows nothing."""
    return _entropy(_observations(observed, edges))


def conditional_entropy(*, observed: Any, simulated: Any, edges: ArrayLike | None = None) -> float:
    """H(o | s) in bits a step."""
    return float(information_loss(one_series(observed, simulated, edges))[0])


def bits(
    *,
    observed: Any,
    simulated: Any,
    edges: ArrayLike | None = None,
    predictive: Predictive | None = None,
) -> dict[str, float]:
    """A simulation's performance with its yardsticks, all in bits a step.

    `uniform` is log₂ of the number of bins, and `entropy` is H(o): the two upper bounds of
    `information_loss`. `shuffled` is the mean loss of the simulation in random orders, which is
    what chance alone reaches on a record of this length. `code_length` uses `predictive` if it is
    given, and otherwise codes each half of the steps with the fit from the other half.

    Parameters
    ----------
    observed, simulated, edges
        As for `score`, with one simulation.
    predictive
        The spread of the errors, fitted on other steps.
    """
    pair = one_series(observed, simulated, edges)
    known = pair.observed
    edges = known.derived(edges_of)
    shuffles = np.random.default_rng(0).permuted(pair.by_set().repeat(SHUFFLES, axis=0), axis=1)
    chance = Pair(Observed(known.values, edges=edges), shuffles.T)
    length = predictive.code_length_of(pair) if predictive else SCORES["code_length"](pair)[0]
    return {
        "uniform": math.log2(len(edges) - 1),
        "entropy": _entropy(known),
        "shuffled": float(information_loss(chance).mean()),
        "information_loss": float(information_loss(pair)[0]),
        "code_length": float(length),
    }

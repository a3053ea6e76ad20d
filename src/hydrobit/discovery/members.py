"""A small ensemble that stands for all the good structures of a search."""

from collections import Counter

import numpy as np

from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.runtime.runner import Runner

TOLERANCE = 0.15
"""A loss this share above the best leaves a structure 1/e of the best one's weight."""
ALIKE = 0.05
"""Two flows are alike if their squared distance is this share of the leader's squared error."""
DRAWS = 20
MAX_VALUES = 50_000_000


def members(
    problem: Problem, ranking: list[Candidate], runner: Runner
) -> list[tuple[float, Candidate]]:
    """Weigh every structure by its loss, then draw the few whose mean is closest to that of all.

    Errors of different structures partly cancel, so breadth counts for more than rank.
    The draws are kernel herding: each adds the flow f that brings the mean of all draws nearest
    to the weighted mean m. With k draws of sum s, it minimises |f|² + 2 f·s - 2 (k + 1) f·m.
    """
    best = ranking[0]
    pool = [
        c
        for c in ranking[: min(MAX_VALUES // problem.observed.n, 2000)]
        if c.model.conserves_water or c is best
    ]
    pool = [candidate for candidate in pool if np.isfinite(candidate.loss)]
    if best.exact or len(pool) < 2:
        return []
    losses = np.array([candidate.loss for candidate in pool])
    excess = (losses - losses.min()) / (abs(losses.min()) + 1e-12) * 2 / problem.objective.power
    weights = np.exp(-np.log1p(excess) / TOLERANCE)
    flows = np.array(runner.map(lambda c: problem.pair_of(c.model).simulated[:, 0], pool))
    flows = np.sqrt(flows)
    error = np.square(flows[0] - np.sqrt(problem.observed.values)).sum()
    flows -= flows[0].copy()
    products = (flows @ flows.T).astype(float)
    squares = np.diagonal(products)
    # A search breeds many near twins of its leader. Together they count as one.
    distances = (squares[:, None] + squares - 2 * products).clip(0)
    eligible, weights = weights > 0.02, weights / np.exp(-distances / (ALIKE * error)).sum(axis=1)
    to_mean = products @ weights / weights.sum()
    drawn = [0]
    while len(drawn) < DRAWS:
        misses = squares + 2 * products[:, drawn].sum(axis=1) - 2 * (len(drawn) + 1) * to_mean
        drawn.append(int(np.where(eligible, misses, np.inf).argmin()))
    return [(count / DRAWS, pool[index]) for index, count in Counter(drawn).most_common()]

"""A small ensemble that stands for all the good structures of a search."""

from collections import Counter

import numpy as np

from hydrobit.search.problem import Candidate, Problem
from hydrobit.search.workshop import Workshop

TOLERANCE = 0.15
"""A loss this share above the best leaves a structure 1/e of the best one's weight."""
POOL = 400
DRAWS = 16


def members(
    problem: Problem, ranking: list[Candidate], workshop: Workshop
) -> list[tuple[float, Candidate]]:
    """Weigh every structure by its loss, then draw the few whose mean is closest to that of all.

    Errors of different structures partly cancel, so breadth counts for more than rank.
    """
    best = ranking[0]
    pool = [c for c in ranking[:POOL] if c.model.conserves_water or c is best]
    pool = [candidate for candidate in pool if np.isfinite(candidate.loss)]
    if best.exact or len(pool) < 2:
        return []
    losses = np.array([candidate.loss for candidate in pool])
    excess = (losses - losses.min()) / (abs(losses.min()) + 1e-12) * 2 / problem.objective.power
    weights = np.exp(-np.log1p(excess) / TOLERANCE)
    flows = np.array(
        workshop.map(problem, lambda c: problem.pair_of(c.model).simulated[:, 0], pool)
    )
    flows = np.sqrt(flows)
    flows -= np.average(flows, axis=0, weights=weights).astype(flows.dtype)
    products = flows @ flows.T
    drawn = [0]
    while len(drawn) < DRAWS:
        distances = np.diagonal(products) + 2 * products[:, drawn].sum(axis=1)
        drawn.append(int(np.where(weights > 0.02, distances, np.inf).argmin()))
    return [(count / DRAWS, pool[index]) for index, count in Counter(drawn).most_common()]

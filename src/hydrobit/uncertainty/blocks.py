"""Measuring very many parameter sets, a block at a time."""

from collections.abc import Callable

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import LANES, Problem
from hydrobit.fitting.space import Space
from hydrobit.scores import Pair

BLOCK_VALUES = 500_000
"""About as many flows as stay in the processor's cache."""
SORTED = 1 << 16
"""How many sets are put in order at once."""


def measured(
    problem: Problem, space: Space, points: Array, measure: Callable[[Pair], Array], fitter: Fitter
) -> Array:
    """What `measure` gives for the discharge at each point, with the points along the last axis."""
    unit = 2 * LANES
    width = unit * min(max(BLOCK_VALUES // len(problem.inputs) // unit, 1), 4)

    def work(first: int) -> Array:
        if len(points) > 1000:
            fitter.progress(first / len(points), f"{first:,} sets")
        return measure(problem.pairs(space, points[order[first : first + width]].astype(float))[0])

    starts = range(0, len(points), SORTED)
    order = np.concatenate(
        [n + problem.order_by_lag(space, points[n : n + SORTED]) for n in starts]
    )
    found = np.concatenate(fitter.runner.map(work, range(0, len(points), width)), axis=-1)
    found[..., order] = found.copy()
    return found

"""Measuring very many parameter sets, a block at a time."""

from collections.abc import Callable

import numpy as np

from hydrobit.engine.compiled import compiled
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
    """What `measure` gives for the discharge at each point, with the points along the last axis.

    Every lane works through its block's longest lag, so sets with like lags run together.
    """
    engine, unit = compiled(space.model, LANES), 2 * LANES
    width = unit * min(max(BLOCK_VALUES // len(problem.inputs) // unit, 1), 4)

    def lags(some: Array) -> Array:
        return engine.lag_steps(space.values(some), problem.inputs.step_days)

    def work(first: int) -> Array:
        if len(points) > 1000:
            fitter.progress(first / len(points), f"{first:,} sets")
        return measure(problem.pairs(space, points[order[first : first + width]].astype(float))[0])

    starts = range(0, len(points), SORTED)
    order = np.concatenate(
        [n + lags(points[n : n + SORTED]).argsort(kind="stable") for n in starts]
    )
    found = np.concatenate(fitter.runner.map(work, range(0, len(points), width)), axis=-1)
    found[..., order] = found.copy()
    return found

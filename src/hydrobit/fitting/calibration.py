"""Fitting one structure: differential evolution finds the valley, and descent its floor."""

from functools import partial

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.effort import CONVERGE, Effort
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.local_search import fit, improve
from hydrobit.fitting.problem import LANES, Candidate, Problem
from hydrobit.models.model import Model


def calibrated(problem: Problem, model: Model, fitter: Fitter, effort: Effort) -> Candidate:
    """The best of several independent searches, and of a descent from the model's own values."""
    restarts = effort.restarts if len(problem.space(model)) else 0
    searches = [partial(_global_search, problem, model, effort)] * restarts
    attempts = fitter.stage(model.structure).run_all(
        problem, [partial(fit, problem, model, CONVERGE), *searches]
    )
    for count in range(1, len(attempts) + 1):
        fitter.report(1, best := min(attempts[:count], key=lambda c: c.loss), 1)
    return best


def _global_search(problem: Problem, model: Model, effort: Effort, seed: int) -> Candidate:
    from scipy.optimize import differential_evolution

    space, rng = problem.space(model), np.random.default_rng(seed)
    size = LANES * (1 + len(space) // 6)

    def loss(points: Array) -> Array:
        return problem.loss(space, points.T).clip(max=1e100)

    found = differential_evolution(
        loss,
        [(0, 1)] * len(space),
        init=rng.random((size, len(space))),
        maxiter=max(round(effort.generations * min(len(space), 20) ** 2), 3),
        tol=1e-3,
        rng=rng,
        polish=False,
        vectorized=True,
        updating="deferred",
    )
    point, spent = improve(problem, space, found.x, CONVERGE, seed)
    return problem.evaluate(space.model_at(point), spent + size * (found.nit + 1))

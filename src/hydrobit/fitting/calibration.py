"""Fitting one structure: differential evolution finds the valley, and descent its floor."""

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.fitter import Workshop, fit
from hydrobit.fitting.local_search import improve
from hydrobit.fitting.problem import LANES, Candidate, Problem
from hydrobit.fitting.settings import Effort
from hydrobit.models import Model

RESTARTS = {"quick": 1, "standard": 4, "thorough": 8}
GENERATIONS = {"quick": 0.15, "standard": 0.4, "thorough": 3.0}
"""Times the square of the number of parameters."""


def calibrated(
    problem: Problem, model: Model, workshop: Workshop, effort: Effort, restarts: int | None = None
) -> Candidate:
    """The best of several independent searches, and of a descent from the model's own values."""
    space = problem.space(model)
    restarts = (restarts or RESTARTS[effort]) if len(space) else 0
    generations = max(round(GENERATIONS[effort] * min(len(space), 20) ** 2), 3)
    finished: list[Candidate] = []

    def loss(points: Array) -> Array:
        return problem.objective.loss(problem.pair(space, points.T)).clip(max=1e100)

    def search(seed: int) -> Candidate:
        from scipy.optimize import differential_evolution

        rng, size = np.random.default_rng(seed), LANES * (1 + len(space) // 6)
        found = differential_evolution(
            loss,
            [(0, 1)] * len(space),
            init=rng.random((size, len(space))),
            maxiter=generations,
            tol=1e-3,
            rng=rng,
            polish=False,
            vectorized=True,
            updating="deferred",
        )
        point, spent = improve(problem, space, found.x, 60, 1e-5, seed)
        return problem.judge(space.model_at(point), spent + size * (found.nit + 1))

    def attempt(number: int) -> Candidate:
        key = f"calibrate {model.structure} {number}"
        candidate = workshop.recall(
            key, search if number else lambda s: fit(problem, model, 60, 1e-5, s)
        )
        finished.append(candidate)
        workshop.leader = min(finished, key=lambda c: c.loss)
        workshop.progress(len(finished) / (restarts + 1), f"loss {workshop.leader.loss:.4g}")
        return candidate

    attempts = workshop.map(problem, attempt, range(restarts + 1))
    for count, candidate in enumerate(attempts, 1):
        workshop.evaluations += candidate.evaluations
        workshop.report(1, min(attempts[:count], key=lambda c: c.loss), 1)
    return min(attempts, key=lambda candidate: candidate.loss)

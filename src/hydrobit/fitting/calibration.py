"""Fitting one structure: many starts find the deepest valley, and descent its floor."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
lazy from scipy.optimize import differential_evolution

from hydrobit.engine.inputs import Array
from hydrobit.fitting.effort import CONVERGE, Budget, Effort
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.local_search import descend, fit, improve
from hydrobit.fitting.problem import LANES, Candidate, Problem
from hydrobit.fitting.space import Space
from hydrobit.models.model import Model

STARTS = 18
DRAWS = 3
"""Each start is the best of this many random points."""
HEATS = ((Budget(2), 10), (Budget(3), 4), (Budget(4), 1))
"""How long each heat of a race lasts, and how many points go on from it."""
MET = 0.05
"""Points in the unit cube have met if no parameter differs by more than this."""
MAX_RACES = 300
POOR_NSE = 0.3


def calibrated(problem: Problem, model: Model, fitter: Fitter, effort: Effort) -> Candidate:
    """The best that races of descents find, from random points and from the model's own values.

    Differential evolution joins them where derivatives may mislead.
    """
    searches: list[Callable[[int], Candidate]] = [partial(fit, problem, model, CONVERGE)]
    if len(problem.space(model)):
        smooth = problem.objective.smooth and not effort.evolves
        racing = replace(problem, runner=fitter.runner if smooth else None)
        races = partial(_onward_races, racing, model, effort.restarts)
        evolutions = [partial(_evolution, problem, model, effort)] * effort.restarts
        searches = [races] if smooth else [races, *evolutions, *searches]
    attempts = fitter.stage(model.structure).run_all(problem, searches)
    for count in range(1, len(attempts) + 1):
        fitter.report(1, best := min(attempts[:count], key=_loss), 1)
    return best


def _onward_races(problem: Problem, model: Model, restarts: int, seed: int) -> Candidate:
    """Races within the usual ranges, and then in the outer ones: where a process is switched off,
    if the fit is poor, and beyond each end that the best fit presses against."""
    fits, held = [_races(problem, model, restarts, seed)], problem.ranges
    poor = (fits[0].error * problem.observed.mean) ** 2 > (1 - POOR_NSE) * problem.observed.variance
    for name, p in problem.space(model).free.items() if poor else ():
        if p.outer and name not in held and p.off is not None and p.off < p.low:
            without = replace(problem, ranges={**held, name: (p.off, p.low)})
            fits.append(_races(without, fits[0].model, restarts, seed))
    best = min(fits, key=_loss)
    while wider := problem.space(best.model).beyond(best.model.parameters, problem.ranges):
        problem = replace(problem, ranges={**problem.ranges, **wider})
        fits.append(_races(problem, best.model, restarts, seed))
        best = min(fits, key=_loss)
    return replace(best, evaluations=sum(one.evaluations for one in fits))


def _loss(candidate: Candidate) -> float:
    return candidate.loss


def _races(problem: Problem, model: Model, restarts: int, seed: int) -> Candidate:
    """Races from random points, and by turns from the best point with some parameters redrawn.

    The more parameters, the more races. One that finds a deeper valley is followed by two more.
    """
    space, rng = problem.space(model), np.random.default_rng(seed)
    best, least, size = space.point(model.parameters), np.inf, len(space)
    turn, turns, spent = 0, math.ceil(size * restarts / 16), 0
    while turn < turns:
        # Half of the draws lie near typical values. Deep valleys often end on a bound, so some
        # of the others do too.
        drawn = rng.uniform(-0.05, 1.05, (STARTS, DRAWS, size))
        drawn[::2] = rng.normal(space.typical, 1.25 * space.spread, drawn[::2].shape)
        drawn = drawn.clip(0, 1)
        if turn % 2:
            kept = rng.random((STARTS, 1, size)).argsort(axis=2) >= max(round(0.4 * size), 2)
            drawn = np.where(kept, best, drawn)
        losses = problem.loss(space, drawn.reshape(-1, size)).reshape(STARTS, DRAWS)
        starts = drawn[np.arange(STARTS), losses.argmin(axis=1)]
        starts[0] = starts[0] if turn else best
        point, loss, more = _race(problem, space, starts, rng)
        if turn and loss < least - 1e-3 * abs(least):
            turns = min(max(turns, turn + 3), MAX_RACES)
        if loss < least:
            best, least = point, loss
        turn, spent = turn + 1, spent + losses.size + more
    return problem.evaluate(space.model_at(best), spent)


def _race(
    problem: Problem, space: Space, points: Array, rng: np.random.Generator
) -> tuple[Array, float, int]:
    """Successive halving: all descend for a few rounds, the better ones for a few more, and the
    last one to the floor. It gives that point, its loss and the evaluations."""
    spent = 0
    for budget, kept in HEATS:
        heat = descend(problem, space, points[problem.order_by_lag(space, points)], budget, rng)
        points = _distinct(heat.points[heat.losses.argsort()[:kept]])
        spent += heat.evaluations
    last = descend(problem, space, points, CONVERGE, rng)
    return last.points[0], last.losses[0], spent + last.evaluations


def _distinct(points: Array) -> Array:
    """Without those that have met an earlier one, and would go the same way."""
    near = np.abs(points[:, None] - points).max(axis=2) < MET
    return np.asarray(points[~np.tril(near, -1).any(axis=1)])


def _evolution(problem: Problem, model: Model, effort: Effort, seed: int) -> Candidate:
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
    (point,), _, _, spent = improve(problem, space, found.x, CONVERGE, seed)
    return problem.evaluate(space.model_at(point), spent + size * (found.nit + 1))

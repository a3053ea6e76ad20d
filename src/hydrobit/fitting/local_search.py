"""Local search of parameters: Levenberg-Marquardt, with the lanes doing the work.

One block gives every derivative, and a second tries many dampings and step lengths at once.
Several points can descend side by side, and then share the blocks.
Any objective can be descended, since the curvature comes from the simulations' derivatives and
only the gradient from the objective.
"""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.derivatives import DIFFERENCE_STEP, curvature_at, expansion, probes_around
from hydrobit.fitting.effort import Budget
from hydrobit.fitting.prior import Gaussian
from hydrobit.fitting.problem import EXACT, LANES, SURROGATE_OBJECTIVE, Candidate, Problem
from hydrobit.fitting.space import Space
from hydrobit.models.model import Model
from hydrobit.scores import Pair

_TRIALS = np.array(
    [(6.0**d, s) for s in (1, 0.5, 2, 5) for d in (0, -2, 2, -1, 1, -4, -3, 3)], float
)
"""Factors on the damping and on the stiffness, the most useful first."""
FEWEST_TRIALS = 5
_ONWARD = np.repeat([0.3, 0.7, 1.5, 3], 2)[:, None]


class Descent(NamedTuple):
    """Where each of several starts ended."""

    points: Array
    losses: Array
    curvatures: Array
    """Of the logarithm of the sum of squares, before the last step. NaN if none was tried."""
    evaluations: int


def fit(problem: Problem, model: Model, budget: Budget, seed: int) -> Candidate:
    """Descend from the model's own values. Those that it lacks are tried first, once with their
    process switched almost off, so that a child starts no worse than its parent."""
    space, known = problem.space(model), model.parameters
    point, spent, belief = space.point(known), 0, problem.belief(space)
    if new := [i for i, name in enumerate(space.free) if name not in known]:
        off = space.point(
            {name: p.off for name, p in space.free.items() if p.off is not None} | known
        )
        points = (
            _towards(belief, point, off, new) if belief else _sampled(space, point, off, new, seed)
        )
        point, spent = points[problem.loss(space, points).argmin()], len(points)
    descent = improve(problem, space, point, budget, seed)
    (point,), (curvature,) = descent.points, descent.curvatures
    found = problem.evaluate(space.model_at(point), spent + descent.evaluations, space)
    if not belief or not len(space):
        return found
    # Laplace's approximation: the posterior is a Gaussian with the curvature near its peak.
    if np.isnan(curvature).any():
        curvature = curvature_at(problem, space, point)
    posterior = problem.count / 2 * curvature + belief.precision
    narrowing = np.linalg.slogdet(posterior)[1] - np.linalg.slogdet(belief.precision)[1]
    return replace(
        found, occam_bits=float(np.nan_to_num(narrowing / np.log(4), nan=1e3, posinf=1e3))
    )


def _sampled(space: Space, point: Array, off: Array, new: list[int], seed: int) -> Array:
    rng = np.random.default_rng(seed)
    points = np.tile(point, (LANES * (1 if len(new) < 4 else 3), 1))
    points[:, new] += space.spread[new] * rng.standard_normal((len(points), len(new)))
    points[0] = off
    return np.where((points < 0) | (points > 1), rng.random(points.shape), points)


def _towards(belief: Gaussian, point: Array, off: Array, new: list[int]) -> Array:
    """The prior's mean of the new parameters, steps from there towards off, and to either side."""
    centre = point.copy()
    centre[new] = belief.mean[new]
    sideways = np.diag(1.5 / np.sqrt(np.diagonal(belief.precision)))[new]
    points = [np.linspace(centre, off, 6), centre + sideways, centre - sideways]
    return np.concatenate(points)[:LANES].clip(0, 1)


def improve(problem: Problem, space: Space, point: Array, budget: Budget, seed: int) -> Descent:
    """A descent to a point that is no worse than the given one."""
    rng, budget = np.random.default_rng(seed), budget if len(space) else Budget(0)
    if problem.objective.squares or not budget.rounds:
        return descend(problem, space, point[None], budget, rng)
    surrogate = replace(problem, objective=SURROGATE_OBJECTIVE)
    guided = descend(surrogate, space, point[None], Budget(budget.rounds), rng)
    pairs = problem.pairs(space, both := np.array([*guided.points, point]))
    if _within(pairs[0], EXACT):
        return guided
    found = descend(problem, space, both[[problem.loss(space, both, pairs).argmin()]], budget, rng)
    return found._replace(evaluations=guided.evaluations + found.evaluations)


def _within(pair: Pair, share: float) -> bool:
    """Whether the first set's RMSE is under this share of the mean flow."""
    errors = pair.simulated[:, 0] - pair.observed.values
    return bool(errors @ errors / len(errors) < (share * pair.observed.mean) ** 2)


def descend(
    problem: Problem, space: Space, starts: Array, budget: Budget, rng: np.random.Generator
) -> Descent:
    """Levenberg-Marquardt on the logarithm of the loss, projected onto the unit cube.

    The starts are given as [start, parameter].
    Each trial step solves (s (C + d I) + H) step = -g. Here g is the gradient, C the Gauss-Newton
    curvature, H the curvature that is known exactly, d the damping and s the stiffness, which
    shortens or lengthens the step. Parameters that press against a bound stay there.
    """
    points, (count, size) = starts.copy(), starts.shape
    losses, stalls = np.full(count, np.inf), np.zeros(count, int)
    factors = np.tile([3.0, 1.0], (count, 1))  # Each start's damping and stiffness.
    squares, belief, spent = bool(problem.objective.squares), problem.belief(space), 0
    identity, curvatures = np.eye(size), np.full((count, size, size), np.nan)
    # Least squares needs few trials, since its curvature is nearly exact.
    lanes = LANES // 2 if squares and count == 1 else LANES
    exploring, trail = not squares and count == 1, deque[Array](maxlen=4)
    for turn in range(budget.rounds):
        if not len(live := np.flatnonzero(stalls < 2)):
            break
        # Where lanes are too few for central differences, the side alternates to cancel the bias.
        probes = probes_around(
            here := points[live], DIFFERENCE_STEP if turn % 2 else -DIFFERENCE_STEP
        )
        pairs = problem.pairs(space, flat := probes.reshape(-1, size))
        spent += len(flat)
        if not turn and problem.objective.by_moments:  # The gradient needs every probe's anyway.
            losses = problem.loss(space, flat, pairs)[:: probes.shape[1]]
        elif not turn:
            losses = problem.loss(space, here, [pair.every(probes.shape[1]) for pair in pairs])
        if not np.isfinite(losses).any() or _within(pairs[0], EXACT / 100):
            break
        gradient, curvature, exact_part = expansion(problem, pairs, probes)
        curvatures[live] = curvature
        if belief:
            slope, bend = belief.derivatives(here)
            gradient -= 2 / problem.count * slope
            exact_part -= 2 / problem.count * bend
        free = ~((here <= 0) & (gradient > 0) | (here >= 1) & (gradient < 0))
        both = free[:, :, None] & free[:, None]

        # The arrays below are [start, trial, ...].
        tried = factors[live, None] * _TRIALS[: max(lanes // len(live), FEWEST_TRIALS)]
        damping, stiffness = tried[..., :1, None], tried[..., 1:, None]
        systems = ((curvature * both)[:, None] + damping * identity) * stiffness
        systems += (exact_part * both)[:, None]
        pushes = np.repeat(-gradient[:, None], tried.shape[1], axis=1)
        if exploring:
            # Steps in random directions carry on where the objective is rough or flat.
            widths = np.sqrt(np.abs(np.diagonal(systems[0, -8:], axis1=1, axis2=2)))
            pushes[0, -8:] = 0.02 * widths * rng.standard_normal(widths.shape)
        try:
            steps = np.linalg.solve(systems, (pushes * free[:, None])[..., None])[..., 0]
        except np.linalg.LinAlgError:
            factors[live, 0] *= 1000
            continue
        if exploring:
            # Going on the way of the last rounds follows a curved valley (Hooke and Jeeves, 1961).
            trail.append(here[0])
            steps[0, -16:-8] = steps[0, [0, 1] * 4] + _ONWARD * (here[0] - trail[0])
        trials = np.fmin(np.fmax(here[:, None] + steps, 0), 1)
        found = problem.loss(space, trials.reshape(-1, size)).reshape(len(live), -1)
        spent += found.size

        best, before = (np.arange(len(live)), found.argmin(axis=1)), losses[live]
        with np.errstate(invalid="ignore"):
            moving = before - found[best] > budget.tolerance * np.abs(before)
        stalls[live] = np.where(moving, 0, stalls[live] + 1)
        better, chosen = found[best] < before, tried[best]
        chosen[:, 0] = chosen[:, 0].clip(1e-2, 1e9)
        chosen[:, 1] = 1 if squares else np.sqrt(chosen[:, 1] * factors[live, 1])
        factors[live] = np.where(better[:, None], chosen, factors[live] * [30, 1])
        points[live[better]], losses[live[better]] = trials[best][better], found[best][better]
    return Descent(points, losses, curvatures, spent)

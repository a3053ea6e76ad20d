"""Local search of parameters: Levenberg-Marquardt, with the lanes doing the work.

One block gives every derivative, and a second tries many dampings and step lengths at once.
Several points can descend side by side, and then share the blocks.
Any objective can be descended, since the curvature comes from the simulations' derivatives and
only the gradient from the objective.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.effort import Budget
from hydrobit.fitting.prior import Gaussian
from hydrobit.fitting.problem import EXACT, LANES, SURROGATE_OBJECTIVE, Candidate, Problem, Square
from hydrobit.fitting.space import Space
from hydrobit.models.model import Model
from hydrobit.scores import Observed, Pair

DIFFERENCE_STEP = 1e-3
"""The step of the finite differences in the unit cube: well above single precision's noise."""
_TRIALS = np.array(
    [(6.0**d, s) for s in (1, 0.5, 2, 5) for d in (0, -2, 2, -1, 1, -4, -3, 3)], float
)
"""Factors on the damping and on the stiffness, the most useful first."""
FEWEST_TRIALS = 5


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
    for turn in range(budget.rounds):
        if not len(live := np.flatnonzero(stalls < 2)):
            break
        # Where lanes are too few for central differences, the side alternates to cancel the bias.
        probes = _probes(here := points[live], DIFFERENCE_STEP if turn % 2 else -DIFFERENCE_STEP)
        pairs = problem.pairs(space, flat := probes.reshape(-1, size))
        spent += len(flat)
        if not turn:
            firsts = [pair.every(probes.shape[1]) for pair in pairs]
            losses = problem.loss(space, here, firsts)
        if not np.isfinite(losses).any() or _within(pairs[0], EXACT / 100):
            break
        gradient, curvature, exact_part = _expand(problem, pairs, probes)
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
        if not squares and count == 1:
            # Steps in random directions carry on where the objective is rough or flat.
            widths = np.sqrt(np.abs(np.diagonal(systems[0, -8:], axis1=1, axis2=2)))
            pushes[0, -8:] = 0.02 * widths * rng.standard_normal(widths.shape)
        try:
            steps = np.linalg.solve(systems, (pushes * free[:, None])[..., None])[..., 0]
        except np.linalg.LinAlgError:
            factors[live, 0] *= 1000
            continue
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


def _probes(points: Array, step: float) -> Array:
    """For each point: itself, a step along each axis, and the opposite steps if lanes are left."""
    count, size = points.shape
    steps = np.where(np.abs(points + step - 0.5) > 0.5, -step, step)[:, None] * np.eye(size)
    sides = [steps[:, :1] * 0, steps, -steps][: 3 if count * (2 * size + 1) <= LANES else 2]
    return (points[:, None] + np.concatenate(sides, axis=1)).clip(0, 1)


def _sides(each: int, size: int) -> tuple[Array, Array]:
    """For each axis, the two of a start's probes whose difference gives its derivative."""
    ahead = np.arange(1, size + 1)
    return ahead, ahead + size if each > size + 1 else 0 * ahead


@lru_cache(maxsize=256)
def _differences(each: int, size: int) -> Array:
    """A product with this matrix keeps a start's own row, and takes the differences."""
    (ahead, behind), one = _sides(each, size), np.zeros((size + 1, each), np.float32)
    one[ahead, ahead], one[ahead, behind], one[0, 0] = 1, -1, 1
    return one


@np.errstate(all="ignore")
def _expand(problem: Problem, pairs: Sequence[Pair], probes: Array) -> list[Array]:
    """For the logarithm of the misfit at each start: its gradient, the curvature of a sum of
    squares, and the curvature that comes from the objective being a norm of several parts."""
    (count, each, size), goal = probes.shape, problem.objective
    ahead, behind = _sides(each, size)
    widths = np.diagonal(probes[:, ahead] - probes[:, behind], axis1=1, axis2=2)
    products = np.zeros((count, size + 1, size + 1))
    for number, pair in enumerate(pairs):
        products += _products(problem, number, pair, _differences(each, size))
    scale = 2 / (products[:, :1, 0] + problem.floor) / widths
    curvature = products[:, 1:, 1:] * scale[:, None] / widths[:, :, None]
    gradient, exact_part = products[:, 0, 1:] * scale, np.zeros_like(curvature)
    if not goal.squares:
        parts = goal.parts(pairs[0]) if len(pairs) == 1 else problem.misfit(pairs)[None]
        parts = parts.reshape(-1, count, each).swapaxes(0, 1)
        length = np.linalg.norm(parts[..., :1], axis=1, keepdims=True)
        slopes = (parts[..., ahead] - parts[..., behind]) / widths[:, None] / length
        gradient = (parts[..., :1] * slopes / length).sum(axis=1) if goal.normed else slopes[:, 0]
        exact_part = slopes.mT @ slopes * (parts.shape[1] > 1)
    return [np.where(np.isfinite(term), term, 0) for term in (gradient, curvature, exact_part)]


def _products(problem: Problem, target: int, pair: Pair, differences: Array) -> Array:
    """For each start, the weighted products of a target's errors and differences."""
    first, *more = squares = [square for square in problem.squares if square.target == target]
    block = pair.simulated if more else pair.observed.transformed(first.transform, pair.simulated)
    # Time runs along the rows here, where NumPy broadcasts quickly.
    rows = differences @ block.T.reshape(-1, differences.shape[1], len(block))
    if more:
        rows[:, 0], weights, total = _as_one_square(pair.observed, squares, rows[:, 0])
    else:
        rows[:, 0], weights = rows[:, 0] - first.goal, first.weights
    rows *= np.sqrt(weights)[..., None, :]
    products: Array = rows @ rows.mT
    if more:
        products[:, 0, 0] = total
    if (excused := problem.targets[target].excused) is not None:
        products -= (explained := rows @ excused.T) @ explained.mT
    return products


def _as_one_square(observed: Observed, squares: list[Square], flows: Array) -> list[Array]:
    """By the chain rule, the errors and weights of one sum of plain squares that has the gradient
    and curvature of all these at the flows [start, time]. Their own total comes last."""
    weights, pulls, total = np.zeros_like(flows), np.zeros_like(flows), np.zeros(len(flows))
    for _, kind, goal, own in squares:
        errors, slopes = observed.transformed(kind, flows) - goal, observed.slope(kind, flows)
        weights += own * slopes * slopes
        pulls += own * slopes * errors
        total += np.square(errors) @ own
    return [pulls / weights, weights, total]


def curvature_at(problem: Problem, space: Space, point: Array) -> Array:
    """The Gauss-Newton Hessian of the logarithm of the sum of squares."""
    probes = _probes(point[None], DIFFERENCE_STEP)
    return np.asarray(_expand(problem, problem.pairs(space, probes[0]), probes)[1][0])


def linearised(problem: Problem, space: Space, point: Array) -> list[tuple[int, Array, Array]]:
    """For each sum of squares: its target, its weighted errors [time], and their derivatives
    [parameter, time]. A last row is the derivative by a factor on the whole simulation."""
    (probes,) = _probes(point[None], DIFFERENCE_STEP)
    pairs, (ahead, behind) = problem.pairs(space, probes), _sides(*probes.shape)
    widths, terms = np.diagonal(probes[ahead] - probes[behind])[:, None], []
    for number, kind, observed, weights in problem.squares:
        pair, roots = pairs[number], np.sqrt(weights)
        block = np.column_stack([pair.simulated, 1.01 * pair.simulated[:, 0]])
        flows = pair.observed.transformed(kind, block).T.astype(float)
        slopes = np.vstack([(flows[ahead] - flows[behind]) / widths, (flows[-1] - flows[0]) / 0.01])
        terms.append((number, (flows[0] - observed) * roots, np.nan_to_num(slopes * roots)))
    return terms

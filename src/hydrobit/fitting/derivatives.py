"""Derivatives of a loss by finite differences, with each parameter's step in a lane of its own."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.problem import LANES, Problem, Square
from hydrobit.fitting.space import Space
from hydrobit.scores import Observed, Pair

DIFFERENCE_STEP = 1e-3
"""The step of the finite differences in the unit cube: well above single precision's noise."""


def probes_around(points: Array, step: float) -> Array:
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
def expansion(problem: Problem, pairs: Sequence[Pair], probes: Array) -> list[Array]:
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
    probes = probes_around(point[None], DIFFERENCE_STEP)
    return np.asarray(expansion(problem, problem.pairs(space, probes[0]), probes)[1][0])


def linearised(problem: Problem, space: Space, point: Array) -> list[tuple[int, Array, Array]]:
    """For each sum of squares: its target, its weighted errors [time], and their derivatives
    [parameter, time]. A last row is the derivative by a factor on the whole simulation."""
    (probes,) = probes_around(point[None], DIFFERENCE_STEP)
    pairs, (ahead, behind) = problem.pairs(space, probes), _sides(*probes.shape)
    widths, terms = np.diagonal(probes[ahead] - probes[behind])[:, None], []
    for number, kind, observed, weights in problem.squares:
        pair, roots = pairs[number], np.sqrt(weights)
        block = np.column_stack([pair.simulated, 1.01 * pair.simulated[:, 0]])
        flows = pair.observed.transformed(kind, block).T.astype(float)
        slopes = np.vstack([(flows[ahead] - flows[behind]) / widths, (flows[-1] - flows[0]) / 0.01])
        terms.append((number, (flows[0] - observed) * roots, np.nan_to_num(slopes * roots)))
    return terms

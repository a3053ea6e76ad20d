"""Local search of parameters: Levenberg-Marquardt, with the lanes doing the work.

One block gives every derivative, and a second tries many dampings and step lengths at once.
Any objective can be descended, since the curvature comes from the simulations' derivatives and
only the gradient from the objective.
"""

from dataclasses import replace

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.problem import EXACT, GUIDE, LANES, Problem
from hydrobit.fitting.space import Space
from hydrobit.models import Model
from hydrobit.scores import Pair

NUDGE = 1e-3
"""The step of the finite differences in the unit cube: well above single precision's noise."""
_DAMPINGS = np.repeat(6.0 ** np.arange(-4, 4), 4)
_STIFFNESS = np.tile([0.5, 1.0, 2.0, 5.0], 8)


def improve(
    problem: Problem, space: Space, point: Array, rounds: int, tolerance: float, seed: int
) -> tuple[Array, int]:
    """A point no worse than the given one, and the evaluations spent."""
    if not len(space):
        return point, 0
    rng, spent = np.random.default_rng(seed), 0
    if not problem.objective.squares:
        guided, spent = _descend(replace(problem, objective=GUIDE), space, point, rounds, 1e-3, rng)
        both = np.array([guided, point])
        pair = problem.pair(space, both)
        if _within(pair, EXACT):
            return guided, spent
        point = both[problem.loss(space, both, pair).argmin()]
    point, more = _descend(problem, space, point, rounds, tolerance, rng)
    return point, spent + more


def _within(pair: Pair, share: float) -> bool:
    """Whether the first set's RMSE is under this share of the mean flow."""
    errors = pair.simulated[:, 0] - pair.observed.values
    return bool(errors @ errors / len(errors) < (share * pair.observed.mean) ** 2)


def _descend(
    problem: Problem,
    space: Space,
    point: Array,
    rounds: int,
    tolerance: float,
    rng: np.random.Generator,
) -> tuple[Array, int]:
    spent, stalls, damping, stiffness = 0, 0, 3.0, 1.0
    squares = bool(problem.objective.squares)
    for turn in range(rounds):
        # Where lanes are too few for central differences, the side alternates to cancel the bias.
        points = _probes(point, NUDGE if turn % 2 else -NUDGE)
        pair = problem.pair(space, points)
        spent += len(points)
        if not turn:
            current = problem.loss(space, points, pair)[0]
        if not np.isfinite(current) or _within(pair, EXACT / 100):
            break
        with np.errstate(all="ignore"):
            gradient, curvature, exact_part = map(np.nan_to_num, _expand(problem, pair, points))
        pull = 2 * problem.prior / space.spread**2
        gradient += pull * (point - space.typical)
        free = np.flatnonzero(~((point <= 0) & (gradient > 0) | (point >= 1) & (gradient < 0)))
        square, identity = np.ix_(free, free), np.eye(len(free))
        dampings, stiffnesses = damping * _DAMPINGS, stiffness * _STIFFNESS
        damped = curvature[square] + dampings[:, None, None] * identity
        systems = damped * stiffnesses[:, None, None] + (exact_part + np.diag(pull))[square]
        pushes = np.tile(-gradient[free], (LANES, 1))
        if not squares:
            # Steps in random directions carry on where the objective is rough or flat.
            widths = np.sqrt(np.abs(np.diagonal(systems[3::4], axis1=1, axis2=2)))
            pushes[3::4] = 0.02 * widths * rng.standard_normal(widths.shape)
        trials = np.tile(point, (LANES, 1))
        try:
            trials[:, free] += np.linalg.solve(systems, pushes[..., None])[..., 0]
        except np.linalg.LinAlgError:
            damping *= 1000
            continue
        trials = np.nan_to_num(trials, nan=0.5).clip(0, 1)
        losses = problem.loss(space, trials, problem.pair(space, trials))
        spent += LANES
        best = int(losses.argmin())
        stalls = stalls + 1 if current - losses[best] <= tolerance * abs(current) else 0
        if losses[best] < current:
            current = losses[best]
            point, damping = trials[best], float(np.clip(dampings[best], 1e-2, 1e9))
            stiffness = 1.0 if squares else float(np.sqrt(stiffnesses[best] * stiffness))
        else:
            damping *= 30
        if stalls == 2:
            break
    return point, spent


def _probes(point: Array, nudge: float) -> Array:
    """The point, then a step along each axis, then the opposite steps if they fit in a block."""
    steps = np.diag(np.where(np.abs(point + nudge - 0.5) > 0.5, -nudge, nudge))
    probes = [point[None], point + steps, point - steps]
    return np.concatenate(probes if 2 * len(point) < LANES else probes[:2]).clip(0, 1)


def _expand(problem: Problem, pair: Pair, points: Array) -> tuple[Array, Array, Array]:
    """For the logarithm of the loss at the first point: its gradient, the curvature of a sum of
    squares, and the curvature that comes from the objective being a norm of several parts."""
    size, observed = points.shape[1], problem.observed
    ahead, behind = np.arange(1, size + 1), np.arange(size + 1, len(points))
    behind = behind if len(behind) else np.zeros(size, int)
    widths = np.diagonal(points[ahead] - points[behind])
    # A product with this matrix takes the differences, and keeps the first column as it is.
    differences = np.zeros((len(points), size + 1), np.float32)
    differences[ahead, ahead], differences[behind, ahead], differences[0, 0] = 1, -1, 1

    products = np.zeros((size + 1, size + 1))
    for kind, target, weights in problem.squares:
        # Time runs along the rows here, where NumPy broadcasts quickly.
        rows = differences.T @ observed.transformed(kind, pair.simulated).T
        rows[0] -= target
        rows *= np.sqrt(weights)
        products += rows @ rows.T
    curvature = 2 * products[1:, 1:] / np.outer(widths, widths) / products[0, 0]
    if problem.objective.squares:
        return 2 * products[0, 1:] / widths / products[0, 0], curvature, 0 * curvature
    parts = problem.objective.parts(pair)
    slopes = (parts[:, ahead] - parts[:, behind]) / widths / np.linalg.norm(parts[:, 0])
    if len(parts) == 1:
        sign = np.sign(parts[0, 0]) if problem.objective.normed else 1
        return sign * slopes[0], curvature, 0 * curvature
    return parts[:, 0] @ slopes / np.linalg.norm(parts[:, 0]), curvature, slopes.T @ slopes


def spreads(
    problem: Problem, space: Space, model: Model, independent: float
) -> dict[str, list[float]]:
    """Each free parameter's 90% interval, from the curvature of the fit and from its range."""
    if not len(space):
        return {}
    point = space.point(model.parameters)
    points = _probes(point, NUDGE)
    with np.errstate(all="ignore"):
        curvature = np.nan_to_num(_expand(problem, problem.pair(space, points), points)[1])
    # The identity's factor is the precision of a uniform distribution over the range.
    precision = curvature * independent / 2 + 12 * np.eye(len(space))
    reach = 1.645 * np.sqrt(np.abs(np.diagonal(np.linalg.pinv(precision))))
    ends = space.values(np.array([point - reach, point + reach]).clip(0, 1)).T.tolist()
    return {
        name: end for name, end in zip(space.parameters, ends, strict=True) if name in space.free
    }

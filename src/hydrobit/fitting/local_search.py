"""Local search of parameters: Levenberg-Marquardt, with the lanes doing the work.

One block gives every derivative, and a second tries many dampings and step lengths at once.
Any objective can be descended, since the curvature comes from the simulations' derivatives and
only the gradient from the objective.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.effort import Budget
from hydrobit.fitting.prior import Gaussian
from hydrobit.fitting.problem import EXACT, LANES, SURROGATE_OBJECTIVE, Candidate, Problem
from hydrobit.fitting.space import Space
from hydrobit.models.model import Model
from hydrobit.scores import Pair

DIFFERENCE_STEP = 1e-3
"""The step of the finite differences in the unit cube: well above single precision's noise."""
_DAMPINGS = np.repeat(6.0 ** np.arange(-4, 4), 4)
_STIFFNESS = np.tile([0.5, 1.0, 2.0, 5.0], 8)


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
    point, more = improve(problem, space, point, budget, seed)
    if not belief or not len(space):
        return problem.evaluate(space.model_at(point), spent + more)
    points = _probes(point, DIFFERENCE_STEP)
    pairs = problem.pairs(space, points)
    found = problem.candidate(
        space.model_at(point), space, point, pairs, spent + more + len(points)
    )
    # Laplace's approximation: the posterior is a Gaussian with the curvature at its peak.
    posterior = problem.count / 2 * _expand(problem, pairs, points)[1] + belief.precision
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


def improve(
    problem: Problem, space: Space, point: Array, budget: Budget, seed: int
) -> tuple[Array, int]:
    """A point no worse than the given one, and the evaluations spent."""
    if not len(space):
        return point, 0
    rng, spent = np.random.default_rng(seed), 0
    if not problem.objective.squares:
        surrogate = replace(problem, objective=SURROGATE_OBJECTIVE)
        guided, spent = _descend(surrogate, space, point, Budget(budget.rounds), rng)
        both = np.array([guided, point])
        pairs = problem.pairs(space, both)
        if _within(pairs[0], EXACT):
            return guided, spent
        point = both[problem.loss(space, both, pairs).argmin()]
    point, more = _descend(problem, space, point, budget, rng)
    return point, spent + more


def _within(pair: Pair, share: float) -> bool:
    """Whether the first set's RMSE is under this share of the mean flow."""
    errors = pair.simulated[:, 0] - pair.observed.values
    return bool(errors @ errors / len(errors) < (share * pair.observed.mean) ** 2)


def _descend(
    problem: Problem, space: Space, point: Array, budget: Budget, rng: np.random.Generator
) -> tuple[Array, int]:
    """Levenberg-Marquardt on the logarithm of the loss, projected onto the unit cube.

    Each trial step solves (s (C + d I) + H) step = -g. Here g is the gradient, C the Gauss-Newton
    curvature, H the curvature that is known exactly, d the damping and s the stiffness, which
    shortens or lengthens the step. Parameters that press against a bound stay there.
    """
    spent, stalls, damping, stiffness = 0, 0, 3.0, 1.0
    squares, belief = bool(problem.objective.squares), problem.belief(space)
    for turn in range(budget.rounds):
        # Where lanes are too few for central differences, the side alternates to cancel the bias.
        points = _probes(point, DIFFERENCE_STEP if turn % 2 else -DIFFERENCE_STEP)
        pairs = problem.pairs(space, points)
        spent += len(points)
        if not turn:
            current = problem.loss(space, points, pairs)[0]
        if not np.isfinite(current) or _within(pairs[0], EXACT / 100):
            break
        gradient, curvature, exact_part = _expand(problem, pairs, points)
        if belief:
            slope, bend = belief.derivatives(point)
            gradient, exact_part = (
                gradient - 2 / problem.count * slope,
                exact_part - 2 / problem.count * bend,
            )
        free = np.flatnonzero(~((point <= 0) & (gradient > 0) | (point >= 1) & (gradient < 0)))
        square, identity = np.ix_(free, free), np.eye(len(free))
        dampings, stiffnesses = damping * _DAMPINGS, stiffness * _STIFFNESS
        damped = curvature[square] + dampings[:, None, None] * identity
        systems = damped * stiffnesses[:, None, None] + exact_part[square]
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
        losses = problem.loss(space, trials)
        spent += LANES
        best = int(losses.argmin())
        stalls = stalls + 1 if current - losses[best] <= budget.tolerance * abs(current) else 0
        if losses[best] < current:
            current = losses[best]
            point, damping = trials[best], float(np.clip(dampings[best], 1e-2, 1e9))
            stiffness = 1.0 if squares else float(np.sqrt(stiffnesses[best] * stiffness))
        else:
            damping *= 30
        if stalls == 2:
            break
    return point, spent


def _probes(point: Array, step: float) -> Array:
    """The point, then a step along each axis, then the opposite steps if they fit in a block."""
    steps = np.diag(np.where(np.abs(point + step - 0.5) > 0.5, -step, step))
    probes = [point[None], point + steps, point - steps]
    return np.concatenate(probes if 2 * len(point) < LANES else probes[:2]).clip(0, 1)


@np.errstate(all="ignore")
def _expand(problem: Problem, pairs: Sequence[Pair], points: Array) -> list[Array]:
    """For the logarithm of the misfit at the first point: its gradient, the curvature of a sum of
    squares, and the curvature that comes from the objective being a norm of several parts."""
    size, goal = points.shape[1], problem.objective
    ahead, behind = np.arange(1, size + 1), np.arange(size + 1, len(points))
    behind = behind if len(behind) else np.zeros(size, int)
    widths = np.diagonal(points[ahead] - points[behind])
    # A product with this matrix takes the differences, and keeps the first column as it is.
    differences = np.zeros((len(points), size + 1), np.float32)
    differences[ahead, ahead], differences[behind, ahead], differences[0, 0] = 1, -1, 1

    products = np.zeros((size + 1, size + 1))
    for number, kind, observed, weights in problem.squares:
        # Time runs along the rows here, where NumPy broadcasts quickly.
        rows = differences.T @ pairs[number].observed.transformed(kind, pairs[number].simulated).T
        rows[0] -= observed
        rows *= np.sqrt(weights)
        products += rows @ rows.T
    products[0, 0] += problem.floor
    curvature = 2 * products[1:, 1:] / np.outer(widths, widths) / products[0, 0]
    gradient, exact_part = 2 * products[0, 1:] / widths / products[0, 0], 0 * curvature
    if not goal.squares:
        parts = goal.parts(pairs[0]) if len(pairs) == 1 else problem.misfit(pairs)[None]
        length = np.linalg.norm(parts[:, 0])
        slopes = (parts[:, ahead] - parts[:, behind]) / widths / length
        gradient = parts[:, 0] @ slopes / length if goal.normed else slopes[0]
        exact_part = slopes.T @ slopes * (len(parts) > 1)
    return [np.nan_to_num(term) for term in (gradient, curvature, exact_part)]


def curvature_at(problem: Problem, space: Space, point: Array) -> Array:
    """The Gauss-Newton Hessian of the logarithm of the sum of squares."""
    points = _probes(point, DIFFERENCE_STEP)
    return _expand(problem, problem.pairs(space, points), points)[1]


def intervals(problem: Problem, model: Model, independent: float) -> dict[str, list[float]]:
    """Each free parameter's 90% interval, from the curvature of the fit and from its range."""
    if not len(space := problem.space(model)):
        return {}
    point = space.point(model.parameters)
    # Without a prior, the identity's factor is the precision of a uniform one over the range.
    before = belief.precision if (belief := problem.belief(space)) else 12 * np.eye(len(space))
    precision = curvature_at(problem, space, point) * independent / 2 + before
    reach = 1.645 * np.sqrt(np.abs(np.diagonal(np.linalg.pinv(precision))))
    ends = space.values(np.array([point - reach, point + reach]).clip(0, 1)).T.tolist()
    return {n: end for n, end in zip(space.parameters, ends, strict=True) if n in space.free}

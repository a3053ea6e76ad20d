"""How far a fitted parameter may be from the truth, judged by the errors that the fit has."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.derivatives import linearised
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.space import Space
from hydrobit.models.model import Model
from hydrobit.scores.bands import student_95

BLOCK_DAYS = 183
"""Errors in different blocks of this length count as independent."""
FEWEST_BLOCKS = 10
UNIFORM = 12
"""The precision of a uniform distribution over the unit cube."""


@dataclass(frozen=True)
class Jackknife:
    """The block jackknife of a linearised least-squares fit (Bell and McCaffrey, 2002).

    It assumes nothing of the errors' sizes or persistence within a block. With the curvature A
    and the gradient g of the negative log posterior, leaving out block b moves the optimum by
    (A - A_b)⁻¹ g_b, and these moves add up to the estimator's covariance.
    """

    information: Array
    """The data's part of A."""
    belief: Array
    """The prior's part of A."""
    moves: Array
    """As [block, parameter]."""
    step: Array
    """From the point to the optimum of the sum of squares."""
    by_level: Array
    """How the optimum moves with a factor on all the observations."""

    @classmethod
    def at(cls, problem: Problem, space: Space, point: Array) -> Self:
        terms, size = linearised(problem, space, point), len(space)
        lengths = [len(target.observed.series) for target in problem.targets]
        block = max(min(BLOCK_DAYS / problem.inputs.step_days, lengths[0] / FEWEST_BLOCKS), 1)
        count = int(max(lengths) // block) + 1
        curvatures, gradients = np.zeros((count, size, size)), np.zeros((count, size))
        level = sum(slopes[:-1] @ slopes[-1] for *_, slopes in terms)
        for number, errors, slopes in terms:
            rows = np.flatnonzero(problem.targets[number].observed.known)
            edges = np.searchsorted(rows - lengths[number], -block * np.arange(count + 1))
            for index, (end, start) in enumerate(pairwise(edges)):
                own = slopes[:-1, start:end]
                curvatures[index] += own @ own.T
                gradients[index] += own @ errors[start:end]
        scale = problem.count / (sum(e @ e for _, e, _ in terms) + problem.floor + 1e-12)
        used = curvatures.any(axis=(1, 2))
        curvatures, gradients = scale * curvatures[used], scale * gradients[used]
        prior = problem.belief(space)
        belief = prior.precision if prior else UNIFORM * np.eye(size)
        whole, pull = curvatures.sum(axis=0) + belief, gradients.sum(axis=0)
        pull -= prior.derivatives(point)[0] if prior else 0
        inside = ~((point <= 0) & (pull > 0) | (point >= 1) & (pull < 0))
        step = np.zeros(size)
        step[inside] = -np.linalg.solve(whole[np.ix_(inside, inside)], pull[inside])
        gradients += curvatures @ step
        gradients -= gradients.sum(axis=0) / max(len(gradients), 1)
        moves = np.linalg.solve(whole - curvatures, gradients[..., None])[..., 0]
        return cls(whole - belief, belief, moves, step, np.linalg.solve(whole, scale * level))

    @property
    def covariance(self) -> Array:
        """Of the error that the noise makes, and of that which the prior's pull makes."""
        inverse = np.linalg.inv(self.information + self.belief)
        return np.asarray(self.moves.T @ self.moves + inverse @ self.belief @ inverse)

    @property
    def overconfidence(self) -> float:
        """The variance that the blocks show over the one that the curvature promises."""
        whole = self.information + self.belief
        promised = np.trace(np.linalg.solve(whole, self.information))
        return float(np.trace(whole @ self.moves.T @ self.moves) / max(promised, 1e-9))


def intervals(
    problem: Problem, model: Model, members: Sequence[tuple[float, Model]] = ()
) -> dict[str, list[float]]:
    """Each free parameter's 90% interval. It also spans the spread over those of the ensemble's
    members that have the same parameter."""
    if not len(space := problem.space(model)):
        return {}
    point = space.point(model.parameters)
    jackknife = Jackknife.at(problem, space, point)
    variance = np.diagonal(jackknife.covariance) + _spread(space, model, members)
    # Least squares takes the true flow for the mean of what is observed. It may as well be the
    # median, which lies half the relative errors' variance lower. So we take the middle.
    shift = jackknife.by_level * _relative_variance(problem, model) / 4
    reach = _student(jackknife.moves) * np.sqrt(variance + shift**2)
    # Another objective than a sum of squares has another optimum, and the interval holds both.
    middle = point + jackknife.step - shift
    ends = np.array([np.minimum(middle - reach, point), np.maximum(middle + reach, point)])
    found = zip(space.parameters, space.values(ends.clip(0, 1)).T.tolist(), strict=True)
    return {name: pair for name, pair in found if name in space.free}


def _student(moves: Array) -> Array:
    """Each parameter's 95% quantile of Student's t. Where a few blocks with
    floods decide it, they give fewer degrees of freedom than their number (Satterthwaite, 1946)."""
    squares = np.square(moves) + 1e-60
    freedom = (2 * squares.sum(axis=0) ** 2 / np.square(squares).sum(axis=0)).clip(3)
    return student_95(freedom)


def _relative_variance(problem: Problem, model: Model) -> float:
    observed, offset = problem.observed, 0.1 * problem.observed.mean
    ratios = (observed.values + offset) / (problem.pair_of(model).simulated[:, 0] + offset)
    return float(np.log(ratios).var())


def _spread(space: Space, model: Model, members: Sequence[tuple[float, Model]]) -> Array:
    """Each parameter's mean squared distance from its namesakes, in the unit cube."""
    squares, weights = np.zeros(len(space)), np.full(len(space), 1e-12)
    own, declared = space.point(model.parameters), model.definitions
    for weight, member in members:
        theirs = member.definitions
        shared = np.array([theirs.get(name) == declared[name] for name in space.free])
        squares += weight * shared * np.square(space.point(member.parameters) - own)
        weights += weight * shared
    return np.asarray(squares / weights)

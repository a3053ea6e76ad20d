"""A likelihood for errors that grow with the flow and persist, with zeros and gaps.

Flows are transformed after Box and Cox (1964), and the errors of the transformed flows follow an
autoregression of first order, as McInerney et al. (2017) advise. Removing that persistence leaves
a plain sum of squares, so the local search and its curvature serve unchanged.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.effort import POLISH
from hydrobit.fitting.local_search import improve
from hydrobit.fitting.problem import Problem, Target
from hydrobit.fitting.space import Space
from hydrobit.scores import Observed, objective
from hydrobit.uncertainty.intervals import Jackknife

POWERS = (0, 0.2, 0.35, 0.5, 0.75, 1)
OFFSET = 0.02
"""This share of the mean flow is added before the transform, so that a flow may be zero."""
ROUNDS = 3


@dataclass(frozen=True)
class Errors:
    """How a model's errors behave."""

    power: float
    """Of the transform: 0 for errors in proportion to the flow, and 1 for errors of one size."""
    offset: float
    persistence: float
    """The correlation of the transformed errors from one step to the next."""

    def transformed(self, flows: Any) -> Any:
        shifted = flows + self.offset
        return shifted**self.power / self.power if self.power else np.log(shifted)

    def carried(self, observed: Observed) -> Array:
        """For each observation, the share of the last one's error that is still expected."""
        gaps = np.diff(np.flatnonzero(observed.known), prepend=-np.inf)
        return np.asarray(self.persistence**gaps)

    @classmethod
    def of(cls, observed: Observed, simulated: Array) -> Self:
        """The most likely power and persistence. Flows of zero have no say in the power."""
        flowing, fits = observed.values > 0, []
        for power in POWERS:
            plain = cls(power, OFFSET * float(observed.mean), 0)
            errors = plain.transformed(observed.values) - plain.transformed(simulated)
            slope = (power - 1) * np.log(observed.values[flowing] + plain.offset).sum()
            own = min(
                (replace(plain, persistence=p) for p in _persistences(observed, errors)),
                key=lambda one: one._surprise(observed, errors, slice(None)),
            )
            fits.append((own._surprise(observed, errors, flowing) - slope, own))
        return min(fits, key=lambda fit: fit[0])[1]

    def _surprise(self, observed: Observed, errors: Array, rows: Array | slice) -> float:
        """The negative log likelihood, at the most likely variance."""
        carried = self.carried(observed)
        fresh, variances = (errors - carried * np.roll(errors, 1))[rows], (1 - carried**2)[rows]
        spread = np.mean(fresh**2 / variances) + 1e-30
        return float(np.log(spread * variances).sum() / 2)


def _persistences(observed: Observed, errors: Array) -> list[float]:
    """The regression on the last step's error, or else a range of memories for sparse gaugings."""
    next_to = np.diff(np.flatnonzero(observed.known)) == 1
    if next_to.sum() < observed.n / 2:
        return [float(p) for p in np.exp(-observed.step_days / np.geomspace(0.3, 100, 16))]
    before, after = errors[:-1][next_to], errors[1:][next_to]
    return [float(np.clip(before @ after / (before @ before + 1e-30), 0, 0.9999))]


class _Whitened(Observed):
    """Observations whose transform leaves independent errors of one size."""

    def __init__(self, observed: Observed, errors: Errors, simulated: Array) -> None:
        # The true flow may be the median of what is observed, as the transform has it, or the
        # mean. The observations are raised by half the difference, to second order.
        variance = (errors.transformed(observed.values) - errors.transformed(simulated)).var()
        levels = observed.series + errors.offset
        relative = np.minimum(variance / levels ** (2 * errors.power), 0.5)
        raised = observed.series * (1 + (1 - errors.power) * relative / 4)
        super().__init__(raised, observed.step_days)
        self._errors, carried = errors, errors.carried(observed)
        self._scale = (1 / np.sqrt(1 - carried**2)).astype(np.float32)
        self._carried = carried.astype(np.float32)

    def transformed(self, kind: str, flows: Any) -> Any:
        values = self._errors.transformed(flows)
        shape = (-1, *[1] * (values.ndim - 1))
        values[1:] -= self._carried[1:].reshape(shape) * values[:-1]
        values *= self._scale.reshape(shape)
        return values


@dataclass(frozen=True, eq=False)
class Likelihood(Problem):
    """The problem whose loss gives the posterior, with the errors' variance integrated out."""

    errors: Errors = Errors(0, 1, 0)
    worth: float = 1
    """The share of the observations that count. Real errors last longer than the autoregression
    says, so the likelihood is raised to the power that the block jackknife supports."""

    @property
    def count(self) -> float:  # type: ignore[override]
        return self.worth * self.observed.n

    @property
    def floor(self) -> float:
        return 1e-9  # Single precision tells no closer fit.

    def log_density(self, space: Space, points: Array) -> Array:
        """Of the posterior at each of the points [set, parameter], up to a constant."""
        belief, misfit = self.belief(space), self.misfit(self.pairs(space, points))
        prior = belief.log_density(points) if belief else 0
        return np.asarray(prior - self.count / 2 * np.log(misfit + self.floor))

    @classmethod
    def around(cls, problem: Problem, space: Space, point: Array) -> tuple[Self, Array, Array]:
        """The likelihood, its posterior's mode near this point, and the covariance there."""
        observed, worth = problem.observed, problem.count / problem.observed.n
        for _ in range(ROUNDS):
            simulated = problem.pairs(space, point[None])[0].simulated[:, 0].astype(float)
            errors = Errors.of(observed, simulated)
            weights = {"identity": np.ones(observed.n)}
            target = Target("discharge", _Whitened(observed, errors, simulated), weights=weights)
            given = {name: getattr(problem, name) for name in Problem.__dataclass_fields__}
            given |= {"targets": (target,), "objective": objective("nse")}
            found = cls(**given, errors=errors, worth=worth)
            point = improve(found, space, point, POLISH, 0).points[0]
            jackknife = Jackknife.at(found, space, point)
            change = min(1 / jackknife.overconfidence, 1 / worth)
            worth *= change
        covariance = np.linalg.inv(change * jackknife.information + jackknife.belief)
        return replace(found, worth=worth), point, covariance

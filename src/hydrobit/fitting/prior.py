"""What is believed of parameters before the discharge is seen."""

from dataclasses import dataclass

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.space import Space


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A normal distribution over points of a space. The precision is the covariance's inverse."""

    mean: Array
    precision: Array

    def log_density(self, points: Array) -> Array:
        """At each of the points [set, parameter], relative to that at the mean."""
        offsets = points - self.mean
        return np.asarray(-0.5 * ((offsets @ self.precision) * offsets).sum(axis=1))

    def derivatives(self, point: Array) -> tuple[Array, Array]:
        """The gradient and the Hessian of the log density."""
        return self.precision @ (self.mean - point), -self.precision


@dataclass(frozen=True)
class Prior:
    """Each parameter lies around its typical value, with the spread that its element declares."""

    def over(self, space: Space) -> Gaussian:
        return Gaussian(space.typical, np.diag(space.spread**-2.0))

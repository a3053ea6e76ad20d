"""What a search may see: the weather up to the end of calibration, and that period's discharge."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from hydrobit.engine.compiled import machine
from hydrobit.engine.inputs import Array, Forcing, forcing_of
from hydrobit.fitting.space import Ranges, Space
from hydrobit.models import Model
from hydrobit.models.model import parse_model
from hydrobit.records import Record
from hydrobit.scores import Objective, Observed, Pair, objective
from hydrobit.scores.observed import lazy

LANES = 32
"""Sets in a block: enough for the derivatives of a large model in one run."""
GUIDE = objective("nse=0.5,sqrt_nse=0.5")
"""Leads the way for objectives that are not sums of squares."""
EXACT = 3e-4
"""An RMSE under this share of the mean flow is a perfect fit, as far as single precision tells."""


@dataclass(frozen=True)
class Candidate:
    """A fitted model, and what the choice among models needs to know of it."""

    model: Model
    loss: float
    error: float
    """RMSE as a share of the mean flow."""
    persistence: float
    """Autocorrelation of the errors from one day to the next."""
    size: int
    """The number of fitted parameters."""
    evaluations: int = 0

    @property
    def exact(self) -> bool:
        return self.error < EXACT

    def to_json(self) -> list[Any]:
        return [str(self.model), *list(vars(self).values())[1:]]

    @classmethod
    def from_json(cls, fields: list[Any]) -> Self:
        return cls(parse_model(fields[0]), *fields[1:])


@dataclass(frozen=True, eq=False)
class Problem:
    forcing: Forcing
    observed: Observed
    """The discharge of the last rows of `forcing`, with gaps outside the calibration period."""
    objective: Objective
    ranges: Ranges = field(default_factory=dict)
    prior: float = 0.0
    """How strongly parameters are drawn to typical values: the loss grows by this share for each
    squared prior standard deviation."""
    weights: Mapping[str, Array] = field(default_factory=dict)
    """For each transform of the flows, the weight that the objective gives each observation."""
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def days(self) -> float:
        return self.observed.n * self.forcing.step_days

    def space(self, model: Model) -> Space:
        return Space(model, self.forcing.step_days, self.ranges)

    def with_lead_in(self, days: float) -> "Problem":
        """The same problem, with the simulation starting at most `days` before it is scored."""
        kept = len(self.observed.series) + round(days / self.forcing.step_days)
        if kept >= len(self.forcing):
            return self
        forcing = self.forcing.part(len(self.forcing) - kept, len(self.forcing), np.float32)
        return replace(self, forcing=forcing)

    def flows(self, model: Model, values: Array, lanes: int = LANES) -> Array:
        """The scored rows [time, set] of a run, in single precision."""
        if self.stop.is_set():
            raise KeyboardInterrupt
        flows = machine(model, lanes, self.forcing.least_bits).run(values, self.forcing)
        return flows[-len(self.observed.series) :].astype(np.float32, copy=False)

    def pair(self, space: Space, points: Array, lanes: int = LANES) -> Pair:
        return Pair(self.observed, self.flows(space.model, space.values(points), lanes))

    def pair_of(self, model: Model) -> Pair:
        return Pair(self.observed, self.flows(model, np.array([list(model.parameters.values())])))

    @lazy
    def squares(self) -> list[tuple[str, Array, Array]]:
        """The objective, or else its guide, as sums of weight × (transformed flow - target)²."""
        terms = []
        for kind, share in (self.objective.squares or GUIDE.squares).items():
            target = self.observed.transformed(kind, self.observed.values)
            weights = (
                self.weights.get(kind, np.ones(len(target))) * share / len(target) / target.var()
            )
            terms.append((kind, target.astype(np.float32), weights.astype(np.float32)))
        return terms

    def loss(self, space: Space, points: Array, pair: Pair) -> Array:
        """The objective, raised for distance from typical values. A perfect fit stays perfect."""
        if self.weights:
            loss = np.zeros(pair.sets)
            for kind, target, weights in self.squares:
                errors = self.observed.transformed(kind, pair.simulated) - target[:, None]
                loss += weights @ np.square(errors, out=errors)
            loss[np.isnan(loss)] = np.inf
        else:
            loss = self.objective.loss(pair)
        if not self.prior:
            return loss
        distance = np.square((points - space.typical) / space.spread).sum(axis=1)
        return np.asarray(loss * np.exp(np.sign(loss) * self.prior * distance))

    def judge(self, model: Model, evaluations: int = 0) -> Candidate:
        pair = self.pair_of(model)
        errors = pair.simulated[:, 0] - self.observed.values
        day = min(max(round(1 / self.forcing.step_days), 1), len(errors) // 4)
        with np.errstate(all="ignore"):
            squares = errors @ errors
            persistence = np.nan_to_num(errors[day:] @ errors[:-day] / squares)
            error = np.nan_to_num(np.sqrt(squares / len(errors)) / self.observed.mean, nan=np.inf)
        space = self.space(model)
        loss, size = self.loss(space, space.point(model.parameters)[None], pair)[0], len(space)
        return Candidate(model, float(loss), float(error), float(persistence), size, evaluations)


def pose(record: Record, calibration: Array, goal: Objective, ranges: Ranges) -> Problem:
    """The problem of fitting the rows where `calibration` is true."""
    flows = np.where(calibration, record.data["discharge"].to_numpy(float), np.nan)
    first, last = np.flatnonzero(~np.isnan(flows))[[0, -1]]
    forcing = forcing_of(record).part(0, last + 1, np.float32)
    return Problem(forcing, Observed(flows[first : last + 1], record.step_days), goal, ranges)

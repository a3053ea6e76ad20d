"""What a fit may see: the weather up to the end of calibration, and that period's observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Array, Inputs, inputs_of
from hydrobit.errors import InputError
from hydrobit.fitting.adaptation import Facts, adapted
from hydrobit.fitting.prior import Gaussian, Prior
from hydrobit.fitting.space import Ranges, Space
from hydrobit.models.library import Library
from hydrobit.models.model import Model, parse_model
from hydrobit.models.named import NAMED
from hydrobit.records import Record
from hydrobit.runtime.runner import Runner, stop_if_abandoned
from hydrobit.scores import Objective, Observed, Pair, objective
lazy from hydrobit.fitting.prior_file import LearntPrior

LANES = 32
"""Sets in a block: enough for the derivatives of a large model in one run."""
LONG_LAG = 64
"""In steps."""
SURROGATE_OBJECTIVE = objective("nse=0.5,sqrt_nse=0.5")
"""Leads the way for objectives that are not sums of squares."""
_PLAIN = objective("nse")
SPELL_DAYS = 18
"""A model's errors persist, so a spell of this length tells about as much as one observation.
Shorter steps also show the shape of each flood, so an hourly spell lasts 8 days."""
LEAD_IN_DAYS = 730
FLOOR_OBSERVATIONS = 3
FURTHER_SHARES = {"swe": 0.15, "evaporation": 0.4}
"""The weight of 1 - NSE of each further observation, beside the objective for discharge."""
MIN_FURTHER = 10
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
    occam_bits: float = 0
    """What it takes to narrow the parameters from their prior to their posterior."""

    @property
    def exact(self) -> bool:
        return self.error < EXACT

    def to_json(self) -> list[Any]:
        return [str(self.model), *list(vars(self).values())[1:]]

    @classmethod
    def from_json(cls, fields: list[Any], library: Library) -> Self:
        return cls(parse_model(fields[0], library), *fields[1:])


@dataclass(frozen=True, eq=False)
class Target:
    """Observations of one of a model's totals, in the last rows of the inputs."""

    output: str
    observed: Observed
    share: float = 1.0
    """Its weight in the loss."""
    weights: Mapping[str, Array] = field(default_factory=dict)
    """For each transform of the values, the weight that the objective gives each observation."""
    excused: Array | None = None
    """Rows whose squared products with the weighted errors are taken off one sum of squares."""


class Square(NamedTuple):
    """A term of a loss: the sum of weights × (transformed simulation - goal)² for one target."""

    target: int
    transform: str
    goal: Array
    weights: Array


def _lanes(sets: int, parameters: int) -> int:
    """How many sets run side by side. A large model keeps the processor busy on few lanes, and
    would take long to compile for several widths. Three narrow blocks beat two wide ones."""
    if sets <= LANES // 2 or (parameters > 24 and LANES != sets < 2 * LANES):
        return LANES // 2
    return LANES if 2 * LANES < sets <= 3 * LANES else sets


@dataclass(frozen=True, eq=False)
class Problem:
    inputs: Inputs
    targets: tuple[Target, ...]
    """The discharge comes first."""
    objective: Objective
    ranges: Ranges = field(default_factory=dict)
    facts: Facts = field(default_factory=dict)
    library: Library = field(default_factory=Library)
    prior: Prior | None = None
    runner: Runner | None = None
    """Cores that would otherwise idle, to share the blocks of a long simulation."""

    @classmethod
    def from_record(cls, record: Record, calibration: Array, goal: Objective, **more: Any) -> Self:
        """The problem of fitting what is observed in the rows where `calibration` is true."""
        step, table = record.step_days, record.data
        flows = np.where(calibration, table["discharge"].to_numpy(float), np.nan)
        first, last = np.flatnonzero(~np.isnan(flows))[[0, -1]]
        targets = [Target("discharge", Observed(flows[first : last + 1], step))]
        for name in (name for name in FURTHER_SHARES if f"observed_{name}" in table):
            values = np.where(calibration, table[f"observed_{name}"], np.nan)[: last + 1]
            if len(set(known := values[~np.isnan(values)])) < 2 or len(known) < MIN_FURTHER:
                raise InputError(
                    f"--observed {name} needs {MIN_FURTHER} values in calibration, not all "
                    f"equal, and has {len(known)}. Choose another --calibration."
                )
            observed = Observed(values[int(np.isnan(values).argmin()) :], step)
            targets.append(Target(name, observed, FURTHER_SHARES[name]))
        return cls(inputs_of(record).part(0, last + 1), tuple(targets), goal, **more)

    def adapted(self, model: Model) -> Model:
        return adapted(model, self.inputs.series, self.facts)

    def name_of(self, model: Model) -> str | None:
        """Its name, also where it is a named model that was adapted to this catchment."""
        return model.name or self._names.get(model.structure)

    @cached_property
    def _names(self) -> dict[str, str]:
        return {self.adapted(parse_model(name)).structure: name for name in NAMED}

    def with_prior(self, learnt: LearntPrior, record: Record) -> Self:
        return replace(self, prior=Prior.of(learnt, self.inputs, record))

    @property
    def observed(self) -> Observed:
        return self.targets[0].observed

    def observes(self, output: str) -> bool:
        return any(target.output == output for target in self.targets)

    @property
    def days(self) -> float:
        return self.observed.n * self.inputs.step_days

    @cached_property
    def count(self) -> int:
        """How many independent observations the discharge is worth: its spells that have any."""
        days = np.flatnonzero(self.observed.known) * self.inputs.step_days
        return len(np.unique(days // (SPELL_DAYS * self.inputs.step_days**0.25)))

    @property
    def floor(self) -> float:
        """Under a prior, a sum of squares counts as at least this large, so that a few
        observations cannot be explained away."""
        return FLOOR_OBSERVATIONS / self.observed.n if self.prior and self.objective.squares else 0

    def space(self, model: Model) -> Space:
        return Space(model, self.inputs.step_days, self.ranges, self.facts)

    def belief(self, space: Space) -> Gaussian | None:
        """The prior over a space. It is kept with the space, since each block needs it."""
        if self.prior and self.prior not in space.beliefs:
            space.beliefs[self.prior] = self.prior.over(space)
        return space.beliefs.get(self.prior)

    def with_lead_in(self) -> Self:
        """The same problem, with the simulation starting at most two years before it is scored."""
        if "glacier" in self.facts:  # Ice never forgets its start.
            return self
        scored = max(len(target.observed.series) for target in self.targets)
        first = len(self.inputs) - scored - round(LEAD_IN_DAYS / self.inputs.step_days)
        return (
            replace(self, inputs=self.inputs.part(first, len(self.inputs))) if first > 0 else self
        )

    def simulate(self, model: Model, sets: Array) -> list[Array]:
        """For each target, the scored rows [time, set] in single precision."""
        stop_if_abandoned()
        engine = compiled(model, _lanes(*sets.shape), self.inputs.least_precision)
        # A few very long lags would slow every lane of their block, so they run apart.
        steps = engine.lag_steps(sets, self.inputs.step_days)
        if 0 < (long := steps > max(LONG_LAG, steps.max() / 4)).sum() <= len(sets) / 3:
            blocks = self.simulate(model, np.where(long[:, None], sets[steps.argmin()], sets))
            for block, apart in zip(blocks, self.simulate(model, sets[long]), strict=True):
                block[:, long] = apart
            return blocks
        outputs = tuple(target.output for target in self.targets)
        series = engine.run(sets, self.inputs, outputs=outputs, workers=self.runner or 1).series
        return [
            series[target.output][-len(target.observed.series) :].astype(np.float32, copy=False)
            for target in self.targets
        ]

    def order_by_lag(self, space: Space, points: Array) -> Array:
        """Every lane works through its block's longest lag, so like lags are best run together."""
        engine = compiled(space.model, LANES)
        return engine.lag_steps(space.values(points), self.inputs.step_days).argsort(kind="stable")

    def pairs(self, space: Space, points: Array) -> list[Pair]:
        blocks = self.simulate(space.model, space.values(points))
        return [Pair(t.observed, block) for t, block in zip(self.targets, blocks, strict=True)]

    def pair_of(self, model: Model, target: int = 0) -> Pair:
        """A fitted model's discharge, or another target, beside the observed one."""
        sets = np.array([list(model.parameters.values())])
        return Pair(self.targets[target].observed, self.simulate(model, sets)[target])

    def mean_of(self, members: Sequence[tuple[float, Model]], target: int = 0) -> Array:
        """The weighted mean of fitted models for one target, in the rows that are observed."""
        runs = [self.pair_of(model, target).simulated[:, 0].astype(float) for _, model in members]
        return np.asarray(np.average(runs, 0, [weight for weight, _ in members]))

    @cached_property
    def squares(self) -> list[Square]:
        """The objective, or else its surrogate, as sums of squares."""
        terms = []
        for number, target in enumerate(self.targets):
            leading = _PLAIN if number or self.objective.by_moments else self.objective
            for kind, share in (leading.squares or SURROGATE_OBJECTIVE.squares).items():
                goal = target.observed.transformed(kind, target.observed.values)
                weights = target.weights.get(kind, np.ones(len(goal))) * share * target.share
                weights = weights / len(goal) / goal.var()
                terms.append(Square(number, kind, *np.array([goal, weights], np.float32)))
        return terms

    def misfit(self, pairs: Sequence[Pair]) -> Array:
        """The objective for each set, with the targets' weights."""
        if not any(target.weights or target.excused is not None for target in self.targets):
            further = zip(self.targets[1:], map(_PLAIN.loss, pairs[1:]), strict=True)
            return self.objective.loss(pairs[0]) + sum(t.share * loss for t, loss in further)
        total = np.zeros(pairs[0].sets)
        for number, kind, goal, weights in self.squares:
            pair = pairs[number]
            errors = pair.observed.transformed(kind, pair.simulated) - goal[:, None]
            if (excused := self.targets[number].excused) is not None:
                total -= np.square(excused * np.sqrt(weights) @ errors).sum(axis=0)
            total += weights @ np.square(errors, out=errors)
        return np.where(np.isnan(total), np.inf, total)

    def loss(self, space: Space, points: Array, pairs: Sequence[Pair] | None = None) -> Array:
        """The misfit, raised where the prior is low. A perfect fit stays perfect.

        count / 2 × log(loss) is the negative log posterior of errors of unknown variance.
        """
        misfit = self.misfit(pairs or self.pairs(space, points))
        if not (belief := self.belief(space)):
            return misfit
        surprise = np.minimum(-2 / self.count * belief.log_density(points), 200)
        return np.asarray((misfit + self.floor) * np.exp(np.sign(misfit) * surprise))

    def evaluate(self, model: Model, evaluations: int = 0, space: Space | None = None) -> Candidate:
        space = self.space(model) if space is None else space
        blocks = self.simulate(model, np.array([list(model.parameters.values())]))
        pairs = [Pair(t.observed, block) for t, block in zip(self.targets, blocks, strict=True)]
        errors = pairs[0].simulated[:, 0] - self.observed.values
        day = min(max(round(1 / self.inputs.step_days), 1), len(errors) // 4)
        with np.errstate(all="ignore"):
            squares = errors @ errors
            persistence = np.nan_to_num(errors[day:] @ errors[:-day] / squares)
            error = np.nan_to_num(np.sqrt(squares / len(errors)) / self.observed.mean, nan=np.inf)
        loss = float(self.loss(space, space.point(model.parameters)[None], pairs)[0])
        return Candidate(model, loss, float(error), float(persistence), len(space), evaluations)

"""The distribution of the observed flow, given a simulated one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hydrobit.errors import InputError
from hydrobit.scores.bins import inner_edges, observed_bins
from hydrobit.scores.observed import Array, Observed
from hydrobit.scores.pair import TILE, Pair
from hydrobit.scores.series import aligned, is_labelled, numbers, require_observations

TAIL = 0.05  # The share of observations on each side of the band.
FITTED_TAIL = 0.045  # A little less while fitting, as errors grow outside the fitted years.
CLASSES = (0.0, 0.4, 0.85, 1.0)  # Low, medium and high flows, as quantiles of the simulation.
FEWEST = 40  # Steps in a class of flows, for it to have a spread of its own.
NARROWEST = 1e-7  # Keeps the density of a perfect simulation finite.
LOPSIDED = 0.1  # The least ratio of one side's spread to the other's.
UNIFORM = 1e-6  # This much probability is spread over all bins, so that none has zero.
FAR = 1e6  # Stands for infinity among logarithms.
_APART = 32  # No error in logarithms counts for more than half of this.


def _student(level: Any) -> Any:
    """The quantile of Student's t with 2 degrees of freedom, over √2."""
    return (level - 0.5) / (level * (1 - level)) ** 0.5


class _Spreads(NamedTuple):
    """For each set and class of flows: ln(flow + offset), and the band's reach from there."""

    anchors: Array
    below: Array
    above: Array


@dataclass(frozen=True)
class Predictive:
    """A distribution for the observed flow whose median is the simulation.

    ln(o + offset) - ln(s + offset) follows Student's t with 2 degrees of freedom, with its own
    scale on each side. At the simulated `flows`, the 5% quantile of that difference is -`below`
    and the 95% quantile is `above`. Between them both are interpolated, and beyond them held.
    Whatever would fall below zero falls on zero flow.
    """

    offset: float
    """Errors count as absolute well below this flow, and as relative well above it."""
    flows: tuple[float, ...]
    below: tuple[float, ...]
    above: tuple[float, ...]

    def __post_init__(self) -> None:
        positive = (self.offset, *self.below, *self.above)
        if not (
            0 < len(self.flows) == len(self.below) == len(self.above)
            and all(0 < value < math.inf for value in positive)
            and all(0 <= low <= high < math.inf for low, high in pairwise((0, *self.flows)))
        ):
            raise InputError(
                "A predictive distribution needs a positive offset, rising flows, "
                "and a positive spread below and above each."
            )

    @classmethod
    def fit(cls, *, observed: Any, simulated: Any) -> Predictive:
        """Fit the spreads so that 5% of new observations fall on each side, at every flow."""
        pair = one_series(observed, simulated)
        offset = offset_of(pair.observed)
        logs = _logs(pair.by_set(), offset)
        anchors, below, above = _fit(logs, _logs(pair.observed.values, offset))
        flows = np.maximum(np.exp(anchors) - offset, 0)
        return cls(offset, *(tuple(row[0].tolist()) for row in (flows, below, above)))

    def widened(self, factor: float) -> Predictive:
        """The same with both reaches times a factor."""
        below, above = (
            tuple(factor * reach for reach in side) for side in (self.below, self.above)
        )
        return replace(self, below=below, above=above)

    def to_dict(self) -> dict[str, Any]:
        lists = {name: list(getattr(self, name)) for name in ("flows", "below", "above")}
        return {"offset": self.offset, **lists}

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Predictive:
        names = [field.name for field in fields(cls)]
        try:
            offset = float(values["offset"])
            lists = [tuple(map(float, values[name])) for name in names[1:]]
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"A predictive distribution needs numbers under {', '.join(names)}."
            ) from error
        return cls(offset, *lists)

    @property
    def _spreads(self) -> _Spreads:
        anchors = _logs(np.array([self.flows]), self.offset)
        return _Spreads(anchors, np.array([self.below]), np.array([self.above]))

    def quantile(self, simulated: Any, level: float) -> Any:
        """The flow that the observation stays under with this probability, at each step."""
        if not 0 < level < 1:
            raise InputError(f"A quantile's level lies between 0 and 1, unlike {level}.")
        flows = np.maximum(numbers(simulated).astype(float), 0)
        below, above = _interpolate(_logs(flows.reshape(1, -1), self.offset), self._spreads)
        reach = (below if level < 0.5 else above).reshape(flows.shape)
        with np.errstate(over="ignore"):
            change = np.expm1(reach * _student(level) / _student(1 - TAIL))
        values = np.maximum(flows + (flows + self.offset) * change, 0)
        if is_labelled(simulated):
            labelled = simulated.astype(float)
            labelled.iloc[:] = values
            return labelled
        return values

    def code_length(
        self, *, observed: Any, simulated: Any, edges: ArrayLike | None = None
    ) -> float:
        """The mean of -log₂ of the probability given to each observation's bin, in bits a step."""
        return self.code_length_of(one_series(observed, simulated, edges))

    def code_length_of(self, pair: Pair) -> float:
        """The same for a Pair of one set."""
        limits, bins = _limits(pair.observed, self.offset, pair.simulated.dtype)
        logs = _logs(pair.by_set(), self.offset)
        return float(_bits(logs, self._spreads, limits, bins)[0]) / pair.observed.n


def one_series(observed: Any, simulated: Any, edges: ArrayLike | None = None) -> Pair:
    """One complete simulation and at least one observation, or an error."""
    known, (flows,) = aligned(observed, simulated, edges=edges)
    require_observations(known)
    if flows.ndim != 1:
        raise InputError(f"Give one simulated series, not shape {flows.shape}.")
    pair = Pair(known, flows.astype(float))
    if not np.isfinite(pair.simulated).all():
        raise InputError("The simulation has a gap where there is an observation. Fill it.")
    return pair


def offset_of(observed: Observed) -> float:
    return 0.1 * float(observed.mean) if observed.mean > 0 else 1.0


def crossed_code_length(pair: Pair) -> Array:
    """Bits a step for each set, when each half of the steps is coded with the other's fit."""
    observed, precision = pair.observed, pair.simulated.dtype
    if observed.n < 2:
        return np.full(pair.sets, np.nan)
    offset = offset_of(observed)
    limits, bins = observed.derived(_limits, offset, precision)
    truth = _logs(observed.values.astype(precision), offset)
    halves = slice(0, observed.n // 2), slice(observed.n // 2, None)
    flows, total = pair.by_set(), np.zeros(pair.sets)
    width = max(4 * TILE // observed.n, 1)
    for left in range(0, pair.sets, width):
        logs = [_logs(flows[left : left + width, half], offset) for half in halves]
        for fitted, coded in ((0, 1), (1, 0)):
            spreads = _fit(logs[fitted], truth[halves[fitted]])
            total[left : left + width] += _bits(
                logs[coded], spreads, limits[:, halves[coded]], bins
            )
    return total / observed.n


def _logs(flows: Array, offset: float) -> Array:
    logs: Array = flows.clip(0, np.inf)
    logs += offset
    np.log(logs, out=logs)
    return logs


def _limits(observed: Observed, offset: float, precision: np.dtype[Any]) -> tuple[Array, int]:
    """The logarithms of the edges below and above each observation, and the number of bins."""
    inner = inner_edges(observed, precision)
    edges = np.concatenate([[-FAR], np.where(inner > 0, _logs(inner, offset), -FAR), [FAR]])
    bins = observed.derived(observed_bins, precision)
    return np.array([edges[bins], edges[bins + 1]], dtype=precision), len(inner) + 1


def _fit(logs: Array, truth: Array) -> _Spreads:
    """The spreads of simulations [sets, time], from the quantiles of their errors by class."""
    sets, n = logs.shape
    levels = np.array(CLASSES if n >= FEWEST / min(np.diff(CLASSES)) else (0.0, 1.0))
    # A few hundred steps place the classes well enough.
    sample = np.sort(logs[:, :: n // 512 + 1])
    last = sample.shape[1] - 1
    anchors = sample[:, (last * (levels[:-1] + levels[1:]) / 2).astype(int)]
    classes = np.zeros(logs.shape, np.uint8)
    for level in levels[1:-1]:
        classes += (logs > sample[:, int(last * level), None]).view(np.uint8)
    # Lifting each class above the one before lets a single sort order the errors of them all.
    errors = truth - logs
    errors.clip(1 - _APART / 2, _APART / 2 - 1, out=errors)
    errors += classes * np.uint8(_APART)
    errors.sort()
    lifts = _APART * np.arange(len(levels) - 1)
    tops = (lifts + _APART / 2).astype(errors.dtype)
    ends = np.array([row.searchsorted(tops) for row in errors])
    counts = np.diff(ends, prepend=0)
    # Position p (count + 1) is the one that a new error falls short of with probability p.
    depth = (FITTED_TAIL * (counts + 1) - 1).clip(0)
    places = np.array([ends - counts + depth, ends - 1 - depth]).clip(0, n - 1)
    rows = np.arange(sets)[:, None]
    low, high = (errors[rows, step(places).astype(int)] - lifts for step in (np.floor, np.ceil))
    reach = low + (high - low) * (places % 1)
    reach[0] *= -1
    for index in range(1, len(lifts)):  # Ties, as in a constant simulation, can empty a class.
        few = counts[:, index] < FEWEST / 2
        reach[:, few, index] = reach[:, few, index - 1]
    reach = np.maximum(reach, LOPSIDED * reach.max(axis=0)).clip(NARROWEST)
    return _Spreads(anchors, *reach.astype(logs.dtype))


def _interpolate(logs: Array, spreads: _Spreads) -> Array:
    """The reach below and above each simulated flow, as [2, sets, time]."""
    anchors = spreads.anchors.astype(logs.dtype)
    count = anchors.shape[1]
    # Each anchor's weight is the difference of two ramps, so one product does all the rest.
    ramps = np.empty((len(logs), count, logs.shape[1]), logs.dtype)
    ramps[:, 0] = 1
    rising = ramps[:, 1:]
    np.subtract(logs[:, None], anchors[:, :-1, None], out=rising)
    rising *= 1 / np.maximum(np.diff(anchors), 1e-6)[..., None]
    rising.clip(0, 1, out=rising)
    steps = np.diff(np.stack([spreads.below, spreads.above], axis=1), prepend=0)
    reach: Array = steps.astype(logs.dtype) @ ramps
    return reach.clip(NARROWEST, np.inf, out=reach).swapaxes(0, 1)


def _bits(logs: Array, spreads: _Spreads, limits: Array, bins: int) -> Array:
    """The bits that each set needs for all the observations, which lie between these limits."""
    reach = _interpolate(logs, spreads)
    below, above = np.divide(_student(1 - TAIL), reach, out=reach)
    ends = []
    for limit in limits:
        distance = limit - logs
        scaled = distance.clip(0, np.inf)
        distance -= scaled
        distance *= below
        scaled *= above
        scaled += distance
        # Student's distribution function is ½ + ½ x / √(1 + x²) in these units.
        root = np.square(scaled, out=distance)
        root += 1
        scaled /= np.sqrt(root, out=root)
        ends.append(scaled)
    probability = np.subtract(ends[1], ends[0], out=ends[1])
    probability.clip(0, 2, out=probability)
    probability *= (1 - UNIFORM) / 2
    probability += UNIFORM / bins
    bits: Array = 0 - np.log2(probability, out=probability).sum(axis=1).astype(float)
    return bits

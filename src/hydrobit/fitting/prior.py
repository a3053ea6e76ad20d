"""What is believed of a catchment's model before its discharge is seen."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np

from hydrobit.engine.inputs import Array, Inputs
from hydrobit.fitting.climate import DESCRIPTORS, Climate
from hydrobit.fitting.space import Space
from hydrobit.models.element import Parameter
from hydrobit.models.model import Model
from hydrobit.models.tree import walk
from hydrobit.records import Record

if TYPE_CHECKING:  # A dataclass would resolve a lazy import at once, and so load pydantic.
    from hydrobit.fitting.prior_file import Family, LearntPrior, ParameterPrior

FARTHEST = 3
"""A descriptor counts as at most this many standard deviations from the mean."""
WIDER = 1.5
"""The factor on the prior's deviations for a missing series, and again for another time step."""
UNLISTED = 1 / 64
"""The probability of a process that the prior knows nothing of, such as a user's own."""
_ATTRIBUTES: dict[str, tuple[str, Callable[[float], float]]] = {
    "log_area": ("area", math.log),
    "root_elevation": ("elevation", lambda height: math.sqrt(max(height, 0))),
    "log_slope": ("slope", lambda degrees: math.log(degrees + 0.1)),
    **{name: (name, float) for name in ("forest", "sand", "clay", "glacier")},
}


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A normal distribution over points of a space. The precision is the covariance's inverse."""

    mean: Array
    precision: Array

    def log_density(self, points: Array) -> Array:
        """At each of the points [set, parameter], relative to that at the mean."""
        offsets = points - self.mean
        return np.asarray(-0.5 * ((offsets @ self.precision) * offsets).sum(axis=1))

    def derivatives(self, points: Array) -> tuple[Array, Array]:
        """The gradient of the log density at each point, and its Hessian."""
        return (self.mean - points) @ self.precision, -self.precision


def features(model: Model) -> Counter[str]:
    return _features(model.bare)


@lru_cache(maxsize=4096)
def _features(model: Model) -> Counter[str]:
    return Counter(name for item in walk(model.chain) for name in item.features)


@dataclass(frozen=True, eq=False)
class Prior:
    """A learnt prior, as it applies to one catchment."""

    learnt: LearntPrior
    climate: Climate
    step_days: float
    attributes: Mapping[str, float] = field(default_factory=dict)
    founders: Mapping[Model, float] = field(default_factory=dict)
    """The structures that others are described as edits of, each with its own length in bits."""

    @classmethod
    def of(cls, learnt: LearntPrior, inputs: Inputs, record: Record) -> Self:
        """From the climate of these inputs, and from the record's area and attributes."""
        facts = record.attributes | ({"area": record.area} if record.area else {})
        known = {
            name: scale(facts[fact]) for name, (fact, scale) in _ATTRIBUTES.items() if fact in facts
        }
        return cls(learnt, Climate.of(inputs, record.latitude), inputs.step_days, known)

    @property
    def described(self) -> dict[str, float]:
        climate = zip(DESCRIPTORS, self.climate.descriptors, strict=True)
        return {name: value for name, value in climate if not math.isnan(value)} | {
            **self.attributes
        }

    @cached_property
    def descriptors(self) -> Array:
        return self.learnt.standardised(self.described)

    @cached_property
    def regressors(self) -> Array:
        known = np.nan_to_num(self.descriptors[: len(DESCRIPTORS)])
        return np.append(1, known.clip(-FARTHEST, FARTHEST))

    @cached_property
    def unlikeness(self) -> float:
        """The distance in climate to the nearest donor, over that which 19 in 20 donors have."""
        if not self.learnt.donors:
            return 0
        climates = self.learnt.donor_descriptors[:, : len(DESCRIPTORS)]
        return (
            float(distances(climates, self.descriptors[: len(DESCRIPTORS)]).min())
            / self.learnt.usual_distance
        )

    @cached_property
    def width(self) -> float:
        """The factor on the learnt deviations, for a catchment unlike those learnt from."""
        if not self.learnt.donors:
            return 1
        theirs = {
            name for donor in list(self.learnt.donors.values())[:1] for name in donor.descriptors
        }
        lacking = theirs.intersection(DESCRIPTORS) - self.described.keys()
        causes = bool(lacking) + (self.step_days != self.learnt.step_days)
        return float(min(max(self.unlikeness, 1) ** 0.5, 2) * WIDER**causes)

    def over(self, space: Space) -> Gaussian:
        """The joint prior of the family that shares most of the parameters. Any other parameter
        stands alone, as in another family, or else as its element declares it."""
        mean, covariance = space.typical.copy(), np.diag(space.spread.clip(max=0.3) ** 2)
        declared = space.model.definitions
        for row, name in enumerate(space.free):
            if self.sign(declared[name]) < 0:
                mean[row] = np.clip(space.free[name].scaled(-declared[name].typical), 0, 1)
        shared = [(family, _shared(family, space, declared)) for family in self.learnt.families]
        places, done = {name: row for row, name in enumerate(space.free)}, set[str]()
        for family, names in sorted(shared, key=lambda pair: -len(pair[1])):
            if not (names := [name for name in names if name not in done]):
                continue
            done.update(names)
            rows, theirs = [places[n] for n in names], [family.rows[n] for n in names]
            start, end = np.array(
                [self._ends(family.parameters[n], space.free[n]) for n in names]
            ).T
            middles = (self.regressors @ family.coefficients[:, theirs]).clip(0, 1)
            mean[rows], stretch = start + (end - start) * middles, (end - start) * self.width
            learnt = family.covariance[np.ix_(theirs, theirs)]
            covariance[np.ix_(rows, rows)] = learnt * np.outer(stretch, stretch)
        return Gaussian(mean, np.linalg.inv(covariance))

    def _ends(self, learnt: ParameterPrior, searched: Parameter) -> list[float]:
        """Where the ends of the learnt range lie in the range that is searched here."""
        ends = self.sign(searched) * learnt.low, self.sign(searched) * learnt.high
        return [0, 1] if ends == (searched.low, searched.high) else [*map(searched.scaled, ends)]

    def sign(self, parameter: Parameter) -> int:
        """The prior is stated for the north, where summer is in June."""
        return -1 if parameter.seasonal and self.climate.southern else 1

    def values(self, family: int, model: Model, places: Array) -> Array:
        """A family's parameters [set, parameter] at these places in its learnt ranges."""
        ranges = {n: (p.low, p.high) for n, p in self.learnt.families[family].parameters.items()}
        signs = [self.sign(parameter) for parameter in model.definitions.values()]
        return np.asarray(Space(model, self.step_days, ranges).values(places) * signs)

    def nearest_founder(self, model: Model) -> tuple[float, Model]:
        """A structure's length in bits, and the founder that it is described by: the founder's
        own length, and the log odds against each process that is dropped, kept or added."""
        if model.structure not in self._described:
            own = features(model)
            lengths = (
                (bits + self._edit_bits(features(founder), own), founder)
                for founder, bits in self.founders.items()
            )
            self._described[model.structure] = min(
                lengths, key=lambda pair: pair[0], default=(0, model)
            )
        return self._described[model.structure]

    def edits(self, model: Model) -> int:
        """By how many processes a structure differs from its nearest founder."""
        own, theirs = features(model), features(self.nearest_founder(model)[1])
        return (own - theirs).total() + (theirs - own).total()

    @cached_property
    def _described(self) -> dict[str, tuple[float, Model]]:
        return {}

    def _edit_bits(self, before: Counter[str], after: Counter[str]) -> float:
        bits = 0.0
        for name in dict.fromkeys([*before, *after]):
            change, kept = after.get(name, 0) - before.get(name, 0), self.learnt.kept.get(name, 0.5)
            if change > 0:
                bits -= change * _log_odds(self.learnt.added.get(name, UNLISTED))
            else:  # Dropping a likely process costs, and so does keeping an unlikely one.
                bits += max(_log_odds(kept) * (-change or -1), 0)
        return bits


@cache
def _log_odds(probability: float) -> float:
    return math.log2(probability / (1 - probability))


def _shared(family: Family, space: Space, declared: Mapping[str, Parameter]) -> list[str]:
    return [
        name
        for name in space.free
        if (known := family.parameters.get(name))
        and (known.log, known.typical) == (declared[name].log, declared[name].typical)
    ]


def distances(rows: Array, point: Array) -> Array:
    """The root mean square difference of each row from the point, over what both know."""
    squares = np.square(rows - point)
    known = ~np.isnan(squares)
    return np.asarray(np.sqrt(np.nansum(squares, axis=1) / known.sum(axis=1).clip(1)))

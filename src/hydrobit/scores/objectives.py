"""From a score's name, a weighted mix or a user's function to a loss that a search minimises."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from hydrobit.errors import InputError
from hydrobit.scores.observed import Array
from hydrobit.scores.pair import Pair
from hydrobit.scores.registry import SCORES, Parts, evaluate, norm


@dataclass(frozen=True)
class Objective:
    """A loss to minimise.

    `squares` is filled only if the loss is exactly the sum of weight × (1 - NSE) over these
    transforms of the flows. `power`, `in_bits` and `smooth` are as in Score. A loss that is not
    `normed` is its one part as it stands, and may be negative.
    """

    name: str
    components: Callable[[Pair], Parts] = field(compare=False, repr=False)
    squares: dict[str, float] = field(default_factory=dict, hash=False)
    power: int = 2
    in_bits: bool = False
    normed: bool = True
    smooth: bool = False
    by_moments: bool = False
    """Whether it follows from the mean and variance of the plain errors, as KGE does."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Scores are found again by name, and a user's function is pickled as it is."""
        return objective, (self.name if self.normed else self.components.args[0],)  # type: ignore[attr-defined]

    def parts(self, pair: Pair) -> Array:
        """The signed components [k, sets] whose Euclidean norm is the loss. NaN if undefined."""
        return evaluate(self.components, pair)

    def loss(self, pair: Pair) -> Array:
        """The loss of each set, +inf where it is undefined."""
        parts = self.parts(pair)
        loss = np.hypot.reduce(parts, initial=0) if self.normed else parts[0]
        return np.where(np.isnan(loss), np.inf, loss)


ObjectiveLike = str | Mapping[str, float] | Callable[..., float] | Objective


def objective(spec: ObjectiveLike) -> Objective:
    """The objective for a name, a mix such as "nse=0.5,log_nse=0.5" or a dict, or a function.

    A score's loss is its distance from its best value, and a mix adds up weight × loss.
    A function is called as f(observed=, simulated=) on arrays without the gaps, and is minimised.
    """
    if isinstance(spec, Objective):
        return spec
    if callable(spec):
        name = getattr(spec, "__name__", type(spec).__name__)
        # The brackets keep a function called nse from passing for the score of that name.
        return Objective(f"{name}()", partial(_call, spec), normed=False)
    weights = _weights(spec)
    scores = [SCORES[name] for name in weights]
    squares: dict[str, float] = {}
    if all(score.transform for score in scores):
        for score in scores:
            kind = str(score.transform)
            squares[kind] = squares.get(kind, 0) + weights[score.name]
    alone = list(weights.values()) == [1]
    return Objective(
        scores[0].name if alone else ",".join(f"{n}={w!r}" for n, w in weights.items()),
        scores[0].components if alone else partial(_mix, weights),
        squares,
        min(score.power for score in scores),
        all(score.in_bits for score in scores),
        smooth=all(score.smooth or score.transform for score in scores),
        by_moments=not squares and all(score.smooth for score in scores),
    )


def _weights(spec: Any) -> dict[str, float]:
    if isinstance(spec, str):
        terms = [term.split("=", 1) if "=" in term else (term, 1) for term in spec.split(",")]
    elif isinstance(spec, Mapping) and spec:
        terms = list(spec.items())
    else:
        raise InputError(
            f"{spec!r} is no objective. Give a name, names with weights or a function."
        )
    weights: dict[str, float] = {}
    for name, given in terms:
        name = SCORES.named(str(name)).name
        try:
            weight = float(given)
        except TypeError, ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            raise InputError(f"The weight of {name} must be a positive number, not {given!r}.")
        if name in weights:
            raise InputError(f"The objective names {name} twice. Give it one weight.")
        weights[name] = weight
    return weights


def _mix(weights: dict[str, float], pair: Pair) -> Parts:
    return [sum(weight * norm(SCORES[name].components(pair)) for name, weight in weights.items())]


def _call(function: Callable[..., float], pair: Pair) -> Parts:
    losses = np.full(pair.sets, np.nan)
    for index in np.flatnonzero(~pair.broken):
        # Copies, so that a function that works in place spoils nothing.
        loss = function(
            observed=pair.observed.values.copy(), simulated=pair.simulated[:, index].astype(float)
        )
        if np.ndim(loss) or np.asarray(loss).dtype.kind not in "fiu":
            raise InputError(f"An objective must return one number, not {type(loss).__name__}.")
        losses[index] = loss
    return [losses]

"""What a score is, and the table of all scores."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hydrobit.errors import InputError, unknown
from hydrobit.scores.observed import Array
from hydrobit.scores.pair import Pair

Parts = Sequence[Any]


@dataclass(frozen=True)
class Score:
    """A measure of fit. Called on a Pair, it gives a value for each set, NaN where undefined.

    `direction` says whether the `max`, the `min` or the value nearest `zero` wins.
    `components` gives signed parts whose Euclidean norm is the distance from `best`.
    `power` is 2 if that distance grows like the squared error near a perfect fit, and else 1.
    `transform` is set if the distance is 1 - NSE of flows under that transform.
    `smooth` is set if it has derivatives everywhere and few valleys, so that descent suffices.
    `needs` says what the data must offer for the score to be defined.
    """

    name: str
    function: Callable[[Pair], Any]
    components: Callable[[Pair], Parts]
    doc: str
    best: float
    direction: Literal["max", "min", "zero"]
    power: int = 1
    transform: str | None = None
    in_bits: bool = False
    smooth: bool = False
    needs: str = "flows for which its formula is finite"

    def __call__(self, pair: Pair) -> Array:
        values: Array = evaluate(lambda pair: [self.function(pair)], pair)[0]
        return values


def evaluate(components: Callable[[Pair], Parts], pair: Pair) -> Array:
    """The components as [k, sets], all NaN for a set where one is undefined."""
    if not pair.observed.n or not pair.sets:
        return np.full((1, pair.sets), np.nan)
    with np.errstate(all="ignore"):
        # NumPy copies rows shorter than its buffer before it broadcasts. errstate resets this.
        np.setbufsize(1024)
        rows = np.vstack(components(pair), dtype=float)
        rows[:, pair.broken | ~np.isfinite(rows).all(axis=0)] = np.nan
    return rows


def norm(parts: Parts) -> Any:
    return abs(parts[0]) if len(parts) == 1 else sum([part * part for part in parts], 0.0) ** 0.5


class _Scores(Mapping[str, Score]):
    """Scores by name, in any case."""

    def __init__(self) -> None:
        self._scores: dict[str, Score] = {}

    def __getitem__(self, name: str) -> Score:
        return self._scores[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return (score.name for score in self._scores.values())

    def __len__(self) -> int:
        return len(self._scores)

    def named(self, name: str) -> Score:
        """The score that a user asked for, or an error that lists the choices."""
        try:
            return self[str(name).strip()]
        except KeyError:
            raise unknown("score", str(name), self) from None

    def add(self, score: Score) -> None:
        if not score.name.isidentifier() or score.name.lower() in ("n", "undefined"):
            raise InputError(f"A score cannot be called {score.name!r}. Choose another name.")
        # A notebook cell that runs twice redefines its own score, which is no clash.
        if score.name in self and self[score.name].components.__module__ != (
            score.components.__module__
        ):
            raise InputError(f"There is a score {score.name!r} already. Choose another name.")
        self._scores[score.name.lower()] = score


SCORES = _Scores()


def register[Function: Callable[[Pair], Any]](
    name: str | None = None,
    *,
    best: float = 0,
    signed: bool = False,
    parts: bool = False,
    **traits: Any,
) -> Callable[[Function], Function]:
    """Add a function of a Pair to SCORES, under its own name unless one is given.

    The function returns the score of each set. With `best=0` the lowest wins, or with `signed`
    the nearest to zero; with any other `best`, the highest. With `parts` it returns a list of
    components instead, and the score lies their Euclidean norm away from `best`, so that small
    losses keep their digits. `traits` are further fields of Score.
    """

    def add(function: Function) -> Function:
        def from_parts(pair: Pair) -> Any:
            distance = norm(function(pair))
            return best - distance if best else distance

        def to_parts(pair: Pair) -> Parts:
            return [function(pair) - best]

        to_parts.__module__ = function.__module__
        SCORES.add(
            Score(
                name or function.__name__,
                from_parts if parts else function,
                function if parts else to_parts,
                inspect.getdoc(function) or "",
                best,
                "max" if best else "zero" if signed else "min",
                **traits,
            )
        )
        return function

    return add

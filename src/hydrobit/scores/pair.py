"""A block of simulations beside the observations, and the sums that scores share."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from hydrobit.errors import InputError
from hydrobit.scores.observed import Array, Observed, quick_sum

# A tile and its temporaries stay in the processor's cache, however large the block is.
TILE = 1 << 16
# Single precision keeps six digits over this many terms. Tiles are added up in double.
SINGLE_ROWS = 1024


class Moments(NamedTuple):
    """Moments of the error e = s - o for each set. Unlike those of s, they vanish with it."""

    mean: Any
    mean_square: Any
    covariance: Any  # With the observations.


def _ones_and_anomalies(observed: Observed, precision: np.dtype[Any]) -> Array:
    return np.array([np.ones(observed.n), observed.anomalies], precision)


class Pair:
    """Simulations [time, sets], on the same rows as the observations with their gaps.

    `simulated` is the block without the rows of the gaps, in single precision if it came so.
    """

    def __init__(self, observed: Observed, block: Array) -> None:
        if block.ndim not in (1, 2) or len(block) != len(observed.series):
            raise InputError(
                f"There are {len(observed.series)} observed steps, but the simulations have "
                f"shape {block.shape}. Give a row for each step and a column for each simulation."
            )
        if observed.n < len(block):
            block = block[observed.known]
        if block.dtype != np.float32:
            block = block.astype(float, copy=False)
        self.observed = observed
        self.simulated = block if block.ndim == 2 else block[:, None]
        self.sets: int = self.simulated.shape[1]

    def every(self, stride: int) -> Pair:
        """The pair of the first set, and of those at this stride from it."""
        some = Pair.__new__(Pair)
        some.observed, some.simulated = self.observed, self.simulated[:, ::stride]
        some.sets = some.simulated.shape[1]
        return some

    def mean(
        self,
        term: Callable[[Array, Array], Array],
        weights: Array | None = None,
        against: Array | None = None,
    ) -> Array:
        """The mean over time of `weights * term(simulated, observed)` for each set.

        `term` works element by element. `weights` is [time], or [k, time] for k means at once.
        `against` is a series to hand to `term` in place of the observed flows.
        """
        weights = np.ones(self.observed.n) if weights is None else weights
        if weights.max() < 1e12:  # One over a vanishing flow would overflow single precision.
            weights = weights.astype(self.simulated.dtype, copy=False)
        total = np.zeros((*weights.shape[:-1], self.sets))
        for rows, sets, simulated, observed in self._tiles(against):
            total[..., sets] += weights[..., rows] @ term(simulated, observed)
        return total / self.observed.n

    def _tiles(self, against: Array | None = None) -> Iterator[tuple[slice, slice, Array, Array]]:
        block, n = self.simulated, self.observed.n
        series = (self.observed.values if against is None else against).astype(block.dtype)
        by_rows = block.strides[0] > block.strides[1]
        height = max(TILE // max(self.sets, 1), 16) if by_rows else TILE
        height = max(min(height, n, SINGLE_ROWS if block.dtype == np.float32 else n), 1)
        width = TILE // height
        for top, left in product(range(0, n, height), range(0, self.sets, width)):
            rows, sets = slice(top, top + height), slice(left, left + width)
            yield rows, sets, block[rows, sets], series[rows, None]

    @cached_property
    def error(self) -> Moments:
        observed, n = self.observed, self.observed.n
        if self.sets == 1 and self.simulated.dtype == float:
            # Arithmetic on scalars is ten times faster than on arrays of one.
            error = self.simulated[:, 0] - observed.values
            return Moments(
                quick_sum(error) / n, error.dot(error) / n, error.dot(observed.anomalies) / n
            )
        ones, anomalies = observed.derived(_ones_and_anomalies, self.simulated.dtype)
        sums = np.zeros((3, self.sets))
        for rows, sets, simulated, flows in self._tiles():
            error = simulated - flows
            sums[0, sets] += ones[rows] @ error
            sums[2, sets] += anomalies[rows] @ error
            sums[1, sets] += ones[rows] @ np.square(error, out=error)
        return Moments(*(sums / n))

    @cached_property
    def broken(self) -> Array:
        """Sets with a gap or an infinite flow where there is an observation."""
        return np.array(~np.isfinite(self.error.mean_square), ndmin=1)

    @cached_property
    def absolute_error(self) -> Array:
        return self.mean(lambda simulated, observed: np.abs(simulated - observed))

    @cached_property
    def shape_errors(self) -> tuple[Any, Any]:
        """r - 1 and a - 1, where a is the ratio of the standard deviations."""
        mean, mean_square, covariance = self.error
        variance = self.observed.variance
        scatter = (mean_square - mean * mean) / variance
        excess = 2 * covariance / variance + scatter
        ratio = (1 + excess) ** 0.5
        spread = excess / (ratio + 1)
        correlation = -abs(spread * spread - scatter) / (2 * ratio)
        # A nearly flat simulation's variance would be a small difference of large numbers.
        flat = 1 + excess < 0.03 * (1 + mean_square / variance)
        if flat.any() if flat.ndim else flat:
            flat, correlation, spread = np.atleast_1d(flat, correlation, spread)
            flows = self.simulated.compress(flat, axis=1).astype(float)
            flows -= flows[0].copy()
            flows -= flows.mean(axis=0)
            squares = np.einsum("ts,ts->s", flows, flows)
            observed = variance * self.observed.n
            correlation[flat] = self.observed.anomalies @ flows / np.sqrt(squares * observed) - 1
            spread[flat] = np.sqrt(squares / observed) - 1
        return correlation, spread

    def by_set(self) -> Array:
        """A copy of the block as [sets, time], in which each simulation is contiguous."""
        copy = np.empty(self.simulated.shape[::-1], self.simulated.dtype)
        for top in range(0, self.observed.n, 128):  # In strips, a transpose stays in cache.
            copy[:, top : top + 128] = self.simulated[top : top + 128].T
        return copy

    @cached_property
    def sorted(self) -> Array:
        """The flow duration curves [sets, time], from the lowest flow to the highest."""
        curves = self.by_set()
        curves.sort()
        return curves

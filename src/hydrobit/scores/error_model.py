"""Predicting a simulation's errors, and the distribution of those that remain."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hydrobit.scores.bins import inner_edges
from hydrobit.scores.observed import Array, Observed
from hydrobit.scores.predictive import UNIFORM, Predictive

RIDGE = 0.08
"""The penalty on each term, as a share of its sum of squares, if no error can be explained."""
MAX_LEVERAGE = 4
FOLDS = 4
ALLOWANCE = 1.06
"""A distribution is this much wider than in calibration, since errors grow on unseen years."""
_LEVELS = np.array([0.002, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 0.998])
_FAR = 14.0  # Log-odds beyond which nothing is told apart.


def robust_regression(terms: Array, errors: Array) -> tuple[Array, Array]:
    """Coefficients for `terms` [row, term], and what they predict for rows that they never saw.

    This is ridge regression with Huber's weights on large errors and Mallows' on large terms, so
    that no single flood decides it. Each quarter of the rows is then predicted from the others.
    Unless those predictions lower the pseudo-Huber loss, nothing is corrected.
    """

    def solve(gram: Array, moment: Array) -> Array:
        penalty = ridge * np.diag(gram) + 1e-12 * np.trace(gram) + 1e-200
        return np.linalg.solve(gram + np.diag(penalty), moment)

    squares = terms**2
    leverage = np.sqrt(squares @ (1 / (squares.mean(axis=0) + 1e-200)) / terms.shape[1])
    bounded = terms / np.maximum(leverage / MAX_LEVERAGE, 1)[:, None]
    weighted, ridge, total = bounded, RIDGE, errors @ errors + 1e-200
    for _ in range(3):
        misses = np.abs(errors - terms @ solve(weighted.T @ terms, weighted.T @ errors)) + 1e-100
        weighted = bounded * np.minimum(np.sqrt(np.mean(misses**2)) / misses, 1)[:, None]
        ridge = RIDGE * misses @ misses / total
    gram, moment, unseen = weighted.T @ terms, weighted.T @ errors, np.empty(len(errors))
    for rows in np.array_split(np.arange(len(errors)), FOLDS):
        own = weighted[rows].T
        unseen[rows] = terms[rows] @ solve(gram - own @ terms[rows], moment - own @ errors[rows])
    bend = np.sqrt(total / len(errors))
    helps = np.hypot(errors - unseen, bend).sum() < np.hypot(errors, bend).sum()
    return helps * solve(gram, moment), helps * unseen


@dataclass(frozen=True)
class Distribution:
    """For each row, the distribution of the flow that will be observed.

    Its `knots` [row, knot] are ln(flow + offset) at fixed log-odds, and are joined by straight
    lines. Whatever would fall below zero falls on zero flow.
    """

    knots: Array
    offset: float

    ODDS = np.r_[-_FAR, np.log(_LEVELS / (1 - _LEVELS)), _FAR]

    @classmethod
    def through(cls, logs: Array, offset: float) -> Self:
        """From the knots at the fixed levels. Tails are added, and ties are parted."""
        logs = logs + 1e-7 * (_LEVELS - 0.5)
        reach = logs[:, -1] - logs[:, 0]
        return cls(np.c_[logs[:, 0] - reach, logs, logs[:, -1] + reach], offset)

    @classmethod
    def of_band(cls, band: Predictive, flow: Array) -> Self:
        logs = np.log([band.quantile(flow, level) + band.offset for level in _LEVELS])
        return cls.through(logs.T, band.offset)

    def at(self, rows: Array) -> Distribution:
        return Distribution(self.knots[rows], self.offset)

    def quantiles(self, levels: Array) -> Array:
        """As [row, level]."""
        odds = np.log(levels / (1 - levels))
        shares = np.array([np.interp(odds, self.ODDS, one) for one in np.eye(len(self.ODDS))])
        return np.asarray(np.exp(self.knots @ shares) - self.offset).clip(0)

    def band(self) -> Array:
        """The lower and the upper limit of the 90% band."""
        return self.quantiles(np.array([0.05, 0.95])).T

    def chance_below(self, flows: Array | float) -> Array:
        """The probability of at most this flow, for each row."""
        logs = np.log(np.reshape(flows, (-1, 1)) + self.offset)
        passed = np.clip((logs - self.knots[:, :-1]) / np.diff(self.knots), 0, 1)
        return np.asarray(1 / (1 + np.exp(_FAR - passed @ np.diff(self.ODDS))))

    def crps(self, observed: Array) -> float:
        """The mean continuous ranked probability score, in the flow's unit.

        It is twice the pinball loss, averaged over the quantiles' levels. Lower is better.
        """
        levels = (np.arange(50) + 0.5) / 50
        misses = observed[:, None] - self.quantiles(levels)
        return float(2 * np.mean(misses * (levels - (misses < 0))))

    def bits(self, observed: Array) -> float:
        """The code length in bits a step, over the same bins as the score `code_length`."""
        inner = inner_edges(Observed(observed), observed.dtype)
        places, edges = np.searchsorted(inner, observed, "right"), np.r_[0, inner, np.inf]
        low, high = (
            np.where(edge > 0, self.chance_below(edge.clip(0)), 0)
            for edge in (edges[places], edges[places + 1])
        )
        return float(-np.log2((high - low) * (1 - UNIFORM) + UNIFORM / (len(inner) + 1)).mean())


@dataclass(frozen=True)
class ErrorModel:
    """How far observations lie from a prediction, given `signs` [row, sign] of a hard step.

    The error is ln(observed + offset) - ln(predicted + offset). Its size is a product of powers of
    the signs and of the flow, fitted by gamma regression. Its shape is that of the fitted errors.
    """

    offset: float
    powers: Array
    limits: Array
    """The least and the most log size, beyond which it is held."""
    shape: Array
    worst: float
    """The largest plain error seen. No quantile lies further above three times the prediction."""

    @classmethod
    def fit(cls, observed: Array, predicted: Array, signs: Array, offset: float) -> Self:
        errors = np.log((observed + offset) / (predicted + offset))
        # Without a floor, the exact zeros of a dry river would drive sizes to nothing.
        sizes = np.abs(errors) + 0.05 * np.abs(errors).mean() + 1e-6
        regressors = _regressors(predicted, signs, offset)
        inverse = np.linalg.pinv(regressors.T @ regressors, hermitian=True) @ regressors.T
        powers = inverse @ np.log(sizes)
        for _ in range(5):  # Fisher scoring. The cap keeps a few wild errors from upsetting it.
            powers += inverse @ np.minimum(sizes / np.exp(regressors @ powers) - 1, 4)
        limits = np.quantile(regressors @ powers, [0.01, 0.99])
        typical = np.exp((regressors @ powers).clip(*limits))
        shape = ALLOWANCE * np.quantile(errors / typical, _LEVELS)
        # The band holds the prediction, however biased that is.
        shape = np.where(_LEVELS <= 0.05, shape.clip(max=0), shape)
        shape = np.where(_LEVELS >= 0.95, shape.clip(min=0), shape)
        return cls(offset, powers, limits, shape, float(abs(observed - predicted).max()))

    def around(self, predicted: Array, signs: Array) -> Distribution:
        size = np.exp((_regressors(predicted, signs, self.offset) @ self.powers).clip(*self.limits))
        logs = np.log(predicted + self.offset)[:, None] + size[:, None] * self.shape
        ceiling = np.log(3 * predicted + self.worst + self.offset)[:, None]
        return Distribution.through(logs.clip(np.log(self.offset) - 1, ceiling), self.offset)


def _regressors(predicted: Array, signs: Array, offset: float) -> Array:
    level = np.log1p(predicted / offset)
    return np.column_stack([np.ones(len(level)), level, np.sqrt(level), np.log(abs(signs) + 0.02)])

"""Floods and low flows by return period."""

import numpy as np
import pandas as pd
lazy from scipy.special import gamma
lazy from scipy.stats import genextreme, lmoment

from hydrobit.scores.observed import Array

WHOLE = 0.9
"""The share of a year that must be known for its extreme to count."""
FEWEST_YEARS = 5
FURTHEST = 10
"""The longest return period, as a multiple of the years at hand."""
PRIOR_YEARS = 30
"""The weight of the usual shape against that of a sample, which a few decades barely fix."""
_SHAPE_ERROR = (0.56 / PRIOR_YEARS) ** 0.5  # That of a shape fitted to so many years.


def longest_return_period(years: int) -> int:
    return FURTHEST * years if years >= FEWEST_YEARS else 0


def by_year(flow: pd.DataFrame, end: str, first_month: int, step_days: float) -> Array:
    """The `max` or the `min` of each year that is nearly whole, as [year, column]."""
    dates = pd.DatetimeIndex(flow.index)
    years = flow.groupby(dates.year + (dates.month >= first_month))
    return years.agg(end)[years.count().iloc[:, 0] * step_days >= WHOLE * 365].to_numpy(float)


def floods(maxima: Array, return_periods: Array, doubt: Array | float = 0) -> Array:
    """The flows [..., period] that annual `maxima` [..., year] pass once in so many years.

    The shape is pulled towards Gumbel's. `doubt` moves that one by so many standard errors.
    """
    return _return_levels(maxima, return_periods, _SHAPE_ERROR * doubt).clip(0)


def low_flows(minima: Array, return_periods: Array, doubt: Array | float = 0) -> Array:
    """The flows that annual minima fall below, by Weibull's distribution of three parameters.

    A river that runs dry at least that often has none.
    """
    dry = np.mean(minima <= 0, axis=-1, keepdims=True) >= 1 / return_periods
    levels = -_return_levels(-minima, return_periods, 0.6 + _SHAPE_ERROR * doubt)
    return np.where(dry, 0, levels.clip(0))


def _return_levels(sample: Array, return_periods: Array, usual_shape: Array | float) -> Array:
    """The generalised extreme value distribution, fitted by L-moments (Hosking et al., 1985)."""
    years = sample.shape[-1]
    mean, spread, third = lmoment(sample, [1, 2, 3], axis=-1, standardize=False)[..., None]
    c = 2 / (3 + np.clip(third / np.maximum(spread, 1e-12), -1, 1)) - np.log(2) / np.log(3)
    own = 7.859 * c + 2.9554 * c**2
    shape = (years * own + PRIOR_YEARS * usual_shape) / (years + PRIOR_YEARS)
    shape = np.where(abs(shape) < 1e-6, 1e-6, shape)
    scale = spread * shape / ((1 - 2**-shape) * gamma(1 + shape))
    location = mean - scale * (1 - gamma(1 + shape)) / shape
    return np.asarray(location + scale * genextreme.isf(1 / return_periods, shape))

"""The yardstick that any model must beat: the mean flow for the time of year."""

import numpy as np

from hydrobit.records.period import day_of_common_year
from hydrobit.scores.observed import Array

REACH_DAYS = 15


def calendar_mean(flows: Array, dates: Array) -> Array:
    """At each date, the mean of the flows within 15 calendar days of it in all other years.

    Leaving a date's own year out keeps a short record from being its own forecast. Where no
    other year has flows, the mean of all stands in.
    """
    years = dates.astype("M8[Y]")
    days = ((years - years[0]).astype(int) + 1) * 365 + day_of_common_year(dates)
    others = []
    for values in (np.nan_to_num(flows), ~np.isnan(flows)):
        daily = np.bincount(days, values, (days[-1] // 365 + 2) * 365)
        near = np.convolve(daily, np.ones(2 * REACH_DAYS + 1), "same")
        others.append(near.reshape(-1, 365).sum(axis=0)[days % 365] - near[days])
    total, count = others
    return np.where(count > 0.5, total.clip(0) / count.clip(1), np.nanmean(flows))

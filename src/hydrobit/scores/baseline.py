"""The yardstick that any model must beat: the mean flow for the time of year."""

from typing import TYPE_CHECKING

import numpy as np

from hydrobit.scores.observed import Array

if TYPE_CHECKING:
    import pandas as pd

REACH_DAYS = 15


def calendar_mean(flows: "pd.Series[float]") -> Array:
    """At each date, the mean of the flows within 15 calendar days of it in all other years.

    Leaving a date's own year out keeps a short record from being its own forecast. Where no
    other year has flows, the mean of all stands in.
    """
    dates: pd.DatetimeIndex = flows.index  # type: ignore[assignment]
    # In a calendar of 365 days, where 29 February counts as the 28th.
    in_year = dates.day_of_year - 1 - (dates.is_leap_year & (dates.day_of_year > 59))
    days = np.asarray((dates.year - dates.year[0] + 1) * 365 + in_year)
    others = []
    for values in (flows.fillna(0), flows.notna()):
        daily = np.bincount(days, values.to_numpy(float), (days[-1] // 365 + 2) * 365)
        near = np.convolve(daily, np.ones(2 * REACH_DAYS + 1), "same")
        others.append(near.reshape(-1, 365).sum(axis=0)[days % 365] - near[days])
    total, count = others
    return np.where(count > 0.5, total.clip(0) / count.clip(1), flows.mean())

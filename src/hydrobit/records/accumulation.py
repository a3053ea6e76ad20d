"""Running totals, as ERA5-Land and storage gauges give them, turned into amounts per step."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records.axis import Series
from hydrobit.records.units import DAY
from hydrobit.records.variables import Variable

_NOISE = 0.01  # mm. Packed files let a total fall by about as much.
_PROBE = 20_000  # Steps that are enough to see how a series behaves.


def per_step(series: Series, known: Variable, notes: list[str], *, told: bool) -> Series:
    """Unless `told`, only totals that start again at one hour of each day are sure enough."""
    axis, origin = series.axis, series.origin
    values = series.values if told else series.values[:_PROBE]
    change, per_day = np.diff(values), max(1, DAY // axis.step)
    falls = np.flatnonzero(change < -_NOISE) + 1
    rises = np.count_nonzero(change > _NOISE)
    # Dew lowers a total of evaporation in the night, but never by half.
    drops = falls[values[falls] < values[falls - 1] / 2]
    hours = np.bincount(drops % per_day, minlength=per_day)
    daily = per_day > 1 and hours.max() >= max(0.9 * len(drops), len(values) / per_day / 20)
    if not told:
        if rises < 5 or rises < 2 * len(falls):
            return series
        # Between showers, a total stays level above zero. Rain itself hardly ever does.
        level = np.mean((np.abs(change) <= _NOISE) & (values[1:] > _NOISE))
        if level < 0.2 and not (daily and len(drops) >= 5):
            return series
        if not daily:
            if known.gaps == "zero" and rises >= 10 * max(1, len(falls)):
                raise InputError(
                    f"{origin.source}: {origin.column!r} hardly ever falls, like a running total. "
                    f"Give --accumulated {origin.column!r} if it is one, or --accumulated none."
                )
            return series
        notes.append(
            f"{origin.source}: {origin.column!r} is a running total within each day, and was "
            "turned into amounts per step. If it is not, give --accumulated none."
        )
    totals = series.values
    fresh = np.diff(totals, prepend=np.nan) < -totals - _NOISE  # It fell by more than half.
    if daily:
        fresh = np.arange(len(totals)) % per_day == hours.argmax()
    # A total that wavers must not count the same water twice, so only a new height is an amount.
    heights = pd.Series(totals).groupby(np.cumsum(fresh)).cummax().to_numpy()
    amounts = np.where(fresh, totals, np.diff(heights, prepend=np.nan))
    if fresh[0] or len(amounts) == 1:
        return replace(series, values=amounts)
    # What fell in the first step is not known.
    later = replace(axis, start=axis.start + axis.step, length=axis.length - 1)
    return replace(series, axis=later, values=amounts[1:])

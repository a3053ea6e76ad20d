"""The series that a run reads, in the units of formulas."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hydrobit.errors import InputError
from hydrobit.models.element import SEASONS
from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records.variables import variable
lazy from hydrobit.records import Record

Array = NDArray[Any]
YEAR = 365.2425
SOLSTICE = 171.5  # Days from the start of 1970 to its June solstice.
_EPOCH, _DAY = np.datetime64("1970-01-01"), np.timedelta64(1, "D")


@dataclass(frozen=True, eq=False)
class Inputs:
    series: Mapping[str, Array]
    """Each is [time] if all sets share it, and else [time, set]. Water is in mm a day."""
    step_days: float
    steps: int

    def __len__(self) -> int:
        return self.steps

    @property
    def least_precision(self) -> int:
        """Over less than an hour, a large store changes too little for 32 bits."""
        return 32 if self.step_days >= 1 / 24 else 64

    def part(self, start: int, stop: int) -> Inputs:
        series = {name: values[start:stop] for name, values in self.series.items()}
        return Inputs(series, self.step_days, len(range(self.steps)[start:stop]))

    def suffice_for(self, model: Model) -> bool:
        return wire(model).weather <= self.series.keys()

    def check(self, model: Model) -> None:
        for name in sorted(wire(model).weather - self.series.keys()):
            remedy = variable(name).remedy
            raise InputError(f"{model.title} needs {name}, which the data lack. {remedy}")


def inputs_from(
    weather: Mapping[str, ArrayLike], step_days: float, steps: int, first_day: float | None
) -> Inputs:
    """From a record's units. With `first_day`, counted from 1970, the seasons are added."""
    series = {}
    for name, given in weather.items():
        known, values = variable(name), np.asarray(given, float)
        # A Record is checked when it is read, but its table can be edited afterwards.
        if steps and not known.limits[0] <= values.min() <= values.max() <= known.limits[1]:
            raise InputError(f"{name} has a gap or an impossible value. Pass the table to `read`.")
        series[name] = values / step_days if known.is_water and step_days != 1 else values
    if first_day is not None:
        series |= zip(SEASONS, _seasons(first_day, step_days, steps), strict=True)
    return Inputs(series, step_days, steps)


@lru_cache(maxsize=1)
def _seasons(first_day: float, step_days: float, steps: int) -> tuple[Array, Array]:
    # Whole days give a continued run the very same season as an unbroken one.
    days = np.floor(first_day + (np.arange(steps) + 0.01) * step_days)
    angle = 2 * np.pi * (days - SOLSTICE) / YEAR
    return np.cos(angle), np.sin(angle)


def inputs_of(record: Record, wanted: Collection[str] | None = None) -> Inputs:
    """All of a record's inputs. Only the `wanted` ones spare a single run a tenth of its time."""
    names, day = record.data.columns, None
    if wanted is None:
        wanted = [*SEASONS, *(name for name in names if not variable(name).is_observation)]
    # One array for the whole table is several times quicker than a Series for each column.
    columns = record.data.to_numpy(float).T
    if any(season in wanted for season in SEASONS):
        day = float((record.data.index.values[0] - _EPOCH) / _DAY)
    weather = {name: columns[names.get_loc(name)] for name in wanted if name in names}
    return inputs_from(weather, record.step_days, len(record), day)

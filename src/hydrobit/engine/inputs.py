"""A record's weather in the layout that kernels read."""

from collections.abc import Set
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hydrobit.errors import InputError
from hydrobit.models import Model
from hydrobit.models.element import FORCING
from hydrobit.models.wiring import wire

if TYPE_CHECKING:
    from hydrobit.records import Record

Array = NDArray[Any]
_EPOCH, _DAY = np.datetime64("1970-01-01"), np.timedelta64(1, "D")
_YEAR = 365.2425
_SOLSTICE = 171.5  # Days from the start of 1970 to its June solstice.
_REMEDIES = {
    "precipitation": "Name its column with --precipitation.",
    "temperature": "Name its column with --temperature, or choose a model without snow.",
    "pet": "Give --pet, or temperature and --latitude, or use evaporation(fitted).",
}


@dataclass(frozen=True, eq=False)
class Forcing:
    numbers: Array
    """The step in days, then a row of `FORCING` for each step, with water in mm a day."""
    step_days: float
    known: frozenset[str]

    def __len__(self) -> int:
        return len(self.numbers) // len(FORCING)

    @property
    def least_bits(self) -> int:
        """Over less than an hour, a large store changes too little for single precision."""
        return 32 if self.step_days >= 1 / 24 else 64

    def part(self, start: int, stop: int, dtype: type = np.float64) -> "Forcing":
        rows = self.numbers[1 + start * len(FORCING) : 1 + stop * len(FORCING)]
        numbers: Array = np.concatenate([self.numbers[:1], rows], dtype=dtype)
        return Forcing(numbers, self.step_days, self.known)

    def suffices(self, model: Model) -> bool:
        return wire(model).forcing <= self.known

    def check(self, model: Model) -> None:
        for name in sorted(wire(model).forcing - self.known):
            raise InputError(f"{model.title} needs {name}, which the data lack. {_REMEDIES[name]}")


def forcing_from(
    first_day: float | None, step_days: float, steps: int, **weather: Array | float
) -> Forcing:
    """Weather in mm per step and °C, from `first_day` days after the start of 1970."""
    numbers = np.zeros(1 + steps * len(FORCING))
    numbers[0] = step_days
    columns = dict(zip(FORCING, numbers[1:].reshape(steps, -1).T, strict=True))
    for name, values in weather.items():
        # A Record is checked when it is read, but its table can be edited afterwards.
        if not np.min(values) >= (-100 if name == "temperature" else 0):
            raise InputError(f"{name} has a gap or an impossible value. Pass the table to `read`.")
        columns[name][:] = values if name == "temperature" else values / step_days
    if first_day is not None:
        columns["summer"][:], columns["autumn"][:] = _seasons(first_day, step_days, steps)
    return Forcing(numbers, step_days, frozenset(weather))


@lru_cache(maxsize=1)
def _seasons(first_day: float, step_days: float, steps: int) -> tuple[Array, Array]:
    # Whole days give a continued run the very same season as an unbroken one.
    days = np.floor(first_day + (np.arange(steps) + 0.01) * step_days)
    angle = 2 * np.pi * (days - _SOLSTICE) / _YEAR
    return np.cos(angle), np.sin(angle)


def forcing_of(record: "Record", wanted: Set[str] = frozenset(FORCING)) -> Forcing:
    """Series that are not `wanted` stay zero, which spares a single run a tenth of its time."""
    # One array for the whole table is several times quicker than a Series for each column.
    columns = zip(record.data.columns, record.data.to_numpy(float).T, strict=True)
    weather = {name: values for name, values in columns if name in wanted}
    first_day = float((record.data.index.values[0] - _EPOCH) / _DAY)
    seasonal = "summer" in wanted or "autumn" in wanted
    return forcing_from(first_day if seasonal else None, record.step_days, len(record), **weather)

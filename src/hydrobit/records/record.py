"""A catchment's checked time series."""

import hashlib
from dataclasses import dataclass, field

import pandas as pd

VARIABLES = ("precipitation", "pet", "temperature", "discharge")


@dataclass(frozen=True)
class Origin:
    """Where a variable came from, and the unit it had there."""

    source: str
    column: str
    unit: str


@dataclass(frozen=True, eq=False)
class Record:
    """Weather and discharge on one regular time axis, in mm per step and °C.

    `data` has a DatetimeIndex named `date`, without a time zone, and those of the columns
    precipitation, pet, temperature and discharge that are known. Only discharge has gaps.
    """

    data: pd.DataFrame
    step: pd.Timedelta
    name: str = "catchment"
    area: float | None = None
    latitude: float | None = None
    filled: dict[str, int] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    origins: dict[str, Origin] = field(default_factory=dict)
    unused: tuple[str, ...] = ()  # Columns of numbers whose names meant nothing.

    def __len__(self) -> int:
        return len(self.data)

    @property
    def dates(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.data.index)

    @property
    def precipitation(self) -> "pd.Series[float] | None":
        return self.data.get("precipitation")

    @property
    def pet(self) -> "pd.Series[float] | None":
        return self.data.get("pet")

    @property
    def temperature(self) -> "pd.Series[float] | None":
        return self.data.get("temperature")

    @property
    def discharge(self) -> "pd.Series[float] | None":
        return self.data.get("discharge")

    @property
    def step_days(self) -> float:
        return self.step.total_seconds() / 86400

    @property
    def digest(self) -> str:
        """SHA-256 of the dates and values, whatever file they came from."""
        axis = f"{self.dates[0].isoformat()} {self.step.total_seconds()} {list(self.data)}"
        return hashlib.sha256(axis.encode() + self.data.to_numpy(float).tobytes()).hexdigest()

"""A catchment's checked time series."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

ATTRIBUTE = r"elevation(_(100|[1-9]?\d))?|slope|forest|sand|clay|glacier|longitude"
"""The names of what may be known of a catchment."""
PET_FORMULAS = {"oudin": "Oudin's formula", "hargreaves": "Hargreaves' formula"}
"""The origins of PET that was computed from temperature, by the words that `pet` takes."""
OUDIN = PET_FORMULAS["oudin"]


@dataclass(frozen=True)
class Origin:
    """Where a variable came from, and the unit it had there."""

    sources: tuple[str, ...]
    column: str
    unit: str
    named: bool = False
    """Whether an option chose the column."""

    @property
    def source(self) -> str:
        return ", ".join(self.sources)


@dataclass(frozen=True, eq=False)
class Record:
    """Weather and discharge on one regular time axis, in mm per step and °C.

    `data` has a DatetimeIndex named `date`, without a time zone, and a column for each known
    variable: precipitation, pet, temperature, discharge, tmin, tmax, further rain records from
    precipitation_2 on, upstream, observed_swe, observed_evaporation and any further input. Only
    observations have gaps.
    """

    data: pd.DataFrame
    step: pd.Timedelta
    name: str = "catchment"
    area: float | None = None
    """In km²."""
    latitude: float | None = None
    filled: dict[str, int] = field(default_factory=dict)
    """How many values of each variable were filled in."""
    warnings: tuple[str, ...] = ()
    origins: dict[str, Origin] = field(default_factory=dict)
    """Each variable's source, column and unit there."""
    unused: tuple[str, ...] = ()
    """The columns of numbers that were not read."""
    attributes: dict[str, float] = field(default_factory=dict)
    """What is known of the catchment, such as `elevation`."""
    covered: dict[str, pd.DatetimeIndex] = field(default_factory=dict)
    """For each rain record, the dates on which the others cover a gap in it."""

    def __len__(self) -> int:
        return len(self.data)

    def part(self, start: int, stop: int) -> Record:
        """The same record for these rows."""
        return replace(self, data=self.data.iloc[start:stop])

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
    def heights(self) -> tuple[float, ...]:
        """Elevations at each per cent of the area, if three or more `elevation_N` are known."""
        known = sorted(
            (int(name.partition("_")[2]), height)
            for name, height in self.attributes.items()
            if name.startswith("elevation_")
        )
        if len(known) < 3:
            return ()
        shares, heights = np.array(known).T
        return tuple(np.interp(range(101), shares, heights).tolist())

    @property
    def inflow_areas(self) -> list[float]:
        """In km², above each gauge upstream."""
        return [area for name, area in self.attributes.items() if name.startswith("inflow_area")]

    @property
    def files(self) -> list[Path]:
        """The files that it was read from."""
        return [Path(name) for origin in self.origins.values() for name in origin.sources]

    @property
    def digest(self) -> str:
        """SHA-256 of the dates and values, whatever file they came from."""
        axis = f"{self.dates[0].isoformat()} {self.step.total_seconds()} {list(self.data)}"
        return hashlib.sha256(axis.encode() + self.data.to_numpy(float).tobytes()).hexdigest()


def climate(record: Record) -> dict[str, float]:
    """PET over precipitation, and the share of precipitation that falls below 0 °C."""
    data, found = record.data, {}
    if (rain := float(data["precipitation"].sum())) > 0:
        if "pet" in data:
            found["aridity"] = float(data["pet"].sum()) / rain
        if "temperature" in data:
            cold = data["precipitation"][data["temperature"] < 0]
            found["snow_fraction"] = float(cold.sum()) / rain
    return found

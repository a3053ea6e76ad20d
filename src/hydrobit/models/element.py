"""How an element is declared. Fluxes are in mm a day, storages in mm, and `dt` in days."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

FORCING = ("precipitation", "pet", "temperature", "summer", "autumn")
"""Series that any formula may read. `summer` and `autumn` are waves between -1 and 1 that peak
at the June solstice and the September equinox."""

STREAMS = ("inflow", "demand", "left", "right")
"""What arrives from upstream: water, the unmet evaporative demand, and an operator's operands."""


class Role(IntEnum):
    """An element's place on the water's way. Along any path, roles never fall."""

    PRECIPITATION = 0
    DEMAND = 1
    SNOW = 2
    CANOPY = 3
    SURFACE = 4
    SOIL = 5
    ROUTING = 6
    CHANNEL = 7
    JUNCTION = 8
    """Fits anywhere."""
    ARITHMETIC = 9
    """Has no physical meaning."""


@dataclass(frozen=True)
class Parameter:
    """A parameter's meaning and unit, and the range that searches try."""

    meaning: str
    unit: str
    low: float
    high: float
    typical: float
    """Where a search starts, and the centre of its prior."""
    log: bool = False
    """Whether the range is sampled logarithmically."""
    off: float | None = None
    """The value at which the parameter's process does least."""
    duration: bool = False
    """Whether the range starts at one time step, since anything shorter acts the same."""
    spread: float = 0.25
    """The prior's standard deviation, as a share of the range."""
    most: float = 1e9
    """The largest value that means anything. Users may go beyond the range, up to this."""

    @property
    def limits(self) -> tuple[float, float]:
        """A share stays a share, and a scale stays positive."""
        share = self.unit == "-" and self.high <= 1 and not self.log
        least = 1e-12 if self.log or self.duration else 0 if self.low >= 0 else -self.most
        return max(least, -1) if share else least, 1 if share else self.most

    def scaled(self, value: Any) -> Any:
        """A value's place in the range, from 0 to 1."""
        if self.log:
            return np.log(np.maximum(value, 1e-300) / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Lag:
    """A flux delayed by a unit hydrograph that lasts `span` times the parameter `time`."""

    source: str
    arrived: str
    time: str
    span: int = 1


@dataclass(frozen=True)
class Option:
    """A variant of an element: formulas that replace or add to the element's own."""

    summary: str
    formulas: Mapping[str, str] = field(default_factory=dict)
    group: str = ""
    """Options of one group exclude each other."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    outflows: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()
    gains: tuple[str, ...] = ()
    lags: Mapping[str, Lag] = field(default_factory=dict)
    bands: tuple[str, ...] = ()
    """Repeat the element in bands of equal area, with `height` set to each of these."""
    searched: bool = True


@dataclass(frozen=True, eq=False)
class Element:
    """One process. It has only the parameters and storages that its fluxes depend on.

    With one storage and no `updates`, it is solved by implicit Euler: `storage` is the value at
    the end of the step, and outflows and losses must not fall as it rises. With `updates`, a
    storage's name is its value at the start of the step, and the update its value at the end.
    """

    name: str
    role: Role
    summary: str
    source: str
    formulas: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    storages: Mapping[str, str] = field(default_factory=dict)
    """Each storage's initial value."""
    memories: Mapping[str, str] = field(default_factory=dict)
    """The initial value of each state that is not water."""
    updates: Mapping[str, str] = field(default_factory=dict)
    capacity: str | None = None
    """For an implicit store, the storage at which all inflow leaves."""
    outflows: tuple[str, ...] = ("outflow",)
    losses: tuple[str, ...] = ()
    """Fluxes out of the catchment. The one named `evaporation` uses up demand."""
    gains: tuple[str, ...] = ()
    """Fluxes into the catchment, of either sign."""
    lags: Mapping[str, Lag] = field(default_factory=dict)
    options: Mapping[str, Option] = field(default_factory=dict)
    prefixed: bool = True
    """Whether parameter names start with the element's. Published models keep their own."""
    searched: bool = True
    """Whether the open search may add it."""

"""How an element is declared. Fluxes are in mm a day, storages in mm, and `dt` in days."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

SEASONS = ("summer", "autumn")
"""Waves between -1 and 1 that peak at the June solstice and the September equinox."""

STREAMS = ("inflow", "demand", "left", "right")
"""What arrives from upstream: water, the unmet evaporative demand, and an operator's operands."""


class Role(IntEnum):
    """An element's place on the water's way. Along any path, roles never fall."""

    TIMING = -2
    GAUGES = -1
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


class _Declaration:
    """Copies what it is given into one form, so that equal declarations read alike."""

    def __post_init__(self: Any) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            if isinstance(value, list | Mapping):
                value = tuple(value) if isinstance(value, list) else dict(value)
            elif declared.type in (float, float | None) and isinstance(value, int | np.number):
                value = float(value)
            object.__setattr__(self, declared.name, value)


@dataclass(frozen=True)
class Parameter(_Declaration):
    """A parameter's meaning and unit, and the range that searches try."""

    meaning: str
    unit: str
    low: float
    """The lower end of the range."""
    high: float
    """The upper end of the range."""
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
    """The largest value that means anything, such as 1 for a share. Users may go up to this."""
    given: bool = False
    """Whether it is a fact of the catchment, which is never fitted."""
    seasonal: bool = False
    """Whether it scales `summer` or `autumn`, and so changes sign south of the equator."""
    outer: tuple[float, float] | None = None
    """A wider range, into which a calibration goes on where it ends on the edge of the other."""

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the largest value that mean anything. A scale stays positive."""
        return 1e-12 if self.log or self.duration else 0 if self.low >= 0 else -self.most, self.most

    def scaled(self, value: Any) -> Any:
        """A value's place in the range, from 0 to 1."""
        if self.log:
            return np.log(np.maximum(value, 1e-300) / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def share(meaning: str, low: float, high: float, typical: float, **traits: Any) -> Parameter:
    """A pure number that cannot exceed 1."""
    return Parameter(meaning, "-", low, high, typical, most=1, **traits)


@dataclass(frozen=True)
class Lag:
    """A flux delayed by a unit hydrograph that lasts `span` times the parameter `time`."""

    source: str
    """The flux that is delayed."""
    arrived: str
    """The share that has arrived when the share `t` of the length has passed."""
    time: str
    span: float = 1
    steps: int = 0
    """Time steps that it lasts beyond that."""

    @property
    def length(self) -> str:
        """Its length in days, as a formula."""
        return f"{self.span} * {self.time} + {self.steps} * dt"

    def taps(self, time: float, step_days: float) -> int:
        """The steps that it reaches, with a margin for single precision."""
        return math.ceil((time * self.span / step_days + self.steps) * 1.00001)


@dataclass(frozen=True)
class Option(_Declaration):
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
    """Repeat the element in bands of equal area, with `height` set to each of these, and `rank`
    to the share of the area up to the band's top."""
    searched: bool = True
    """Whether the open search may choose it."""
    processes: tuple[str, ...] = ()
    stands_in_for: str = ""
    called_for_by: str = ""


@dataclass(frozen=True, eq=False)
class Element(_Declaration):
    """One process. It has only the parameters and storages that its fluxes depend on.

    With one storage and no `updates`, it is solved by implicit Euler: `storage` is the value at
    the end of the step, and outflows and losses must not fall as it rises. With `updates`, a
    storage's name is its value at the start of the step, and the update its value at the end.
    """

    name: str
    role: Role
    summary: str
    """What it does, in a few words."""
    source: str
    """The publication that it follows."""
    formulas: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    storages: Mapping[str, str] = field(default_factory=dict)
    """Each storage's initial value."""
    memories: Mapping[str, str] = field(default_factory=dict)
    """The initial value of each state that is not water."""
    updates: Mapping[str, str] = field(default_factory=dict)
    """For an explicit scheme, each state at the end of the step."""
    capacity: str | None = None
    """For an implicit store, the storage at which all inflow leaves."""
    outflows: tuple[str, ...] = ("outflow",)
    """The fluxes that go downstream, one for each branch."""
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
    inputs: Mapping[str, str] = field(default_factory=dict)
    """The unit of each series of your own that the formulas read."""
    processes: tuple[str, ...] = ()
    """Other elements whose work it does too. Forbidding one of them forbids this one."""
    stands_in_for: str = ""
    """A series whose lack it makes up for. Where the data have that, the search leaves it out."""
    called_for_by: str = ""
    """A series or a fact of the catchment. Where that is known, a fit adds the element. The
    search may drop it again only if it is `searched`."""
    sources: tuple[str, ...] = ()
    """Gains and storages that supply real water, such as a gauged inflow or ice. They correct
    nothing, and the balance lists each. A storage among them is one for all bands."""
    signed: tuple[str, ...] = ()
    """Storages that are counted from some level, and so may be negative."""
    conserves_water: bool = True
    """If not, what it makes or loses is booked as `imbalance`. `register` finds that out."""

    @cached_property
    def _content(self) -> str:
        return repr(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Element) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)

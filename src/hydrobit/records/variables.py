"""The kinds of series that a record can hold. Declaring one here is all that it takes."""

import math
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

MAX_SERIES = 6
"""Of precipitation, and of gauges upstream."""


@dataclass(frozen=True)
class Variable:
    """A series, with all that reading, running, checking and exporting must know of it.

    A record holds `water` in mm per step, and formulas see it in mm a day. It adds up over
    steps. A `storage` is in mm, a `temperature` in °C, and a `level` is any other number. These
    are averaged.
    """

    name: str
    kind: Literal["water", "storage", "temperature", "level"] = "level"
    limits: tuple[float, float] = (-math.inf, math.inf)
    """What is possible in one step."""
    gaps: Literal["zero", "interpolation", "kept"] = "interpolation"
    """How `fill` closes a gap. Gaps are kept in observations, which no model reads."""
    synonyms: str = ""
    """Names of its column. Groups before a bar are preferred to those after it."""
    standard_name: str = ""
    """Its name in the Basic Model Interface."""
    remedy: str = ""
    """What to do if a model needs it and the data lack it."""
    parts: tuple[str, ...] = ()
    """For each part that adds up to it, the names of its column. The first may stand alone."""
    spare: bool = False
    """Whether it is left out where it is faulty, unless a model or an option asks for it."""
    volume: bool = False
    """Whether it may be given as a volume, which an area turns into a depth."""
    units_of: str = ""
    """The option whose unit it takes, if not its own: `precipitation` for a second record."""

    @property
    def is_water(self) -> bool:
        return self.kind == "water"

    @property
    def is_observation(self) -> bool:
        return self.gaps == "kept"

    @property
    def unit_option(self) -> str:
        """The keyword that gives its unit."""
        return f"{self.units_of or self.name}_unit"

    @property
    def unit_kinds(self) -> tuple[str, ...]:
        """The kinds of unit that it can be converted from."""
        if self.is_water:
            return ("depth", "volume") if self.volume else ("depth",)
        return {"temperature": ("temperature",), "storage": ("depth",), "level": ()}[self.kind]

    @property
    def unit(self) -> str:
        return {"water": "mm", "storage": "mm", "temperature": "°C", "level": ""}[self.kind]


_DECLARED = (
    Variable(
        "precipitation",
        "water",
        (0, 2000),  # A little over the world's record for a day.
        "zero",
        "p pr prcp prec precip precipitations ppt pcp tp ptot rr niederschlag precipitacion"
        " precipitazione precipitacao neerslag nederbord nederbordsmangd rsk prectot prectotcorr"
        " precipitationflux lwethicknessofprecipitation rain rainfall pluie regen lluvia chuva",
        "atmosphere_water__precipitation_leq-volume_flux",
        "Name its column with --precipitation.",
        ("rain rainfall pluie regen lluvia chuva", "snowfall prsn schneefall | snow neige schnee"),
    ),
    Variable(
        "pet",
        "water",
        (0, 100),
        "interpolation",
        "potentialevaporationfaopenmanmonteith | potentialevaporation potentialevapotranspiration"
        " potentialevaporationera5land potevap potet pe pev et0 eto etp etpot epot ep etref refet"
        " referenceet referenceevapotranspiration petsim pethargreaves petoudin petpm petfao"
        " evspsblpot et0faoevapotranspiration fao56 etshortcrop ev24"
        " waterpotentialevaporationflux | turc oudin penman hargreaves makkink hamon"
        " | e et evap evaporation evapotranspiration verdunstung",
        "land_surface_water__potential_evaporation_volume_flux",
        "Give --pet, or temperature and --latitude, or use evaporation(fitted).",
    ),
    Variable(
        "temperature",
        "temperature",
        (-90, 60),
        "interpolation",
        "t temp tmean tavg tave tair ta tas tm tg t2m tmp tmoy temperatur temperatura tmk"
        " lufttemperatur",
        "land_surface_air__temperature",
        "Name its column with --temperature, or choose a model without snow.",
    ),
    Variable(
        "discharge",
        "water",
        (0, math.inf),
        "kept",
        "dischargespec specificdischarge qspec | q qobs flow streamflow runoff riverflow"
        " riverdischarge dischargevol debit abfluss durchfluss caudal portata"
        " vazao vattenforing vannforing"
        " watercoursedischarge watervolumetransportinriverchannel",
        "land_surface_water__runoff_volume_flux",
        volume=True,
    ),
    *(
        Variable(
            f"t{end}",
            "temperature",
            (-90, 60),
            "interpolation",
            f"t{letter} tas{end} {end}t temp{end} {end}temp temperature{end} {end}temperature"
            f" {end}imumtemperature t2m{end} t{letter}k",
            f"land_surface_air__day_{end}_of_temperature",
            f"Name its column with --t{end}.",
            spare=True,
            units_of="temperature",
        )
        for end, letter in (("min", "n"), ("max", "x"))
    ),
)
_NAMED_ONLY = (
    Variable(
        "upstream",
        "water",
        (0, 2000),
        remedy="Give it with --inflow and --inflow-area.",
        volume=True,
        units_of="inflow",
    ),
    Variable("observed_swe", "storage", (0, 20_000), "kept"),
    Variable("observed_evaporation", "water", (-5, 100), "kept"),
)
"""No header is taken for one of these, unless an option names it."""
VARIABLES = {declared.name: declared for declared in _DECLARED}


def numbered(name: str, number: int) -> str:
    """The name of one of several series of a kind. The first has no number."""
    return f"{name}_{number}" if number > 1 else name


def series_of(kind: str, names: Iterable[Hashable]) -> list[str]:
    """Those of the names that are series of one kind, such as the records of precipitation."""
    among = set(names)
    return [name for n in range(MAX_SERIES) if (name := numbered(kind, n + 1)) in among]


def variable(name: str) -> Variable:
    """A declared variable, or else a user's own series, which formulas read as it stands."""
    return VARIABLES.get(name) or _undeclared(name)


@lru_cache(maxsize=256)
def _undeclared(name: str) -> Variable:
    if match := re.fullmatch(rf"(precipitation|upstream)_[2-{MAX_SERIES}]", name):
        first = variable(match[1])
        return replace(
            first,
            name=name,
            standard_name="",
            remedy=f"Name all the columns with --{first.units_of or first.name}, between commas.",
            parts=(),
            units_of=first.units_of or first.name,
        )
    own = Variable(name, remedy=f"Give it with --input {name}=COLUMN.")
    return next((known for known in _NAMED_ONLY if known.name == name), own)

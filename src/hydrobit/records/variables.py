"""The kinds of series that a record can hold. Declaring one here is all that it takes."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Variable:
    """A series, with all that reading, running, checking and exporting must know of it.

    A record holds `water` in mm per step, and formulas see it in mm a day. It adds up over
    steps. A `temperature` is in °C, and a `level` is any other number. Both are averaged.
    """

    name: str
    kind: Literal["water", "temperature", "level"] = "level"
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

    @property
    def is_water(self) -> bool:
        return self.kind == "water"

    @property
    def is_observation(self) -> bool:
        return self.gaps == "kept"

    @property
    def unit_kinds(self) -> tuple[str, ...]:
        """The kinds of unit that it can be converted from."""
        if self.is_water:
            return ("depth", "volume") if self.is_observation else ("depth",)
        return ("temperature",) * (self.kind == "temperature")

    @property
    def unit(self) -> str:
        return {"water": "mm", "temperature": "°C", "level": ""}[self.kind]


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
    ),
)
VARIABLES = {declared.name: declared for declared in _DECLARED}


def variable(name: str) -> Variable:
    """A declared variable, or else a user's own series, which formulas read as it stands."""
    return VARIABLES.get(name) or Variable(name, remedy=f"Give it with --input {name}=COLUMN.")

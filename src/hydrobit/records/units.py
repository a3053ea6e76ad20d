"""Units as people write them, and their conversion to mm per step and °C."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from hydrobit.errors import InputError

DAY = 86400
MONTH = 2_629_800  # A twelfth of the mean year.
LARGEST_AREA = 7.5e6  # km², a little over the Amazon's
_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "h": 3600, "hr": 3600, "hour": 3600}
_SECONDS |= dict.fromkeys(["d", "day", "j", "jour", "tag", "dia", "dygn"], DAY)
_SECONDS |= dict.fromkeys(["month", "mois", "monat"], MONTH) | {"week": 7 * DAY}
_MILLIMETRES = {"mm": 1.0, "millimeter": 1.0, "millimetre": 1.0, "kg/m2": 1.0, "kgm-2": 1.0}
_MILLIMETRES |= {"l/m2": 1.0, "0.1mm": 0.1, "1/10mm": 0.1, "cm": 10.0, "m": 1000.0}
_MILLIMETRES |= {"meter": 1000.0, "metre": 1000.0, "centimeter": 10.0, "centimetre": 10.0}
_MILLIMETRES |= {"in": 25.4, "inch": 25.4, "inche": 25.4}
_CUBIC_METRES = {"m3": 1.0, "cubicmeter": 1.0, "cubicmetre": 1.0, "ml": 1000.0}  # megalitres
_CUBIC_METRES |= dict.fromkeys(["megaliter", "megalitre"], 1000.0)
_CUBIC_METRES |= dict.fromkeys(["l", "liter", "litre"], 0.001)
_CUBIC_METRES |= dict.fromkeys(["ft3", "cubicfeet"], 0.3048**3)
_NICKNAMES = {"cms": "m3/s", "cumec": "m3/s", "cumecs": "m3/s", "cfs": "ft3/s", "lps": "l/s"}
_NICKNAMES |= {"mofwaterequivalent": "m"}
_DEGREES = {"c": (1.0, 0.0), "k": (1.0, 273.15), "f": (5 / 9, 32.0), "0.1c": (0.1, 0.0)}
_SQUARE_KM = {"km2": 1.0, "sqkm": 1.0, "ha": 0.01, "hectare": 0.01, "m2": 1e-6}
_SQUARE_KM |= dict.fromkeys(["squarekilometer", "squarekilometre"], 1.0)
_SQUARE_KM |= dict.fromkeys(["mi2", "sqmi", "sqmile", "squaremile"], 1.609344**2)
_SQUARE_KM |= {"acre": 1.609344**2 / 640}
_WATER = re.compile(
    f"({'|'.join(map(re.escape, _MILLIMETRES | _CUBIC_METRES))})"
    rf"(?:(?:/([1-9]\d*)?)?({'|'.join(_SECONDS)})s?(?:-?1)?|/?(?:timestep|step|dt|ts))?(/km2|km-2)?"
)


@dataclass(frozen=True)
class Unit:
    """(value - zero) × factor is in mm, m³ or °C. Water is per `seconds`, or else per step."""

    text: str
    kind: Literal["depth", "volume", "temperature"]
    factor: float = 1.0
    seconds: int | None = None
    zero: float = 0.0

    def contradicts(self, other: Unit) -> bool:
        """An amount per step agrees with any rate of it."""
        rates = {self.seconds, other.seconds} - {None}
        return (self.kind, self.factor) != (other.kind, other.factor) or len(rates) > 1

    def to_millimetres(self, step: int, area: float | None, where: str) -> float:
        """The factor that gives mm in a step of so many seconds."""
        factor = self.factor * (step / self.seconds if self.seconds else 1)
        if self.kind != "volume":
            return factor
        if area is None:
            raise InputError(
                f"{where} is in {self.text}, and turning it into mm needs the catchment's area. "
                "Give --area in km²."
            )
        return factor / (1000 * area)


def _compact(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text.replace("º", "°")).lower().replace("−", "-")
    plain = re.sub(r"^(1/10|tenths) (of )?(an? )?", "0.1", plain)
    return re.sub(r"[\s_^*·{}()\[\]]|(?<!\d)\.|\.(?=\D)", "", plain).replace("per", "/")


def square_km(text: str) -> float | None:
    """The size of a unit of area."""
    return _SQUARE_KM.get(_compact(text).removesuffix("s"))


def parse_unit(text: str) -> Unit | None:
    compact = _compact(text)
    compact = re.sub(r"(ter|tre|inche)s(?!-)", r"\1", compact)
    compact = _NICKNAMES.get(compact, compact)
    scale = re.sub(r"°|deg(rees?)?|grad(en|er)?|^o(?=[cf])|elsius|elvin|ahrenheit", "", compact)
    if scale in _DEGREES:
        factor, zero = _DEGREES[scale]
        return Unit(text, "temperature", factor, zero=zero)
    if not (match := _WATER.fullmatch(compact)):
        return None
    amount, count, period, per_area = match.groups()
    seconds = int(count or 1) * _SECONDS[period] if period else None
    if amount in _MILLIMETRES:
        return None if per_area else Unit(text, "depth", _MILLIMETRES[amount], seconds)
    if per_area:
        return Unit(text, "depth", _CUBIC_METRES[amount] / 1000, seconds)
    return Unit(text, "volume", _CUBIC_METRES[amount], seconds)

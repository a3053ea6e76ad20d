"""What a user can say about the data, the same from Python and the command line."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to read a catchment's data.

    Parameters
    ----------
    date
        The column of dates.
    precipitation
        The column of precipitation.
    pet
        The column of potential evaporation, or "oudin" to compute it from temperature.
    temperature
        The column of air temperature.
    discharge
        The column of discharge.
    discharge_unit
        mm (per time step), mm/d, m3/s, l/s, ft3/s and the like.
    precipitation_unit
        mm (per time step), mm/d, mm/h, m, in, kg/m2/s and the like.
    pet_unit
        As for precipitation.
    temperature_unit
        C, K or F.
    area
        The catchment's area in km².
    latitude
        Degrees north, for potential evaporation from temperature.
    date_order
        Settles dates such as 01/02/2001 where the column does not.
    decimal
        The decimal mark, where numbers such as 1,234 leave it open.
    missing
        A further code for a missing value.
    fill
        Fill gaps in the weather: precipitation with zero, the rest by interpolation.
    period
        Read only the days START:END, both included.
    step
        Aggregate to a longer time step, such as 1h or 1d.
    gauge
        The gauge to read from a data set's folder, or from a file of several.
    forcing
        The CAMELS-US forcing product, such as daymet, maurer or nldas.
    sheet
        The sheet of a workbook.
    """

    date: str | None = None
    precipitation: str | None = None
    pet: str | None = None
    temperature: str | None = None
    discharge: str | None = None
    discharge_unit: str | None = None
    precipitation_unit: str | None = None
    pet_unit: str | None = None
    temperature_unit: str | None = None
    area: float | None = None
    latitude: float | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    missing: str | None = None
    fill: bool = False
    period: str | None = None
    step: str | None = None
    gauge: str | None = None
    forcing: str | None = None
    sheet: str | None = None

    @property
    def column_names(self) -> list[str]:
        names = [self.date, self.precipitation, self.pet, self.temperature, self.discharge]
        return [str(name) for name in names if name is not None]

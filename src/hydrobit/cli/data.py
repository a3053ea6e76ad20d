"""The options for reading data, shared by all commands."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Parameter

from hydrobit.errors import InputError

if TYPE_CHECKING:
    from hydrobit.records import Record


@Parameter(name="*", group="Data", negative=())
@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """How to read a catchment's files.

    Parameters
    ----------
    example
        Use the Fulda at Grebenau, 1979 to 1988, in place of files.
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
        mm (per time step), mm/d, m3/s, l/s or ft3/s.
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
        Fill gaps in the weather: no precipitation, and interpolated evaporation and temperature.
    gauge
        The gauge to read from a data set's folder or from a file of several.
    forcing
        The CAMELS-US forcing product, such as daymet, maurer or nldas.
    sheet
        The sheet of a workbook.
    encoding
        The encoding of text files that are not UTF-8, such as cp1252 or utf-16.
    """

    example: bool = False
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
    gauge: str | None = None
    forcing: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as keywords of `hydrobit.read`."""
        return {
            name: value
            for name, value in asdict(self).items()
            if name != "example" and value is not None and value is not False
        }

    def read(self, files: Sequence[Path]) -> "Record":
        from hydrobit import records

        if self.example == bool(files):
            raise InputError("Give either the catchment's data files or --example.")
        if self.example:
            return records.example(**self.keywords())
        return records.read(*files, **self.keywords())

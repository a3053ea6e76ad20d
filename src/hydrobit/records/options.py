"""What a user can say about the data, the same from Python and the command line."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from hydrobit.records.variables import VARIABLES
from hydrobit.runtime.keywords import File


class Options(TypedDict, total=False):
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
    input
        Further series for formulas of your own, as NAME=COLUMN.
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
    attribute
        What is known of the catchment, as NAME=VALUE: elevation in m, slope in degrees, the
        shares forest, sand, clay and glacier, and elevation_N, below which N% of the area lies.
    attributes
        A table with a row for each catchment: its id, area, latitude and attributes.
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

    date: str | None
    precipitation: str | None
    pet: str | None
    temperature: str | None
    discharge: str | None
    input: Mapping[str, str]
    discharge_unit: str | None
    precipitation_unit: str | None
    pet_unit: str | None
    temperature_unit: str | None
    area: float | None
    latitude: float | None
    attribute: Mapping[str, float]
    attributes: File | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal[".", ","] | None
    missing: str | None
    fill: bool
    period: str | None
    step: str | None
    gauge: str | None
    forcing: str | None
    sheet: str | None


def named_columns(options: Options) -> dict[str, str]:
    """The column that the options give for the date, or for a variable."""
    given = {name: options.get(name) for name in ("date", *VARIABLES)} | {
        **options.get("input", {})
    }
    return {name: str(column) for name, column in given.items() if column is not None}

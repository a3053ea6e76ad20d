"""What a user can say about the data, the same from Python and the command line."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from hydrobit.errors import InputError
from hydrobit.records.variables import VARIABLES, variable
from hydrobit.runtime.keywords import File

Name = str | int
"""A column's header or its number."""
Names = Name | Sequence[Name]


class Options(TypedDict, total=False):
    """How to read a catchment's data.

    Parameters
    ----------
    date
        The column of dates, or several as in year,month,day,hour. Any column may be given by its
        number from 1, and as FILE:COLUMN where several files have it.
    precipitation
        The column of precipitation, or a sum such as rain+snow. Several gauges or products are
        listed as a,b, and a fit finds the share and the timing of each.
    pet
        The column of potential evaporation, or "oudin" or "hargreaves" to compute it.
    temperature
        The column of air temperature.
    tmin
        The column of each day's lowest temperature.
    tmax
        The column of each day's highest temperature.
    discharge
        The column of discharge.
    inflow
        The column of flow at a gauge upstream, or several as a,b.
    inflow_area
        The area in km² above each of those gauges.
    observed
        Further observations to fit, as swe=COLUMN for snow water or evaporation=COLUMN.
    input
        Further series for formulas of your own, as NAME=COLUMN.
    ignore
        A column to leave out.
    where
        Read only the rows with COLUMN=VALUE, or one member of a NetCDF dimension.
    accumulated
        A column that holds running totals, or "none" if no column does.
    discharge_unit
        mm (per time step), mm/d, m3/s, l/s, ft3/s and the like.
    inflow_unit
        As for discharge, whose unit it takes by default. A depth is over the gauge's own area.
    precipitation_unit
        mm (per time step), mm/d, mm/h, m, in, kg/m2/s and the like.
    pet_unit
        As for precipitation. A minus, as in -m, changes the sign.
    temperature_unit
        C, K or F.
    area
        The catchment's area in km².
    latitude
        Degrees north, for potential evaporation from temperature.
    attribute
        What is known of the catchment, as NAME=VALUE: elevation in m, slope in degrees, the
        shares forest, sand, clay and glacier, elevation_N, below which N% of the area lies, and
        the longitude in degrees east, for maps.
    attributes
        A table with a row for each catchment: its id, area, latitude and attributes.
    outline
        The catchment's outline as GeoJSON, a shapefile or a GeoPackage, to average a grid over.
    point
        LATITUDE,LONGITUDE of the one cell to take from a grid.
    skip
        The number of lines above the table and its header.
    separator
        The character between the columns, or "tab" or "space".
    date_format
        The form of the dates in strftime's codes, such as %Y%j, or %s for seconds from 1970.
    date_order
        Settles dates such as 01/02/2001 where the column does not.
    zone
        The catchment's time zone, such as UTC+1 or Europe/Berlin. Times that state none are in it.
    decimal
        The decimal mark, where numbers such as 1,234 leave it open.
    missing
        A further code for a missing value, or COLUMN=CODE for one column.
    fill
        Fill gaps in the weather: precipitation with zero, the rest by interpolation.
    period
        Read only the days START:END, both included.
    step
        Aggregate to a longer time step, such as 1h or 1d.
    gauge
        The gauge to read from a data set's folder, or from a file of several.
    forcing
        The product in a data set's folder, such as daymet, maurer, nldas or hourly.
    sheet
        The sheet of a workbook.
    """

    date: Names | None
    precipitation: Names | None
    pet: Name | None
    temperature: Name | None
    tmin: Name | None
    tmax: Name | None
    discharge: Name | None
    inflow: Names | None
    inflow_area: float | Sequence[float] | None
    observed: Mapping[str, str]
    input: Mapping[str, str]
    ignore: Names
    where: Mapping[str, str]
    accumulated: Names
    discharge_unit: str | None
    inflow_unit: str | None
    precipitation_unit: str | None
    pet_unit: str | None
    temperature_unit: str | None
    area: float | None
    latitude: float | None
    attribute: Mapping[str, float]
    attributes: File | None
    outline: File | None
    point: Sequence[float]
    skip: int | None
    separator: str | None
    date_format: str | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    zone: str | None
    decimal: Literal[".", ","] | None
    missing: float | Names | Mapping[str, str | float] | None
    fill: bool
    period: str | None
    step: str | None
    gauge: str | None
    forcing: str | None
    sheet: str | None


class TableOptions(TypedDict, total=False):
    """Those of the options that apply to any table, and not only to a catchment's data."""

    date: Names | None
    where: Mapping[str, str]
    area: float | None
    skip: int | None
    separator: str | None
    date_format: str | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    zone: str | None
    decimal: Literal[".", ","] | None
    missing: float | Names | Mapping[str, str | float] | None
    gauge: str | None
    sheet: str | None


def each(given: Any) -> list[str]:
    """An option that may be given once, several times or as a mapping, as a list of texts."""
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, value in given.items()]
    several = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [str(one).strip() for one in several]


def named_columns(options: Options) -> dict[str, str]:
    """The columns that the options give for the date, or for a variable."""
    given = {name: options.get(name) for name in ("date", *VARIABLES)}
    given |= {"upstream": options.get("inflow"), **options.get("input", {})}
    given |= {f"observed_{name}": column for name, column in options.get("observed", {}).items()}
    return {name: ",".join(each(column)) for name, column in given.items() if column is not None}


def inflow_areas(options: Options) -> list[float]:
    """In km², for each gauge upstream."""
    pieces = (piece for text in each(options.get("inflow_area")) for piece in text.split(","))
    try:
        return [float(piece) for piece in pieces]
    except ValueError:
        raise InputError("--inflow-area takes a number of km² for each --inflow.") from None


def option_for(name: str) -> str:
    """The option that names a variable's column."""
    if name.startswith("observed_"):
        return f"--{name.replace('_', ' ')}"
    name = name if name in VARIABLES else variable(name).units_of or name
    return f"--{name}" if name in Options.__annotations__ else f"--input {name}"

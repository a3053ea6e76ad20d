"""Which of a table's columns are the variables, and their values in mm per step and °C."""

import re
from dataclasses import replace

import numpy as np

from hydrobit.errors import InputError
from hydrobit.records.axis import Placement, Series, place_rows
from hydrobit.records.formats.dates import Stamps
from hydrobit.records.formats.names import key, roles, split_header
from hydrobit.records.formats.table import Column, Floats, Table, listing
from hydrobit.records.options import Options
from hydrobit.records.record import VARIABLES, Origin
from hydrobit.records.units import DAY, Unit, parse_unit

LARGEST_AREA = 7.5e6  # km², a little over the Amazon's
MOST_RAIN = 2000  # mm, a little over the world's record for a day
_KINDS = {
    "precipitation": (["depth"], "mm, mm/d, mm/h, m, in, kg/m2/s"),
    "pet": (["depth"], "mm, mm/d, mm/h, m, in, kg/m2/s"),
    "temperature": (["temperature"], "C, K, F"),
    "discharge": (["depth", "volume"], "mm, mm/d, m3/s, l/s, ft3/s"),
}


def select_gauge(table: Table, options: Options) -> None:
    """Keep one gauge's rows of a table that lists several."""
    for column in table.likely("gauge")[:1]:
        labels = column.text().str.replace(r"^0+|\.0$", "", regex=True)
        gauges = [label for label in labels.unique() if label]
        wanted = str(options.gauge).lstrip("0")
        if options.gauge is not None and wanted in gauges:
            table.keep((labels == wanted).to_numpy())
        elif 1 < len(gauges) <= len(table) // 2 and key(column.header) != "id":
            raise InputError(
                f"{table.source} holds several gauges. Choose with --gauge from: "
                f"{', '.join(map(repr, gauges[:5]))}{', ...' * (len(gauges) > 5)}."
            )


def extract(table: Table, stamps: Stamps, options: Options) -> dict[str, Series]:
    placement = place_rows(table, stamps)
    claimed = [column for name in options.column_names for column in table.named(name)]
    free = replace(table, columns=[c for c in table.columns if c not in stamps.columns + claimed])
    found = {}
    for variable in VARIABLES:
        name, given = getattr(options, variable), given_unit(variable, options)
        columns = table.named(str(name)) if name is not None else _likeliest(free, variable, given)
        if len(columns) > 1:
            raise InputError(
                f"{table.source}: the columns {listing(columns)} could each be {variable}. "
                f"Choose with --{variable}, or rename one."
            )
        if not columns and name is None and variable == "temperature":
            extremes = [_likeliest(free, f"{end} temperature") for end in ("minimum", "maximum")]
            columns = extremes[0] + extremes[1] if list(map(len, extremes)) == [1, 1] else []
        parts = [_series(table, column, variable, placement, options) for column in columns]
        if len(parts) == 2:
            origin = replace(parts[0].origin, column=" and ".join(c.header for c in columns))
            parts = [Series(placement.axis, (parts[0].values + parts[1].values) / 2, origin)]
        if parts and np.isnan(parts[0].values).all():
            table.warnings.append(f"{table.source}: the column {listing(columns)} has no values.")
        elif parts:
            found[variable] = parts[0]
    return found


def _likeliest(table: Table, role: str, given: Unit | None = None) -> list[Column]:
    """Of discharge as a depth and as a volume, the depth is taken: it needs no area."""

    def rank(column: Column) -> tuple[bool, int, bool]:
        unit = parse_unit(column.stated_unit)
        other_kind = unit is not None and unit.kind != (given.kind if given else "depth")
        return (
            bool(column.cells.isna().all()),
            roles(column.header)[role],
            other_kind and role == "discharge",
        )

    columns = table.likely(role)
    if len(columns) < 2:
        return columns
    best = min(map(rank, columns))
    return [column for column in columns if rank(column) == best][: 1 if best[0] else None]


def given_unit(variable: str, options: Options) -> Unit | None:
    if (text := getattr(options, f"{variable}_unit")) is None:
        return None
    kinds, choices = _KINDS[variable]
    if (unit := parse_unit(str(text))) is None or unit.kind not in kinds:
        raise InputError(f"Unknown --{variable}-unit {text!r}. Choose from: {choices}.")
    return unit


def _unit(table: Table, column: Column, variable: str, options: Options) -> Unit | None:
    text = column.stated_unit
    stated, (kinds, choices) = parse_unit(text), _KINDS[variable]
    if given := given_unit(variable, options):
        if stated and (stated.kind, stated.factor) != (given.kind, given.factor):
            table.warnings.append(
                f"{table.source}: {column.header!r} says {text}, but was read in {given.text}."
            )
        return given
    in_header = parse_unit(split_header(column.header)[1])
    if in_header and stated is None:
        stated = in_header
    if in_header and stated and (in_header.kind, in_header.factor) != (stated.kind, stated.factor):
        raise InputError(
            f"{table.source}: {column.header!r} is also said to be in {text}. "
            f"Give the right one as --{variable}-unit."
        )
    if stated and stated.kind in kinds:
        return stated
    if stated or re.search(r"(?i)\w ?/ ?\w|[a-z][23²³]|-1|\b(mm|ft|feet|acre|mgd|gpm)\b", text):
        raise InputError(
            f"{table.source}: {text!r} in column {column.header!r} is no known unit of "
            f"{variable}. Give --{variable}-unit ({choices}), or another column with --{variable}."
        )
    return None


def _series(
    table: Table, column: Column, variable: str, placement: Placement, options: Options
) -> Series:
    values = table.numbers(column, options.missing)
    unit = _unit(table, column, variable, options)
    if unit:
        factor = unit.factor * (placement.axis.step / unit.seconds if unit.seconds else 1)
        if unit.kind == "volume":
            factor /= 1000 * _area(table, column, unit, options.area)
        if (factor, unit.zero) != (1, 0):
            values = (values - unit.zero) * factor
    if not np.isnan(values).all():
        if variable == "temperature":
            _check_temperature(table, column, values)
        else:
            values = _check_water(table, column, variable, values)
            if variable != "discharge" and getattr(options, f"{variable}_unit") is None:
                _check_metres(table, column, variable, values, placement.axis.step)
    origin = Origin(table.source, column.header, unit.text if unit else "")
    return Series(placement.axis, placement.place(table, column, values), origin)


def _area(table: Table, column: Column, unit: Unit, area: float | None) -> float:
    if area is None:
        raise InputError(
            f"{table.source}: {column.header!r} is in {unit.text}, and turning it into mm needs "
            "the catchment's area. Give --area in km²."
        )
    return area


def _check_temperature(table: Table, column: Column, values: Floats) -> None:
    if (impossible := (values < -90) | (values > 60)).any():
        usual = np.nanmedian(values)
        remedy = "Correct it, or give it as --missing if it marks a gap."
        if 200 < usual < 330:
            remedy = "The column looks like kelvin: give --temperature-unit K."
        elif usual > 30 and np.nanmax(values) < 130:
            remedy = "The column looks like Fahrenheit: give --temperature-unit F."
        elif impossible.mean() > 0.1:
            remedy = "Check --temperature-unit: C, K, F or 0.1C."
        raise table.fault(column, impossible.argmax(), f"is no air temperature in °C. {remedy}")


def _check_water(table: Table, column: Column, variable: str, values: Floats) -> Floats:
    gap = "Correct it, or give it as --missing if it marks a gap."
    if (negative := values < 0).any():
        if variable != "pet":
            raise table.fault(column, negative.argmax(), f"is negative {variable}. {gap}")
        if np.nanmean(values) < 0:
            raise InputError(
                f"{table.source}: pet in {column.header!r} is mostly negative. ERA5 and other "
                "weather models count evaporation downwards: change the column's sign."
            )
        if (impossible := values < -1).any():
            raise table.fault(column, impossible.argmax(), f"is negative pet. {gap}")
        table.warnings.append(
            f"{table.source}: {negative.sum()} slightly negative values of pet (dew) count as 0."
        )
        values = np.where(negative, 0.0, values)
    most = {"precipitation": MOST_RAIN, "pet": 100}.get(variable, np.inf)
    if (impossible := values > most).any():
        problem = f"is over {most} mm in one step. {gap} Else check --{variable}-unit."
        raise table.fault(column, impossible.argmax(), problem)
    return values


def _check_metres(table: Table, column: Column, variable: str, values: Floats, step: int) -> None:
    """Even deserts have showers of over a tenth of a millimetre, but a polar night has no PET."""
    if not 0 < np.nanmax(values) < 0.2 or np.count_nonzero(values > 0) < 2:
        return
    if (daily := np.nanmean(values) * DAY / step) < 0.03 and np.nanmean(values[values > 0]) < 0.05:
        message = (
            f"{table.source}: {variable} in {column.header!r} averages only {daily:.2g} mm a day. "
            f"It is likely in metres or kg/m2/s: give --{variable}-unit m, kg/m2/s or mm."
        )
        if variable == "precipitation" or len(values) * step > 180 * DAY:
            raise InputError(message)
        table.warnings.append(message)

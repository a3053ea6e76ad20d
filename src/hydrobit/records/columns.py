"""Which of a table's columns are the variables, and their values in mm per step and °C."""

import re
from dataclasses import replace

import numpy as np

from hydrobit.errors import InputError
from hydrobit.records.axis import Placement, Series, place_rows
from hydrobit.records.formats.dates import Stamps
from hydrobit.records.formats.names import key, roles, split_header
from hydrobit.records.formats.table import Column, Floats, Table, listing
from hydrobit.records.options import Options, named_columns
from hydrobit.records.record import Origin
from hydrobit.records.units import DAY, Unit, parse_unit
from hydrobit.records.variables import VARIABLES, Variable, variable

LARGEST_AREA = 7.5e6  # km², a little over the Amazon's
_DEPTHS = ["depth"], "mm, mm/d, mm/h, m, in, kg/m2/s"
_FLOWS = ["depth", "volume"], "mm, mm/d, m3/s, l/s, ft3/s"
_GAP = "Correct it, or give it as --missing if it marks a gap."


def select_gauge(table: Table, options: Options) -> None:
    """Keep one gauge's rows of a table that lists several."""
    for column in table.likely("gauge")[:1]:
        labels = column.text().str.replace(r"^0+|\.0$", "", regex=True)
        gauges = [label for label in labels.unique() if label]
        wanted = str(options.get("gauge")).lstrip("0")
        if options.get("gauge") is not None and wanted in gauges:
            table.keep((labels == wanted).to_numpy())
        elif 1 < len(gauges) <= len(table) // 2 and key(column.header) != "id":
            raise InputError(
                f"{table.source} holds several gauges. Choose with --gauge from: "
                f"{', '.join(map(repr, gauges[:5]))}{', ...' * (len(gauges) > 5)}."
            )


def extract(table: Table, stamps: Stamps, options: Options) -> dict[str, Series]:
    asked = parse_unit(f"mm/{options.get('step')}")
    placement = place_rows(table, stamps, (asked and asked.seconds) or DAY)
    named = named_columns(options)
    claimed = [column for header in named.values() for column in table.named(header)]
    free = replace(table, columns=[c for c in table.columns if c not in stamps.columns + claimed])
    found = {}
    for name in {**VARIABLES, **options.get("input", {})}:
        given = given_unit(variable(name), options)
        columns = table.named(named[name]) if name in named else _likeliest(free, name, given)
        if len(columns) > 1:
            raise InputError(
                f"{table.source}: the columns {listing(columns)} could each be {name}. "
                f"Choose with {option_for(name)}, or rename one."
            )
        if not columns and name not in named:
            extremes = [_likeliest(free, f"{end} {name}") for end in ("minimum", "maximum")]
            columns = extremes[0] + extremes[1] if list(map(len, extremes)) == [1, 1] else []
        parts = [_series(table, column, variable(name), placement, options) for column in columns]
        if len(parts) == 2:
            origin = replace(parts[0].origin, column=" and ".join(c.header for c in columns))
            parts = [Series(placement.axis, (parts[0].values + parts[1].values) / 2, origin)]
        if parts and np.isnan(parts[0].values).all():
            table.warnings.append(f"{table.source}: the column {listing(columns)} has no values.")
        elif parts:
            found[name] = parts[0]
    return found


def option_for(name: str) -> str:
    """The option that names a variable's column."""
    return f"--{name}" if name in Options.__annotations__ else f"--input {name}"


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


def _units_of(known: Variable) -> tuple[list[str], str]:
    if known.is_water:
        return _FLOWS if known.is_observation else _DEPTHS
    return ["temperature"], "C, K, F"


def given_unit(known: Variable, options: Options) -> Unit | None:
    if (text := options.get(f"{known.name}_unit")) is None:
        return None
    kinds, choices = _units_of(known)
    if (unit := parse_unit(str(text))) is None or unit.kind not in kinds:
        raise InputError(f"Unknown --{known.name}-unit {text!r}. Choose from: {choices}.")
    return unit


def _unit(table: Table, column: Column, known: Variable, options: Options) -> Unit | None:
    text, name = column.stated_unit, known.name
    stated, (kinds, choices) = parse_unit(text), _units_of(known)
    if given := given_unit(known, options):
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
            f"Give the right one as --{name}-unit."
        )
    if known.kind == "level":
        return stated if stated and stated.kind == "depth" and "mm" in stated.text else None
    if stated and stated.kind in kinds:
        return stated
    if stated or re.search(r"(?i)\w ?/ ?\w|[a-z][23²³]|-1|\b(mm|ft|feet|acre|mgd|gpm)\b", text):
        raise InputError(
            f"{table.source}: {text!r} in column {column.header!r} is no known unit of "
            f"{name}. Give --{name}-unit ({choices}), or another column with --{name}."
        )
    return None


def _series(
    table: Table, column: Column, known: Variable, placement: Placement, options: Options
) -> Series:
    values, step = table.numbers(column, options.get("missing")), placement.axis.step
    if unit := _unit(table, column, known, options):
        if known.kind == "level" and not unit.seconds and step < DAY:
            raise InputError(
                f"{table.source}: {column.header!r} may be an amount in each step or a level. "
                "In its header, state a rate such as mm/h, or leave the unit out for a level."
            )
        # A flux of the user's own is held as formulas read it, in mm a day.
        per = step if known.is_water else DAY
        factor = unit.to_millimetres(per, options.get("area"), f"{table.source}: {column.header!r}")
        if (factor, unit.zero) != (1, 0):
            values = (values - unit.zero) * factor
    if not np.isnan(values).all():
        values = _within_limits(table, column, known, values)
        if known.is_water and not (known.is_observation or given_unit(known, options)):
            _check_metres(table, column, known.name, values, step)
    origin = Origin((table.source,), column.header, unit.text if unit else "")
    return Series(placement.axis, placement.place(table, column, values), origin)


def _within_limits(table: Table, column: Column, known: Variable, values: Floats) -> Floats:
    low, high = known.limits
    if known.name == "pet" and (values < 0).any():
        dew = (values < 0) & (values >= -1)
        if np.nanmean(values) < 0:
            raise InputError(
                f"{table.source}: pet in {column.header!r} is mostly negative. ERA5 and other "
                "weather models count evaporation downwards: change the column's sign."
            )
        table.warnings.append(
            f"{table.source}: {dew.sum()} slightly negative values of pet (dew) count as 0."
        )
        values = np.where(dew, 0.0, values)
    if not (impossible := (values < low) | (values > high)).any():
        return values
    problem = f"is no {known.name}, which lies within {low:g} and {high:g}. {_GAP}"
    if known.kind == "temperature":
        problem = f"is no air temperature in °C. {_temperature_remedy(values, impossible.mean())}"
    elif known.is_water and values[impossible.argmax()] < 0:
        problem = f"is negative {known.name}. {_GAP}"
    elif known.is_water:
        problem = f"is over {high} mm in one step. {_GAP} Else check --{known.name}-unit."
    raise table.fault(column, impossible.argmax(), problem)


def _temperature_remedy(values: Floats, share_impossible: float) -> str:
    if 200 < (usual := np.nanmedian(values)) < 330:
        return "The column looks like kelvin: give --temperature-unit K."
    if usual > 30 and np.nanmax(values) < 130:
        return "The column looks like Fahrenheit: give --temperature-unit F."
    return "Check --temperature-unit: C, K, F or 0.1C." if share_impossible > 0.1 else _GAP


def _check_metres(table: Table, column: Column, name: str, values: Floats, step: int) -> None:
    """Even deserts have showers of over a tenth of a millimetre, but a polar night has no PET."""
    if not 0 < np.nanmax(values) < 0.2 or np.count_nonzero(values > 0) < 2:
        return
    if (daily := np.nanmean(values) * DAY / step) < 0.03 and np.nanmean(values[values > 0]) < 0.05:
        message = (
            f"{table.source}: {name} in {column.header!r} averages only {daily:.2g} mm a day. "
            f"It is likely in metres or kg/m2/s: give --{name}-unit m, kg/m2/s or mm."
        )
        if name == "precipitation" or len(values) * step > 180 * DAY:
            raise InputError(message)
        table.warnings.append(message)

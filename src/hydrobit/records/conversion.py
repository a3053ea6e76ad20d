"""One column's values in mm per step or °C, on a regular axis."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hydrobit.errors import InputError
from hydrobit.records.accumulation import per_step
from hydrobit.records.axis import STEP_LIMITS, Placement, Series, step_text
from hydrobit.records.formats.metadata import FOREIGN_UNIT
from hydrobit.records.formats.names import split_header
from hydrobit.records.formats.table import MISSING_CODES, Column, Floats, Table
from hydrobit.records.options import Options, each, inflow_areas, option_for
from hydrobit.records.record import Origin
from hydrobit.records.units import DAY, MONTH, Unit, parse_unit
from hydrobit.records.variables import Variable, numbered, variable

_EXAMPLES = {"depth": "mm, mm/d, mm/h, m, in, kg/m2/s", "volume": "m3/s, l/s, ft3/s"}
_EXAMPLES |= {"temperature": "C, K, F, 0.1C"}
_LIKE_A_UNIT = rf"\w ?/ ?\w|[a-z][23²³]|-1|\b(mm|ft|feet|acre|mgd|gpm)\b|^({FOREIGN_UNIT})$"
_COLDEST_CODE = -60  # °C. Colder than this, -99 is more likely a gap than a reading.
_ROUNDING = 0.001  # mm. Weather models' totals fall below zero by less.


def _choices(known: Variable) -> str:
    return ", ".join(_EXAMPLES[kind] for kind in known.unit_kinds)


def _unit_option(known: Variable) -> str:
    return "--" + known.unit_option.replace("_", "-")


def given_unit(known: Variable, options: Options) -> Unit | None:
    if (text := options.get(known.unit_option)) is None:
        return None
    unit, turned = parse_unit(str(text).removeprefix("-")), str(text).startswith("-")
    if unit is None or unit.kind not in known.unit_kinds or (turned and not known.is_water):
        raise InputError(f"Unknown {_unit_option(known)} {text!r}. Choose from: {_choices(known)}.")
    return replace(unit, text=str(text), factor=-unit.factor) if turned else unit


def unit_of(table: Table, column: Column, known: Variable, options: Options) -> Unit | None:
    """The option wins, then what is said of the column, then what is said of the variable."""
    text, name = column.stated_unit, known.name
    in_header = parse_unit(split_header(column.header)[1])
    stated = parse_unit(text) or in_header
    if stated is None and not re.search(_LIKE_A_UNIT, text, re.I):
        stated = parse_unit(text := table.units.get(known.units_of or name, ""))
    given = given_unit(known, options)
    if known.volume and not (given or stated):
        given = given_unit(variable("discharge"), options)
    if given:
        if stated and stated.contradicts(replace(given, factor=abs(given.factor))):
            table.warnings.append(
                f"{table.source}: {column.label!r} says {text}, but was read in {given.text}."
            )
        return given
    remedy = f"Give {_unit_option(known)} ({_choices(known)})"
    if known.unit_option not in Options.__annotations__:
        remedy = "Correct the header"
    if in_header and stated and in_header.contradicts(stated):
        raise InputError(
            f"{table.source}: {column.label!r} is also said to be in {text}. {remedy}."
        )
    if known.kind == "level":
        return stated if stated and stated.kind == "depth" and "mm" in stated.text else None
    if stated and stated.kind in known.unit_kinds:
        return stated
    if stated or re.search(_LIKE_A_UNIT, text, re.I):
        raise InputError(
            f"{table.source}: {text!r} in column {column.label!r} is no known unit of {name}. "
            f"{remedy}, another column with {option_for(name)}, or --ignore {column.label!r}."
        )
    return None


def converted(
    table: Table, column: Column, known: Variable, placement: Placement, options: Options
) -> Series:
    axis, where = placement.axis, f"{table.source}: {column.label!r}"
    _check_step(table, known, placement)
    unit = unit_of(table, column, known, options)
    values = cells = _numbers(table, column, known, unit, options)
    if unit:
        if known.kind == "level" and not unit.seconds and axis.step < DAY:
            raise InputError(
                f"{where} may be an amount in each step or a level. "
                "In its header, state a rate such as mm/h, or leave the unit out for a level."
            )
        if placement.monthly and unit.seconds == MONTH:
            unit = replace(unit, seconds=None)
        # A flux of the user's own is held as formulas read it, in mm a day.
        factor = unit.to_millimetres(
            axis.step if known.is_water else DAY, _area(known, unit, options), where
        )
        if (factor, unit.zero) != (1, 0):
            values = (values - unit.zero) * factor
    is_total = known.is_water and not (unit and unit.seconds)
    if placement.days is not None and is_total and not known.is_observation:
        values = values / placement.days
        if unit is None and 0 < np.nan_to_num(values).max() < 0.5:
            raise InputError(
                f"{where} may hold totals or daily means. Give {_unit_option(known)} mm or mm/d."
            )
    forcing = known.is_water and not (known.is_observation or known.volume)
    told = [c for name in each(options.get("accumulated")) for c in table.named(name)]
    if not np.isnan(values).all():
        _check_code(table, column, cells, values)
        values = _within_limits(table, column, known, values, running=column in told)
        if forcing and not given_unit(known, options):
            _check_metres(table, column, known.units_of or known.name, values, axis.step)
    if placement.moments is not None:
        placed = placement.gather(values, add=is_total)
    else:
        placed = placement.place(table, column, values)
    if placement.days is not None and not known.is_observation:
        placed = placement.hold(placed)
        table.warnings.append(f"{where} has steps of over a day, which were spread evenly.")
    series = Series(axis, placed, Origin((table.source,), column.label, unit.text if unit else ""))
    if column in told or (forcing and not options.get("accumulated") and placement.days is None):
        series = per_step(series, known, table.warnings, told=column in told)
    if table.added_days is not None and not known.is_observation and placement.days is None:
        series = _with_added_days(series, known, table)
    return series


def _area(known: Variable, unit: Unit, options: Options) -> float | None:
    if known.units_of != "inflow":
        return options.get("area")
    areas = {numbered("upstream", n): area for n, area in enumerate(inflow_areas(options), 1)}
    if known.name not in areas and unit.kind == "volume":
        raise InputError(f"An --inflow in {unit.text} needs its --inflow-area.")
    return areas.get(known.name)


def _check_step(table: Table, known: Variable, placement: Placement) -> None:
    """Evaporation and temperature can be spread over days, and a gauging stands for its day."""
    if placement.days is None:
        return
    if known.gaps == "zero" or (known.is_observation and placement.monthly):
        step = step_text(int(placement.days.min()) * DAY)
        raise InputError(
            f"{table.source} has {'monthly ' * placement.monthly}{known.name}, with a time step of "
            f"{step}{' or more' * placement.monthly}. {STEP_LIMITS} Download daily values."
        )


def _numbers(
    table: Table, column: Column, known: Variable, unit: Unit | None, options: Options
) -> Floats:
    """No code for a gap is taken as one where it is as likely a value."""
    if known.kind == "level":
        others = table.numbers(column)
        return table.numbers(column, min(np.nanmin(others, initial=0), 0))
    if known.kind != "temperature":
        return table.numbers(column)
    lowest = _COLDEST_CODE / unit.factor + unit.zero if unit else _COLDEST_CODE
    values = table.numbers(column, lowest)
    for code in each(options.get("missing")):
        number = float(code) if re.fullmatch(r"-?\d+(\.\d+)?", code) else np.nan
        if lowest < number < lowest + 110 / (unit.factor if unit else 1):
            gaps = tuple(other for other in column.gaps if other != code)
            occurs = (table.numbers(replace(column, gaps=gaps), lowest) == number).any()
            if occurs and number not in MISSING_CODES:  # Whoever gives a usual code means it.
                raise InputError(
                    f"{table.source}: {code} is also a possible {known.name} in {column.label!r}. "
                    f"Name each column whose gaps it marks, as in --missing COLUMN={code}."
                )
    return values


def _check_code(table: Table, column: Column, cells: Floats, values: Floats) -> None:
    """A row of nines far above all other values is a code, and no sign of a wrong unit."""
    top = int(np.nanargmax(cells))
    if re.fullmatch(r"9{3,}(\.9+)?|99\.99?", f"{cells[top]:.7g}"):
        rest = cells[cells < cells[top]]
        repeated = np.count_nonzero(cells == cells[top]) > 1 and cells[top] > 100
        if cells[top] > 3 * rest.max(initial=0) and (values[top] > 500 or repeated):
            problem = f"looks like a code, far above the rest. {table.gap_remedy(column, top)}"
            raise table.fault(column, top, problem)


def _within_limits(
    table: Table, column: Column, known: Variable, values: Floats, *, running: bool
) -> Floats:
    low, high = known.limits[0], np.inf if running else known.limits[1]
    if known.is_water and (below := values < 0).any():
        if known.name == "pet" and np.nanmean(values) < 0:
            unit = (column.stated_unit if parse_unit(column.stated_unit) else "mm").strip()
            raise InputError(
                f"{table.source}: pet in {column.label!r} is mostly negative. ERA5 and other "
                f"models count it downwards: change its sign with --pet-unit {f'-{unit}'!r}."
            )
        slight = below & (values >= (-1 if known.name == "pet" else -_ROUNDING))
        if known.name == "pet":
            table.warnings.append(
                f"{table.source}: {slight.sum()} slightly negative values of pet (dew) count as 0."
            )
        values = values if known.is_observation else np.where(slight, 0.0, values)
    if not (impossible := (values < low) | (values > high)).any():
        return values
    gap = table.gap_remedy(column, first := impossible.argmax())
    problem = f"is no {known.name}, which lies within {low:g} and {high:g}. {gap}"
    if known.kind == "temperature":
        problem = f"is no air temperature in °C. {_temperature_remedy(values, impossible) or gap}"
    elif known.is_water and values[first] < 0:
        problem = f"is negative {known.name}. {gap}"
    elif known.is_water:
        problem = f"is over {high} mm in one step. {gap} Else check {_unit_option(known)}"
        problem += f", or give --accumulated {column.label!r} for a running total."
    raise table.fault(column, first, problem)


def _temperature_remedy(values: Floats, impossible: NDArray[np.bool_]) -> str:
    if np.nanmin(values) > 180 and np.nanmax(values) < 340:
        return "The column looks like kelvin: give --temperature-unit K."
    if len(np.unique(values[impossible])) == 1 and impossible.mean() < 0.5:
        return ""
    if np.nanmedian(values) > 30 and np.nanmax(values) < 130:
        tenths = ", or 0.1C for tenths of a degree" * bool(np.nansum(values % 1) == 0)
        return f"The column looks like Fahrenheit: give --temperature-unit F{tenths}."
    return "Give --temperature-unit 0.1C if it is in tenths, or else F or K."


def _check_metres(table: Table, column: Column, name: str, values: Floats, step: int) -> None:
    """Even deserts have showers of over a tenth of a millimetre, but a polar night has no PET."""
    if not 0 < np.nanmax(values) < 0.2 or np.count_nonzero(values > 0) < 2:
        return
    if (daily := np.nanmean(values) * DAY / step) < 0.03 and np.nanmean(values[values > 0]) < 0.05:
        message = (
            f"{table.source}: {name} in {column.label!r} averages only {daily:.2g} mm a day. "
            f"It is likely in metres or kg/m2/s: give --{name}-unit m, kg/m2/s or mm."
        )
        if name == "precipitation" or len(values) * step > 180 * DAY:
            raise InputError(message)
        table.warnings.append(message)


def _with_added_days(series: Series, known: Variable, table: Table) -> Series:
    axis, values = series.axis, series.values.copy()
    steps = np.arange(axis.length)
    added = np.isin((axis.start + steps * axis.step) // DAY, np.asarray(table.added_days))
    values[added] = 0 if known.is_water else np.interp(steps[added], steps[~added], values[~added])
    return replace(series, values=values)

"""A Dataset as a Table, by the Climate and Forecast (CF) conventions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrobit.errors import InputError, optional
from hydrobit.records.formats import grids
from hydrobit.records.formats.names import bare, is_called, roles
from hydrobit.records.formats.table import Column, Table, check_rows
from hydrobit.records.options import Options
from hydrobit.records.units import DAY
from hydrobit.records.variables import VARIABLES

_MEANINGFUL = {*VARIABLES}
_MEANINGFUL |= {f"{name} {n}" for name, one in VARIABLES.items() for n in range(len(one.parts))}
_DAY, _MONTH, _YEAR = np.timedelta64(1, "D"), np.timedelta64(1, "M"), np.timedelta64(1, "Y")


def from_dataset(data: Any, source: str, options: Options, names: Sequence[str]) -> Table:
    time = _time_variable(data, source, options)
    (along,) = data[time].dims
    check_rows(source, data.sizes[along])
    table = Table(source, [])
    table.offset = 0 if "CF" in str(data.attrs.get("Conventions")) else None
    dates = _dates(data, time, table)
    data = data.drop_vars([_bounds(data[time])], errors="ignore")
    chosen = {name: one for name, one in options.get("where", {}).items() if name in data.dims}
    data = _one_gauge(data, along, options)
    data = data.squeeze([name for name, size in data.sizes.items() if size == 1 and name != along])
    series: dict[str, Any] = {time: dates}
    cells = None
    for name, variable in data.variables.items():
        if along not in variable.dims or name == time:
            continue
        meanings = roles(str(name)) or roles(_meaning(variable))
        if variable.ndim == 1:
            series[name] = variable.to_numpy()
        elif meanings.keys() & _MEANINGFUL or any(is_called(str(name), n) for n in names):
            cells = cells or grids.cells_of(data, name, table, options)
            for dimension in set(variable.dims) - {along, *(cells.window if cells else ())}:
                raise _choice(data, source, name, dimension)
            assert cells
            series[name] = cells.mean(data[name], along, table)
        else:
            table.unread.append(str(name))
    rows = pd.RangeIndex(1, len(dates) + 1)
    for number, (name, values) in enumerate(series.items(), 1):
        unit = "" if name == time else str(data[name].attrs.get("units", ""))
        meaning = "date" if name == time else _meaning(data[name])
        table.columns.append(Column(str(name), pd.Series(values, rows), number, unit, meaning))
    table.columns += [Column(name, pd.Series(str(one), rows)) for name, one in chosen.items()]
    facts = {name: value for name, value in data.attrs.items() if name != "history"} | {
        f"{name} ({variable.attrs.get('units', '')})": variable.to_numpy()
        for name, variable in data.variables.items()
        if variable.ndim == 0
    }
    table.metadata = "\n".join(f"{name}: {value}" for name, value in facts.items())
    return table


def _meaning(variable: Any) -> str:
    """A day's maximum has the same standard name as its mean."""
    long, standard = (str(variable.attrs.get(key, "")) for key in ("long_name", "standard_name"))
    extreme = "imum" in long + str(variable.attrs.get("cell_methods"))
    return long if roles(long) or extreme else standard


def _time_variable(data: Any, source: str, options: Options) -> str:
    def rank(name: str) -> tuple[bool, bool, bool]:
        variable = data.variables[name]
        dated = variable.dtype.kind == "M" or " since " in str(variable.attrs.get("units"))
        dated |= name in data.indexes and hasattr(data.indexes[name], "calendar")
        return name == options.get("date"), dated, "date" in roles(str(name))

    lines = [name for name, variable in data.variables.items() if variable.ndim == 1]
    time = max(lines, key=lambda name: (*rank(name), name in data.dims), default=None)
    if time is None or not any(rank(time)):
        raise InputError(f"{source} has no dimension of time. Name it with --date.")
    return str(time)


def _bounds(time: Any) -> str:
    return str(time.attrs.get("bounds") or time.encoding.get("bounds"))


def _dates(data: Any, time: str, table: Table) -> NDArray[Any]:
    """The start of each step. Bounds say what a total covers, wherever in them it is stamped."""
    xarray = optional("xarray", "formats")
    edges = _bounds(data[time])
    names = [time, edges] if edges in data.variables else [time]
    coder = xarray.coders.CFDatetimeCoder(time_unit="s")
    stamps = xarray.Dataset({name: data.variables[name] for name in names})
    stamps = xarray.decode_cf(stamps, decode_times=coder, decode_timedelta=False)
    dates: NDArray[Any] = stamps[time].to_numpy()
    if len(names) > 1 and len(dates):
        limits = np.sort(stamps[edges].transpose(stamps[time].dims[0], ...).to_numpy(), axis=1)
        width = limits[:, -1] - limits[:, 0]
        if pd.Index(limits[:, 0]).is_unique:
            # A day from 18:00 to 18:00 lies mostly in the second date.
            daily = pd.Timedelta(width[0]) == pd.Timedelta(days=1)
            dates = limits[:, 0] + width // 24 * 11 * daily
    if len(dates) and hasattr(dates[0], "calendar"):
        return _on_our_calendar(dates, table)
    return dates


def _on_our_calendar(dates: NDArray[Any], table: Table) -> NDArray[np.datetime64]:
    """Every day of a climate model keeps its values. The days that its year lacks are noted."""
    fields = ("year", "month", "day", "dayofyr", "hour", "minute", "second")
    year, month, day, day_of_year, hour, minute, second = np.array(
        [[getattr(date, name) for name in fields] for date in dates]
    ).T
    calendar, years = dates[0].calendar, (year - 1970).astype("M8[Y]")
    months = years.astype("M8[M]") + (month - 1) * _MONTH
    days = months.astype("M8[D]") + (day - 1) * _DAY
    if calendar == "360_day":
        length = ((years + _YEAR).astype("M8[D]") - years.astype("M8[D]")).astype(int)
        # Five or six days are added at even intervals, so that the seasons stay in their place.
        spread = years.astype("M8[D]") + (2 * day_of_year - 1) * length // 720 * _DAY
        days = months.astype("M8[D]") if len(set(months)) == len(months) > 1 else spread
        whole = np.unique(years)[:, None]
        lengths = ((whole + _YEAR).astype("M8[D]") - whole.astype("M8[D]")).astype(int)
        own = whole.astype("M8[D]") + (2 * np.arange(360) + 1) * lengths // 720 * _DAY
        added = np.setdiff1d(np.arange(days.min(), days.max(), _DAY), own)
    elif (spilt := days.astype("M8[M]") != months).any():
        raise InputError(
            f"{table.source} has the date {dates[spilt.argmax()]}, which only its {calendar} "
            "calendar knows. Convert it to the standard, noleap or 360_day calendar."
        )
    else:
        span = pd.DatetimeIndex(np.arange(days.min(), days.max(), _DAY))
        added = span[(span.month == 2) & (span.day == 29) & (calendar == "noleap")].to_numpy()
    if len(added):
        table.added_days = added.astype("M8[D]").astype(np.int64)
        table.warnings.append(
            f"{table.source}: {len(added)} days that the {calendar} calendar lacks were added. "
            "They have no precipitation or PET, so that the totals are kept."
        )
    return np.asarray(days + ((hour * 3600 + minute * 60 + second) % DAY).astype("m8[s]"))


def _labels(data: Any, dimension: str) -> list[list[str]]:
    """Each way in which a dimension's members are named, or else their numbers from 1."""
    naming = [
        variable
        for name, variable in data.variables.items()
        if variable.dims == (dimension,)
        if name == dimension
        or "cf_role" in variable.attrs
        or "gauge" in roles(str(name))
        or variable.dtype.kind in "SUO"
    ]
    # A dimension's own coordinate is often only a count beside the identifiers.
    identifiers = [variable for variable in naming if "cf_role" in variable.attrs]
    naming = [*identifiers, *(v for v in naming if v.dtype.kind in "SUO" or not identifiers)]
    return [
        [str(one.decode() if isinstance(one, bytes) else one).strip() for one in v.to_numpy()]
        for v in naming
    ] or [[str(number + 1) for number in range(data.sizes[dimension])]]


def _one_gauge(data: Any, along: str, options: Options) -> Any:
    series = [variable for variable in data.variables.values() if along in variable.dims]
    for dimension in {name for variable in series for name in variable.dims} - {along}:
        wanted = options.get("where", {}).get(dimension)
        if wanted is None and not grids.is_spatial(data, dimension):
            wanted = options.get("gauge") if _is_gauges(data, dimension) else None
        for labels in _labels(data, dimension) if wanted is not None else ():
            if bare(str(wanted)) in (plain := list(map(bare, labels))):
                data = data.isel({dimension: plain.index(bare(str(wanted)))})
                break
    return data


def _is_gauges(data: Any, dimension: str) -> bool:
    members = ("member", "number", "realization", "ensemble", "expver", "height", "level", "bnds")
    return not any(word in dimension.lower() for word in members)


def _choice(data: Any, source: str, name: str, dimension: str) -> InputError:
    if grids.is_spatial(data, dimension):
        return InputError(
            f"{source}: {name!r} is a grid. Give the catchment's --outline, or a --point as "
            "LATITUDE,LONGITUDE."
        )
    labels = _labels(data, dimension)[0]
    option = "--gauge" if _is_gauges(data, dimension) else f"--where {f'{dimension}={labels[0]}'!r}"
    return InputError(
        f"{source}: {name!r} has several values of {dimension!r}. Choose with {option} from: "
        f"{', '.join(map(repr, labels[:5]))}{', ...' * (len(labels) > 5)}."
    )

"""From sources to one Record."""

import os
import re
from collections.abc import Sequence
from dataclasses import fields, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.errors import InputError, unknown, warn
from hydrobit.records import evaporation
from hydrobit.records.axis import Axis, Series, on_clock, resample, splice, step_text
from hydrobit.records.checks import doubts
from hydrobit.records.columns import LARGEST_AREA, extract, given_unit, select_gauge
from hydrobit.records.formats import folders
from hydrobit.records.formats.dates import read_stamps, stamp_text
from hydrobit.records.formats.names import roles
from hydrobit.records.formats.sources import open_table
from hydrobit.records.formats.table import Floats, Table, listing
from hydrobit.records.options import Options
from hydrobit.records.record import VARIABLES, Origin, Record
from hydrobit.records.units import DAY, parse_unit

_WEEK = 7 * DAY


def read(*sources: Any, **options: Any) -> Record:
    """Read one catchment's weather and discharge, in mm per step and °C.

    Parameters
    ----------
    *sources
        Files, a data set's folder, pandas DataFrames or xarray Datasets, joined on their dates.
        A Record is returned as it is.
    **options
        The command's data options, such as `discharge="Q"`, `discharge_unit="m3/s"`, `area` in
        km², `latitude` and `fill=True`. `hydrobit.records.options.Options` lists them all.

    Raises
    ------
    InputError
        For data that cannot be right. What is only doubtful is in the record's `warnings`.
    """
    given = {name: value for name, value in options.items() if value is not None}
    if len(sources) == 1 and isinstance(sources[0], Record):
        if any(value is not False for value in given.values()):
            raise InputError(f"A Record is already read: give {', '.join(given)} with its source.")
        return sources[0]
    if not sources:
        raise InputError("There is nothing to read. Give the catchment's data files.")
    opened: list[Any] = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            opened.append(source)
        elif (path := Path(source).expanduser()).is_dir():
            files, known = folders.choose(path, _options(given))
            opened, given = [*opened, *files], known | given
        else:
            opened += folders.with_companions((path,)) if len(sources) == 1 else [path]
            given = folders.side_facts(path) | given
    settings = _options(given)
    tables = [open_table(source, settings) for source in opened]
    for fact in ("area", "latitude"):
        for value in (getattr(table, fact) for table in tables):
            given = given if value is None else {fact: value} | given
    name = folders.name_of(opened[0]) if isinstance(opened[0], Path) else "catchment"
    return _assemble(tables, _options(given), name)


def example(**options: Any) -> Record:
    """The Fulda at Grebenau, Germany, 1979 to 1988. From the spotpy package (MIT licence)."""
    path = Path(__file__).parent / "fulda" / "fulda.csv"
    return read(path, **{"area": 2976.41, "latitude": 51.0} | options)


def read_columns(
    path: str | Path, names: Sequence[str] = (), optional: Sequence[str] = (), **options: Any
) -> pd.DataFrame:
    """The named columns of a table as numbers, and those of `optional` that it has.

    Rows are in date order under a DatetimeIndex if the table has dates, and else as in the file.
    Without names the table must have one column of values, which is called `value`.
    """
    settings = _options(options)
    table = open_table(Path(path), settings, [*names, *optional])
    stamps = read_stamps(table, settings)
    rest = [column for column in table.columns if not stamps or column not in stamps.columns]
    found = {name: table.named(name) for name in (*names, *optional)} if names else {"value": rest}
    values = {}
    for name, columns in found.items():
        if len(columns) == 1:
            values[name] = table.numbers(columns[0], settings.missing)
            if name == "observed" and (negative := values[name] < 0).any():
                problem = "is a negative flow. Correct it, or empty the cell if it is a gap."
                raise table.fault(columns[0], negative.argmax(), problem)
        elif columns or name not in optional:
            wanted = f"one column named {name!r}" if names else "one column of values"
            raise InputError(f"{path} needs {wanted}. Its columns: {listing(table.columns)}.")
    frame = pd.DataFrame(values)
    if stamps is None:
        filled = np.any([column.filled() for column in table.columns], axis=0)
        # Only the empty lines at the end go: dropping another would shift the rows after it.
        frame = frame.iloc[: len(frame) - int(filled[::-1].argmax())]
    else:
        shift = 0 if stamps.offsets is None else stamps.offsets - stamps.offsets.min()
        dates = (stamps.clock - shift).astype("datetime64[s]").astype("datetime64[us]")
        frame = frame.set_axis(pd.DatetimeIndex(dates, name="date"))
        frame = frame[~frame.reset_index().duplicated().to_numpy()]
        if not frame.index.is_unique:
            moment = frame.index[frame.index.duplicated()][0]
            raise InputError(f"{path} has conflicting rows for {moment}. Keep one of them.")
        frame = frame.sort_index()
    for message in table.warnings:
        warn(message)
    return frame


def _options(given: dict[str, Any]) -> Options:
    known = [field.name for field in fields(Options)]
    for name in given.keys() - known:
        raise unknown("option", name, known)
    options = Options(**given)
    area: Any = options.area
    latitude: Any = options.latitude
    if area is not None and not (isinstance(area, Real) and float(area) > 0):
        raise InputError(f"--area is {area!r}. Give a positive number of km².")
    if area is not None and float(area) > LARGEST_AREA:
        raise InputError(
            f"--area {float(area):g} is larger than the Amazon basin and would give an impossible "
            "runoff ratio. Give it in km², not m²."
        )
    if latitude is not None and not (isinstance(latitude, Real) and abs(float(latitude)) <= 90):
        raise InputError(f"--latitude is {latitude!r}. Give degrees north, from -90 to 90.")
    for name, choices in (("date_order", ["dmy", "mdy", "ymd"]), ("decimal", [".", ","])):
        if given.get(name) not in (None, *choices):
            raise unknown(name.replace("_", " "), str(given[name]), choices)
    for variable in VARIABLES:
        given_unit(variable, options)
    return options


def _assemble(tables: list[Table], options: Options, name: str) -> Record:
    for variable in ("date", *VARIABLES):
        wanted = getattr(options, variable)
        if wanted in (None, "oudin") or any(table.named(str(wanted)) for table in tables):
            continue
        columns = listing(column for table in tables for column in table.columns)
        raise InputError(f"--{variable}: there is no column {wanted!r}. The columns: {columns}.")
    series, season = _gather(tables, options)
    notes = [message for table in tables for message in table.warnings]
    axis, series = _common_axis(series, options, notes)
    values = {variable: resample(one, axis, variable) for variable, one in series.items()}
    origins = {variable: one.origin for variable, one in series.items()}
    filled = {}
    for variable in (variable for variable in series if variable != "discharge"):
        if (gaps := np.isnan(values[variable])).any():
            values[variable] = _fill(values[variable], variable, axis, origins[variable], options)
            filled[variable] = int(gaps.sum())
            how = "zero" if variable == "precipitation" else "interpolation"
            notes.append(f"Missing values of {variable} filled by {how}: {filled[variable]}.")
    if "discharge" in values and np.isnan(values["discharge"]).all():
        raise InputError(
            f"{origins['discharge'].source} has no discharge from {axis.text(0)} to "
            f"{axis.text(axis.length - 1)}, where the record lies. Check the dates."
        )
    if "pet" not in values:
        if season and options.pet is None:
            whole = next(iter(series.values())).axis
            origins["pet"] = Origin(season.source, "pet", "mm/d")
            pet = Series(whole, evaporation.seasonal(season, whole), origins["pet"])
            values["pet"] = resample(pet, axis, "pet")
        elif "temperature" in values and options.latitude is not None:
            values["pet"] = evaporation.oudin(values["temperature"], axis, options.latitude)
            origins["pet"] = Origin("", "Oudin's formula", "mm")
        elif options.pet is not None:
            raise InputError("--pet oudin needs a column of temperature, and --latitude.")
        elif "temperature" in values:
            notes.append("There is no PET. Give --latitude to compute it from temperature.")

    present = [variable for variable in VARIABLES if variable in values]
    used = {origin.column for origin in origins.values()}
    headers = [column.header for table in tables for column in table.columns if column.is_numeric]
    record = Record(
        pd.DataFrame({variable: values[variable] for variable in present}, axis.index()),
        pd.Timedelta(seconds=axis.step),
        name,
        None if options.area is None else float(options.area),
        None if options.latitude is None else float(options.latitude),
        filled,
        origins={variable: origins[variable] for variable in present},
        unused=tuple(header for header in headers if not roles(header) and header not in used),
    )
    return replace(record, warnings=(*notes, *doubts(record)))


def _gather(tables: list[Table], options: Options) -> tuple[dict[str, Series], Table | None]:
    """Each variable from wherever it is, and HBV-light's undated evaporation if that is given."""
    pieces: dict[str, list[Series]] = {variable: [] for variable in VARIABLES}
    season = None
    for table in tables:
        select_gauge(table, options)
        lone = len(table.columns) == 1 and len(tables) > 1
        if stamps := read_stamps(table, options):
            found = extract(table, stamps, options)
            for variable, series in found.items():
                pieces[variable].append(series)
            if not found:
                message = (
                    f"{table.source}: no column was taken as precipitation, PET, temperature or "
                    "discharge. Name them with --precipitation, --pet, --temperature and "
                    f"--discharge. The columns: {listing(table.columns)}."
                )
                if len(tables) == 1 or not options.column_names:
                    raise InputError(message)
                table.warnings.append(message)
        elif lone and table.likely("pet"):
            season = table
        elif lone and re.search(r"(?i)(temp|t_mean)\.(txt|dat)$", table.source):
            table.warnings.append(f"{table.source}: HBV-light's mean temperatures are not used.")
        else:
            raise InputError(
                f"{table.source} has no column of dates. Add one, or name it with --date. "
                f"The columns: {listing(table.columns)}."
            )
    if not any(pieces.values()):
        raise InputError("There is no dated precipitation, PET, temperature or discharge to read.")
    return {name: splice(found, name) for name, found in pieces.items() if found}, season


def _common_axis(
    series: dict[str, Series], options: Options, notes: list[str]
) -> tuple[Axis, dict[str, Series]]:
    """The steps that all the weather covers. Discharge has no say unless it is alone."""
    axis = next(iter(series.values())).axis
    series = {variable: on_clock(one, axis.offset) for variable, one in series.items()}
    if options.step is not None:
        unit = parse_unit(f"mm/{options.step}")
        if not (unit and unit.seconds and axis.step <= unit.seconds <= DAY):
            raise InputError(
                f"--step is {options.step!r}. Give one from the data's {step_text(axis.step)} "
                "up to a day, such as 15min, 1h or 1d."
            )
        axis = replace(axis, start=0, step=unit.seconds)
    for variable, one in series.items():
        if one.axis.step > axis.step and variable == "discharge":
            raise InputError(
                f"{one.origin.source}: discharge has steps of {step_text(one.axis.step)}, longer "
                f"than the weather's. Give --step {one.axis.step // 60}min to aggregate it."
            )
        if one.axis.step > axis.step:
            notes.append(f"Each {step_text(one.axis.step)} of {variable} was spread evenly.")
    weather = [one for variable, one in series.items() if variable != "discharge"]
    spans = [_span(one) for one in weather] or [
        (one.axis.start, one.axis.end) for one in series.values()
    ]
    start, end = max(start for start, _ in spans), min(end for _, end in spans)
    if options.period is not None:
        first, last = _period(options.period)
        start, end = max(start, first), min(end, last)
    elif any(one.axis.start < start or one.axis.end > end for one in weather):
        notes.append(
            f"The weather is complete only from {stamp_text(start, axis.step)} to "
            f"{stamp_text(end - axis.step, axis.step)}. The rest was left out."
        )
    axis = axis.between(start, end)
    if not axis.length:
        covered = ", ".join(
            f"{variable} {one.axis.text(0)} to {one.axis.text(one.axis.length - 1)}"
            for variable, one in series.items()
        )
        within = f" within --period {options.period}" if options.period else ""
        raise InputError(f"The series share no time step{within}: {covered}.")
    return axis, series


def _span(series: Series) -> tuple[int, int]:
    """Over a week of empty cells at either end is a shorter series, and not a gap in it."""
    known, axis = ~np.isnan(series.values), series.axis
    before, after = int(known.argmax()) * axis.step, int(known[::-1].argmax()) * axis.step
    return axis.start + before * (before > _WEEK), axis.end - after * (after > _WEEK)


def _period(period: str) -> tuple[int, int]:
    try:
        start, end = str(period).split(":")
        first = np.datetime64(start.strip() or "0001")
        after = np.datetime64(end.strip() or "9998") + 1
    except ValueError as error:
        raise InputError(f"--period is {period!r}. Give it as 1990-01-01:1999-12-31.") from error
    return int(first.astype("M8[s]").astype(int)), int(after.astype("M8[s]").astype(int))


def _fill(values: Floats, variable: str, axis: Axis, origin: Origin, options: Options) -> Floats:
    gaps = np.isnan(values)
    if not options.fill or gaps.all():
        raise InputError(
            f"{origin.source}: {variable} in {origin.column!r} is missing on "
            f"{axis.text(gaps.argmax())} ({gaps.sum()} of {axis.length} steps). Complete it, "
            "give --fill to fill the gaps, or choose a complete --period."
        )
    filled = values.copy()
    between = np.interp(np.flatnonzero(gaps), np.flatnonzero(~gaps), values[~gaps])
    filled[gaps] = 0 if variable == "precipitation" else between
    return filled

"""From sources to one Record."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np
import pandas as pd

from hydrobit.errors import InputError, as_caller_spells
from hydrobit.records import evaporation
from hydrobit.records.axis import Axis, Series, on_clock, resample, splice, step_text
from hydrobit.records.checks import data_warnings
from hydrobit.records.columns import extract, option_for, select_gauge
from hydrobit.records.formats import folders
from hydrobit.records.formats.dates import read_stamps, stamp_text
from hydrobit.records.formats.names import roles
from hydrobit.records.formats.sources import open_table
from hydrobit.records.formats.table import Floats, Table, listing
from hydrobit.records.options import Options, named_columns
from hydrobit.records.period import period_span
from hydrobit.records.record import OUDIN, Origin, Record
from hydrobit.records.settings import checked
from hydrobit.records.units import DAY, parse_unit
from hydrobit.records.variables import VARIABLES, Variable, variable
from hydrobit.runtime.keywords import File

if TYPE_CHECKING:
    import xarray

Source: TypeAlias = "Record | File | pd.DataFrame | pd.Series[float] | xarray.Dataset"
EXAMPLE = Path(__file__).parent / "fulda" / "fulda.csv"
EXAMPLE_FACTS = Options(area=2976.41, latitude=51.0)
_WEEK = 7 * DAY


def read(*sources: Source, **options: Unpack[Options]) -> Record:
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
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if len(sources) == 1 and isinstance(sources[0], Record):
        if any(value is not False and value != {} for value in given.values()):
            raise InputError(f"A Record is already read: give {', '.join(given)} with its source.")
        return sources[0]
    if not sources:
        raise InputError("There is nothing to read. Give the catchment's data files.")
    opened: list[Any] = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            opened.append(source)
        elif (path := Path(source).expanduser()).is_dir():
            files, known = folders.choose(path, checked(given))
            opened, given = [*opened, *files], overlaid(known, given)
        else:
            opened += folders.with_companions((path,)) if len(sources) == 1 else [path]
            given = overlaid(folders.side_facts(path), given)
    settings = checked(given)
    tables = [open_table(source, settings) for source in opened]
    for fact in ("area", "latitude"):
        for value in (getattr(table, fact) for table in tables):
            given = given if value is None else {fact: value} | given
    name = folders.name_of(opened[0]) if isinstance(opened[0], Path) else "catchment"
    if "attributes" in given:
        if name not in (listed := folders.attribute_table(Path(given["attributes"]))):
            raise InputError(f"{given['attributes']} has no row with the id {name!r}.")
        given = overlaid(listed[name], given)
    return _assemble(tables, checked(given), name)


def overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Both sets of options and of attributes. Those above win."""
    return {
        **below,
        **above,
        "attribute": {**below.get("attribute", {}), **above.get("attribute", {})},
    }


def example(**options: Unpack[Options]) -> Record:
    """The Fulda at Grebenau, Germany, 1979 to 1988. From the spotpy package (MIT licence)."""
    return read(EXAMPLE, **EXAMPLE_FACTS | options)


def _assemble(tables: list[Table], options: Options, name: str) -> Record:
    for role, header in named_columns(options).items():
        if header != "oudin" and not any(table.named(header) for table in tables):
            columns = listing(column for table in tables for column in table.columns)
            raise InputError(
                f"{option_for(role)}: there is no column {header!r}. The columns: {columns}."
            )
    series, season = _gather(tables, options)
    notes = [message for table in tables for message in table.warnings]
    axis, series = _common_axis(series, options, notes)
    values = {key: resample(one, axis, variable(key)) for key, one in series.items()}
    origins = {key: one.origin for key, one in series.items()}
    filled = {}
    for known in (variable(key) for key in series if not variable(key).is_observation):
        if (gaps := np.isnan(values[key := known.name])).any():
            values[key] = _fill(values[key], known, axis, origins[key], options)
            filled[key] = int(gaps.sum())
            notes.append(f"Missing values of {key} filled by {known.gaps}: {filled[key]}.")
    if "discharge" in values and np.isnan(values["discharge"]).all():
        raise InputError(
            f"{origins['discharge'].source} has no discharge from {axis.text(0)} to "
            f"{axis.text(axis.length - 1)}, where the record lies. Check the dates."
        )
    area, latitude = options.get("area"), options.get("latitude")
    if "pet" not in values:
        if season and "pet" not in options:
            whole = next(iter(series.values())).axis
            origins["pet"] = Origin((season.source,), "pet", "mm/d")
            pet = Series(whole, evaporation.seasonal(season, whole), origins["pet"])
            values["pet"] = resample(pet, axis, variable("pet"))
        elif "temperature" in values and latitude is not None:
            temperature = pd.Series(values["temperature"], axis.index())
            values["pet"] = evaporation.oudin(temperature, axis.step / DAY, latitude)
            origins["pet"] = Origin((), OUDIN, "mm")
        elif "pet" in options:
            raise InputError("--pet oudin needs a column of temperature, and --latitude.")
        elif "temperature" in values:
            notes.append("There is no PET. Give --latitude to compute it from temperature.")

    present = [key for key in {**VARIABLES, **values} if key in values]
    used = {origin.column for origin in origins.values()}
    headers = [column.header for table in tables for column in table.columns if column.is_numeric]
    record = Record(
        pd.DataFrame({key: values[key] for key in present}, axis.index()),
        pd.Timedelta(seconds=axis.step),
        name,
        None if area is None else float(area),
        None if latitude is None else float(latitude),
        filled,
        origins={key: origins[key] for key in present},
        unused=tuple(header for header in headers if not roles(header) and header not in used),
        attributes={key: float(value) for key, value in options.get("attribute", {}).items()},
    )
    return replace(record, warnings=tuple(map(as_caller_spells, (*notes, *data_warnings(record)))))


def _gather(tables: list[Table], options: Options) -> tuple[dict[str, Series], Table | None]:
    """Each variable from wherever it is, and HBV-light's undated evaporation if that is given."""
    pieces: dict[str, list[Series]] = {name: [] for name in (*VARIABLES, *options.get("input", {}))}
    season = None
    for table in tables:
        select_gauge(table, options)
        lone = len(table.columns) == 1 and len(tables) > 1
        if stamps := read_stamps(table, options):
            found = extract(table, stamps, options)
            for name, series in found.items():
                pieces[name].append(series)
            if not found:
                message = (
                    f"{table.source}: no column was taken as precipitation, PET, temperature or "
                    "discharge. Name them with --precipitation, --pet, --temperature and "
                    f"--discharge. The columns: {listing(table.columns)}."
                )
                if len(tables) == 1 or not named_columns(options).values():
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
    return {name: splice(found, variable(name)) for name, found in pieces.items() if found}, season


def _common_axis(
    series: dict[str, Series], options: Options, notes: list[str]
) -> tuple[Axis, dict[str, Series]]:
    """The steps that all the weather covers. Discharge has no say unless it is alone."""
    axis = next(iter(series.values())).axis
    series = {name: on_clock(one, axis.offset) for name, one in series.items()}
    if options.get("step") is not None:
        unit = parse_unit(f"mm/{options['step']}")
        if not (unit and unit.seconds and axis.step <= unit.seconds <= DAY):
            raise InputError(
                f"--step is {options['step']!r}. Give one from the data's {step_text(axis.step)} "
                "up to a day, such as 15min, 1h or 1d."
            )
        axis = replace(axis, start=0, step=unit.seconds)
    for name, one in series.items():
        if one.axis.step > axis.step and variable(name).is_observation:
            raise InputError(
                f"{one.origin.source}: {name} has steps of {step_text(one.axis.step)}, longer "
                f"than the weather's. Give --step {one.axis.step // 60}min to aggregate it."
            )
        if one.axis.step > axis.step:
            notes.append(f"Each {step_text(one.axis.step)} of {name} was spread evenly.")
    weather = [one for name, one in series.items() if not variable(name).is_observation]
    spans = [_span(one) for one in weather] or [
        (one.axis.start, one.axis.end) for one in series.values()
    ]
    start, end = max(start for start, _ in spans), min(end for _, end in spans)
    if options.get("period") is not None:
        first, last = period_span(str(options["period"]), "--period")
        start, end = max(start, first), min(end, last)
    elif any(one.axis.start < start or one.axis.end > end for one in weather):
        notes.append(
            f"The weather is complete only from {stamp_text(start, axis.step)} to "
            f"{stamp_text(end - axis.step, axis.step)}. The rest was left out."
        )
    axis = axis.between(start, end)
    if not axis.length:
        covered = ", ".join(
            f"{name} {one.axis.text(0)} to {one.axis.text(one.axis.length - 1)}"
            for name, one in series.items()
        )
        within = f" within --period {options['period']}" if options.get("period") else ""
        raise InputError(f"The series share no time step{within}: {covered}.")
    return axis, series


def _span(series: Series) -> tuple[int, int]:
    """Over a week of empty cells at either end is a shorter series, and not a gap in it."""
    known, axis = ~np.isnan(series.values), series.axis
    before, after = int(known.argmax()) * axis.step, int(known[::-1].argmax()) * axis.step
    return axis.start + before * (before > _WEEK), axis.end - after * (after > _WEEK)


def _fill(values: Floats, known: Variable, axis: Axis, origin: Origin, options: Options) -> Floats:
    gaps = np.isnan(values)
    if not options.get("fill") or gaps.all():
        raise InputError(
            f"{origin.source}: {known.name} in {origin.column!r} is missing on "
            f"{axis.text(gaps.argmax())} ({gaps.sum()} of {axis.length} steps). Complete it, "
            "give --fill to fill the gaps, or choose a complete --period."
        )
    filled = values.copy()
    between = np.interp(np.flatnonzero(gaps), np.flatnonzero(~gaps), values[~gaps])
    filled[gaps] = 0 if known.gaps == "zero" else between
    return filled

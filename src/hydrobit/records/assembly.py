"""From tables to one Record: each variable from wherever it is, on one time axis."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from hydrobit.errors import InputError, as_caller_spells
from hydrobit.records import evaporation, rain_records
from hydrobit.records.axis import Axis, Series, on_clock, resample, splice, step_text
from hydrobit.records.checks import data_warnings
from hydrobit.records.columns import DatedTable
from hydrobit.records.formats.dates import read_stamps, stamp_text
from hydrobit.records.formats.months import by_day
from hydrobit.records.formats.table import Floats, Table, listing
from hydrobit.records.options import Options, each, inflow_areas, named_columns, option_for
from hydrobit.records.period import period_span
from hydrobit.records.record import OUDIN, PET_FORMULAS, Origin, Record
from hydrobit.records.selection import find
from hydrobit.records.units import DAY, parse_unit
from hydrobit.records.variables import VARIABLES, Variable, numbered, series_of, variable

_WEEK = 7 * DAY


@dataclass
class _Needs:
    """The variables that must be sound, or None for all. Any other is left out if it is not."""

    names: set[str] | None
    asked: set[str]
    """Those that an option asks for. Only so is a spare variable among all."""
    faults: dict[str, InputError] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self.asked or (
            not variable(name).spare if self.names is None else name in self.names
        )

    def add(self, name: str) -> None:
        if name in self.faults:
            raise self.faults[name]
        self.names = None if self.names is None else {*self.names, name}

    @contextmanager
    def sparing(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if name in self:
                raise
            self.faults[name] = error


def assemble(
    tables: list[Table], options: Options, name: str, needed: Collection[str] | None
) -> Record:
    formula = PET_FORMULAS.get(str(options.get("pet")))
    asked = {name for name in named_columns(options) if variable(name).spare and needed is None}
    asked |= {"tmin", "tmax"} if formula == PET_FORMULAS["hargreaves"] else set()
    needs = _Needs(None if needed is None else set(needed), asked)
    dated, season = _dated(tables, options)
    series = _gather(dated, options, needs)
    area, latitude = options.get("area"), options.get("latitude")
    season = None if "pet" in options else season
    if "pet" in needs and "pet" not in series and not season:
        needs.add("temperature")  # PET may be computed from it, here or by a saved result.
    notes = [message for table in tables for message in table.warnings]
    axis = _common_axis(
        {k: one for k, one in series.items() if k in needs} or series, options, notes
    )
    values, filled = {}, {}
    origins = {
        k: replace(one.origin, named=k in named_columns(options)) for k, one in series.items()
    }
    gaps_covered = _cover_gaps(series, axis, notes)
    for key, one in series.items():
        with needs.sparing(key):
            known = variable(key)
            found = _on_axis(one, axis, known, notes)
            if not known.is_observation and (gaps := int(np.isnan(found).sum())):
                found, filled[key] = _fill(found, one, known, axis, options), gaps
                notes.append(f"Missing values of {key} filled by {known.gaps}: {gaps}.")
            values[key] = found
    with needs.sparing("pet"):
        computed = "pet" not in series and "pet" not in needs.faults
        if computed and season:
            whole = next(iter(series.values())).axis
            origins["pet"] = Origin((season.source,), "pet", "mm/d")
            pet = Series(whole, evaporation.seasonal(season, whole), origins["pet"])
            values["pet"] = resample(pet, axis, variable("pet"))
        elif computed and "temperature" in values and latitude is not None:
            origins["pet"] = Origin((), formula or OUDIN, "mm")
            values["pet"] = _computed_pet(
                pd.DataFrame(values, axis.index()), axis, latitude, formula
            )
        elif computed and "pet" in options:
            raise InputError(f"--pet {options['pet']} needs temperature, and --latitude.")
        elif computed and "temperature" in values:
            notes.append("There is no PET. Give --latitude to compute it from temperature.")

    present = [key for key in {**VARIABLES, **values} if key in values]
    record = Record(
        pd.DataFrame({key: values[key] for key in present}, axis.index()),
        pd.Timedelta(seconds=axis.step),
        name,
        None if area is None else float(area),
        None if latitude is None else float(latitude),
        filled,
        origins={key: origins[key] for key in present},
        unused=tuple(dict.fromkeys(label for table in dated for label in table.unused())),
        attributes={key: float(value) for key, value in options.get("attribute", {}).items()}
        | {numbered("inflow_area", n): km2 for n, km2 in enumerate(inflow_areas(options), 1)},
        covered=gaps_covered,
    )
    return _checked(record, needs, notes)


def _computed_pet(
    weather: pd.DataFrame, axis: Axis, latitude: float, formula: str | None
) -> Floats:
    if formula in (None, OUDIN):
        return evaporation.oudin(weather["temperature"], axis.step / DAY, latitude)
    if axis.step < DAY:  # The steps show each day's range themselves.
        weather = weather.assign(
            **{end: weather.get(end, weather["temperature"]) for end in ("tmin", "tmax")}
        )
    if not {"tmin", "tmax"} <= {*weather}:
        raise InputError("--pet hargreaves needs --tmin and --tmax.")
    return evaporation.hargreaves(weather, axis.step / DAY, latitude)


def _cover_gaps(
    series: dict[str, Series], axis: Axis, notes: list[str]
) -> dict[str, pd.DatetimeIndex]:
    """Let the rain records cover each other's gaps, and return the dates of those gaps."""
    if len(names := series_of("precipitation", series)) < 2:
        return {}
    on_axis = {name: _on_axis(series[name], axis, variable(name), notes) for name in names}
    rain, found = pd.DataFrame(on_axis, axis.index()), {}
    whole = rain_records.covered(rain, rain_records.ratios(rain))
    for name in names:
        origin, gaps = series[name].origin, rain[name].isna() & whole[name].notna()
        if rain[name].isna().all():
            raise InputError(
                f"{origin.source}: {origin.column!r} has no value from {axis.text(0)} to "
                f"{axis.text(axis.length - 1)}, where the record lies. Check its dates."
            )
        series[name] = Series(axis, whole[name].to_numpy(), origin)
        if gaps.any():
            found[name] = axis.index()[gaps]
            notes.append(f"The other rain records cover {gaps.sum():,} gaps in {origin.column!r}.")
    return found


def _checked(record: Record, needs: _Needs, notes: list[str]) -> Record:
    # A wrong temperature makes a wrong PET, so it is blamed first.
    for name in sorted(record.origins, key=lambda name: variable(name).kind != "temperature"):
        with needs.sparing(name):
            notes += list(data_warnings(record, name))
    if faulty := [name for name in record.origins if name in needs.faults]:
        record = replace(
            record,
            data=record.data.drop(columns=faulty),
            origins={name: one for name, one in record.origins.items() if name not in faulty},
        )
    notes += [
        f"The model uses no {name}, so it was left out for this fault: {fault.args[0]}"
        for name, fault in needs.faults.items()
    ]
    return replace(record, warnings=tuple(map(as_caller_spells, dict.fromkeys(notes))))


def _dated(tables: list[Table], options: Options) -> tuple[list[DatedTable], Table | None]:
    """The tables that have dates, and undated means of evaporation if those are given."""
    if date := named_columns(options).get("date"):
        find(tables, date, "--date", ",")
    dated, season = [], None
    for table in tables:
        if stamps := read_stamps(table, options):
            dated.append(DatedTable(table, by_day(table, stamps), options))
        elif len(tables) > 1 and table.likely("pet") and len(table.columns) <= 2:
            season = table
        elif len(tables) > 1 and re.search(r"(?i)(temp|t_mean)\.(txt|dat)$", table.source):
            table.warnings.append(f"{table.source}: HBV-light's mean temperatures are not used.")
        else:
            raise InputError(
                f"{table.source} has no column of dates. Add one, or name it with --date, or "
                f"several as in --date 1,2,3. The columns: {listing(table.columns)}."
            )
    for name, header in named_columns(options).items():
        if name != "date" and header not in PET_FORMULAS:
            find(tables, header, option_for(name), "+")
    for header in each(options.get("accumulated")):
        if header != "none":
            find(tables, header, "--accumulated")
    return dated, season


def _gather(dated: list[DatedTable], options: Options, needs: _Needs) -> dict[str, Series]:
    named = named_columns(options)
    known = [variable(name) for name in {**VARIABLES, **named} if name != "date"]
    if not all(any(table.names(one) for table in dated) for one in known if one.spare):
        known = [one for one in known if not one.spare or one.name in needs]  # One end is no range.
    nameless = [table for table in dated if not any(map(table.names, known))]
    lacking = [one.name for one in known if not any(table.names(one) for table in dated)]
    for table in nameless:
        table.adopt([name for name in lacking if f"{name}_unit" in options])
    for table in (table for table in nameless if not table.subject):
        unread = "".join(f", {name!r}" for name in table.table.unread)
        message = (
            f"{table.table.source}: no column was taken as precipitation, PET, temperature or "
            "discharge. Name them with --precipitation, --pet, --temperature and --discharge, and "
            "any unit but mm and °C as with --discharge-unit. The columns: "
            f"{listing(table.table.columns)}{unread}."
        )
        if len(dated) == 1 or not named:
            raise InputError(message)
        table.table.warnings.append(message)
    series = {}
    for one in known:
        with needs.sparing(one.name):
            if pieces := [piece for table in dated if (piece := table.series(one))]:
                series[one.name] = splice(pieces, one)
            elif named.get(one.name, "oudin") not in PET_FORMULAS:
                source = next(table.table.source for table in dated if table.names(one))
                raise InputError(
                    f"{source}: the column {named[one.name]!r} is empty. Name another with "
                    f"{option_for(one.name)}, or download it again."
                )
    if not series:
        empty = (f" {note}" for table in dated for note in table.table.warnings if "empty" in note)
        raise next(iter(needs.faults.values()), None) or InputError(
            f"There is no dated precipitation, PET, temperature or discharge.{''.join(empty)}"
        )
    return series


def _on_axis(series: Series, axis: Axis, known: Variable, notes: list[str]) -> Floats:
    step, source = series.axis.step, series.origin.source
    if step < axis.step and known.spare:
        raise InputError(f"{source}: the mean of {known.name} over a longer step is no extreme.")
    if step > axis.step and known.is_observation and known.volume:
        raise InputError(
            f"{source}: {known.name} has steps of {step_text(step)}, longer than the weather's. "
            f"Give --step {step // 60}min to aggregate the weather."
        )
    if step > axis.step:
        notes.append(f"Each {step_text(step)} of {known.name} was spread evenly.")
    values = resample(on_clock(series, axis.offset), axis, known)
    if known.is_observation and np.isnan(values).all():
        first, last = np.flatnonzero(~np.isnan(series.values))[[0, -1]]
        raise InputError(
            f"{source} has {known.name} from {series.axis.text(first)} to "
            f"{series.axis.text(last)}, and none from {axis.text(0)} to "
            f"{axis.text(axis.length - 1)}, where the record lies. Check the dates."
        )
    return values


def _common_axis(series: dict[str, Series], options: Options, notes: list[str]) -> Axis:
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
    weather = [one for name, one in series.items() if not variable(name).is_observation]
    own = {name: _span(one) for name, one in series.items() if not variable(name).is_observation}
    if rain := [own.pop(name) for name in series_of("precipitation", own)]:
        own["precipitation"] = min(start for start, _ in rain), max(end for _, end in rain)
    spans = [*own.values()] or [(one.axis.start, one.axis.end) for one in series.values()]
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
    return axis


def _span(series: Series) -> tuple[int, int]:
    """Over a week of empty cells at either end is a shorter series, and not a gap in it."""
    known, axis = ~np.isnan(series.values), series.axis
    before, after = int(known.argmax()) * axis.step, int(known[::-1].argmax()) * axis.step
    return axis.start + before * (before > _WEEK), axis.end - after * (after > _WEEK)


def _fill(values: Floats, series: Series, known: Variable, axis: Axis, options: Options) -> Floats:
    gaps, origin = np.isnan(values), series.origin
    if not options.get("fill") or gaps.all():
        raise InputError(
            f"{origin.source}: {known.name} in {origin.column!r} is missing on "
            f"{axis.text(gaps.argmax())} ({gaps.sum()} of {axis.length} steps). Complete it, "
            "give --fill to fill the gaps, or choose a complete --period."
        )
    if known.gaps == "zero":  # A longer step keeps the water of the readings that it has.
        zeroed = replace(on_clock(series, axis.offset), values=np.nan_to_num(series.values))
        return np.nan_to_num(resample(zeroed, axis, known))
    steps = np.arange(len(values))
    return np.where(gaps, np.interp(steps, steps[~gaps], values[~gaps]), values)

"""What the uses of a saved result share: its calibration flows, and data that continue it."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError
from hydrobit.records import Record
from hydrobit.records.axis import step_text
from hydrobit.records.variables import variable
from hydrobit.results.folder import FILES
from hydrobit.results.new_weather import YEAR
from hydrobit.results.result import Result
from hydrobit.results.weather import Data, weather_to_run, with_inflow_areas
from hydrobit.runtime.keywords import File


def opened(result: Result | File) -> Result:
    if isinstance(result, Result):
        return result
    if not isinstance(result, str | PathLike):
        raise InputError(f"Give a result or its folder, not a {type(result).__name__}.")
    path = Path(result)
    return Result.load(path.parent if path.name == "model.toml" else path)


def files_of(result: object, *data: object) -> list[Path]:
    """The files that a use reads, and so must never write."""
    files = [Path(result, name) for name in FILES] if isinstance(result, str | PathLike) else []
    for one in data:
        if isinstance(one, str | PathLike):
            files.append(Path(one))
        elif isinstance(one, list | tuple | dict):
            files += files_of(None, *(one.values() if isinstance(one, dict) else one))
    return files


def observed_in(record: Record) -> Array:
    flow = record.discharge
    return np.full(len(record), np.nan) if flow is None else flow.to_numpy(float)


def calibration_flows(result: Result, purpose: str = "") -> Array:
    """The observed flow, with gaps outside calibration. With a `purpose`, there must be some."""
    flow = np.where(result.period == "calibration", observed_in(result.record), np.nan)
    if purpose and np.isnan(flow).all():
        raise InputError(
            f"{purpose} needs the model's errors, and this result was made without observed "
            "discharge. Fit it to a record with discharge, or use simulate."
        )
    return flow


def read_for(result: Result, data: Data, options: Mapping[str, Any]) -> Record:
    """Data at the result's step, with all that its models read, in its catchment."""
    own, first = result.record, data[0] if isinstance(data, list | tuple) and data else data
    facts: dict[str, Any] = (
        {} if isinstance(first, Record) else {"area": own.area, "latitude": own.latitude}
    )
    given = {name: value for name, value in options.items() if value is not None}
    record = weather_to_run(
        data, with_inflow_areas(facts | given, data, own), result.ensemble, own.step, ["discharge"]
    )
    if record.step != own.step:
        steps = [step_text(int(one.step.total_seconds())) for one in (record, own)]
        raise InputError(
            f"The data have steps of {steps[0]}, and the result has steps of {steps[1]}. "
            "Give data at the result's step. Shorter steps can be aggregated with --step."
        )
    return replace(record, area=record.area or own.area)


def accepted(result: Result, records: list[Record]) -> list[Record]:
    """The records, with the kind of PET that the result was fitted to, and no input lacking."""
    records = result.fitted.accept_all(records)
    for name, record in product(inputs_read(result), records):
        if name not in record.data:
            raise InputError(
                f"The result needs {name}, which {record.name} lacks. {variable(name).remedy}"
            )
    return records


def inputs_read(result: Result) -> list[str]:
    return sorted(result.ensemble.weather)


def continued(result: Result, record: Record) -> Record:
    """The record, after the weather that brings the result's stores to its start.

    That is the result's own record where the two join. Otherwise the record warms up on a copy of
    its first year.
    """
    own, names = result.record, [*inputs_read(result), "discharge"]
    row = (record.dates[0] - own.dates[0]) / own.step
    if row.is_integer() and 0 <= row <= len(own):
        before = own.data.iloc[: int(row)]
    elif len(record) >= (year := round(YEAR / record.step)):
        before = record.data.iloc[:year].assign(discharge=np.nan).shift(-year, record.step)
    else:
        raise InputError(
            f"The data start on {stamp(record.dates[0])}, and do not join the result's record, "
            f"which ends on {stamp(own.dates[-1])}. Give the weather in between, or at least "
            "a year of data to warm up on."
        )
    parts = [part.reindex(columns=names) for part in (before, record.data)]
    return replace(record, data=pd.concat(parts))


def record_for(result: Result, data: Data | None, options: Mapping[str, Any]) -> Record:
    """The data, ready to run. Without any, the result's own record, which may lack its area."""
    if data is not None:
        return accepted(result, [read_for(result, data, options)])[0]
    if idle := [name for name, value in options.items() if value and name != "area"]:
        raise InputError(f"--{idle[0].replace('_', '-')} is for reading data, and none are given.")
    if (area := options.get("area")) is not None and not 0 < area < np.inf:
        raise InputError(f"--area is {area!r}. Give a positive number of km².")
    return replace(result.record, area=area or result.record.area)


def gauged_record(result: Result, data: Data | None, options: Mapping[str, Any]) -> Record:
    record = record_for(result, data, options)
    if np.isnan(observed_in(record)).all():
        raise InputError(
            "This needs observed flows, which the data lack. Name them with --discharge."
        )
    return record


def named_weather(weather: Any) -> dict[str, Data]:
    """Each item of a dict or a list is one series. Files lend their names, unless two share one."""
    if not isinstance(weather, Mapping):
        items = weather if isinstance(weather, list | tuple) else [weather]
        stems = {Path(one).stem: one for one in items if isinstance(one, str | PathLike)}
        weather = stems if len(stems) == len(items) else dict(enumerate(items, 1))
    if not weather:
        raise InputError("--weather holds nothing. Give at least one series.")
    return {str(name): data for name, data in weather.items()}


def stamp(date: pd.Timestamp) -> str:
    return str(date).removesuffix(" 00:00:00")

"""A daily job's saved state: the weather and the flows that have come since the fit.

Replaying them gives every store of every lane exactly, in a fraction of a second. Unlike saved
stores, they let a job be run twice, and take observations that come late or are revised.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.errors import InputError, warn
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.records.formats.sources import open_table
from hydrobit.records.options import Options
from hydrobit.results.result import Result
from hydrobit.results.weather import Data
from hydrobit.runtime.files import to_json
from hydrobit.runtime.keywords import only
from hydrobit.uses.saved import accepted, inputs_read, observed_in, read_for, record_for, stamp
lazy from hydrobit.runtime.schema import blaming, migrated

FORMAT = 1


def journal_of(
    result: Result, state: Path | None, past: Data | None, options: Mapping[str, Any]
) -> Record:
    """The saved state, with the past written over it. Without either, the record's last step."""
    own, names = result.record, [*inputs_read(result), "discharge"]
    saved = _load(result, state) if state else None
    if past is None:
        data = own.data.iloc[-1:] if saved is None else saved
        area = record_for(result, None, {"area": options.get("area")}).area
        return replace(own, data=data.reindex(columns=names), area=area)
    (record,) = accepted(result, [_read_leniently(result, past, options)])
    data = record.data.reindex(columns=names)
    if saved is not None:
        data = data.combine_first(saved)[names]
        if (np.diff(data.index) != own.step).any():
            raise InputError(
                f"The state runs from {stamp(saved.index[0])} to {stamp(saved.index[-1])}, and the "
                f"past starts on {stamp(record.dates[0])}. Give the weather in between."
            )
    return replace(record, data=data)


def to_text(result: Result, journal: Record) -> str:
    values = {name: column.to_numpy() for name, column in journal.data.items()}
    start = journal.dates[0].isoformat()
    return to_json({"format": FORMAT, "record": result.record.digest, "start": start, **values})


def _load(result: Result, path: Path) -> pd.DataFrame:
    with blaming(path):
        saved = migrated(json.loads(path.read_bytes()), (), FORMAT)
        if saved.get("record") != result.record.digest:
            raise InputError("It is not a state that forecast saved for this result.")
        data = pd.DataFrame({n: saved[n] for n in (*inputs_read(result), "discharge")}, dtype=float)
        if data.empty:
            raise InputError("It holds no steps.")
        dates = pd.date_range(saved["start"], periods=len(data), freq=result.record.step)
        return data.set_axis(dates.rename("date"))


def _read_leniently(result: Result, past: Data, options: Mapping[str, Any]) -> Record:
    """The reader refuses an impossible flow, which must not stop a job that nobody watches."""
    try:
        return read_for(result, past, options)
    except InputError:
        sources = past if isinstance(past, list | tuple) else [past]
        cleaned = [_without_impossible_flows(result, source, options) for source in sources]
        return read_for(result, cleaned, options)


def _without_impossible_flows(result: Result, source: Any, options: Mapping[str, Any]) -> Any:
    if isinstance(source, Record) or (isinstance(source, str | PathLike) and Path(source).is_dir()):
        return source
    opened = Path(source) if isinstance(source, str | PathLike) else source
    table, named = open_table(opened, only(Options, options)), options.get("discharge")
    catchment = replace(result.record, area=options.get("area") or result.record.area)
    mended = {}
    for column in table.named(str(named)) if named else table.likely("discharge"):
        unit = FlowUnit.of(catchment, options.get("discharge_unit") or column.stated_unit)
        flow = table.numbers(column)
        wrong = (flow < 0) | (flow > 3 * np.fmax.reduce(observed_in(result.record)) * unit.factor)
        # Where most are wrong, it is the unit, which the user must be told of.
        if 0 < wrong.sum() <= max(len(flow) / 2, 5):
            warn(f"{table.source}: impossible flows are taken as gaps: {wrong.sum()}.")
            mended[column] = column.cells.mask(wrong)
    if not mended:
        return source
    headers = (f"{c.header} ({c.unit})" if c.unit else c.header for c in table.columns)
    cells = (mended.get(column, column.cells).to_numpy() for column in table.columns)
    return pd.DataFrame(dict(zip(headers, cells, strict=True)))

"""Columns that are read as they stand, such as the flows that another program simulated."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from hydrobit.errors import InputError, warn
from hydrobit.records.axis import conflict_remedy, usual_step
from hydrobit.records.formats.dates import read_stamps
from hydrobit.records.formats.names import key
from hydrobit.records.formats.sources import open_table
from hydrobit.records.formats.table import Table, listing
from hydrobit.records.options import Options, TableOptions
from hydrobit.records.selection import select
from hydrobit.records.settings import checked
from hydrobit.records.units import DAY, parse_unit


def read_columns(
    path: str | Path,
    names: Sequence[str] = (),
    optional: Sequence[str] = (),
    **options: Unpack[Options],
) -> pd.DataFrame:
    """The named columns of a table as numbers, and those of `optional` that it has.

    Rows are in date order under a DatetimeIndex if the table has dates, and else as in the file.
    Without names the table must have one column of values, which is called `value`.
    """
    return _read(path, names, optional, checked(options))[0]


def read_flows(
    path: str | Path, observed: str, simulated: str, **options: Unpack[TableOptions]
) -> pd.DataFrame:
    """The columns `observed` and `simulated`. If their units differ, both are in mm per step."""
    names = {"observed": observed, "simulated": simulated}
    frame, table = _read(path, list(names.values()), (), checked(options))
    flows = pd.DataFrame({role: frame[name] for role, name in names.items()})
    first, second = pair = [table.named(name)[0] for name in names.values()]
    units = [parse_unit(column.stated_unit) for column in pair]
    if key(first.stated_unit) == key(second.stated_unit):
        return flows
    if units[0] and units[1]:
        dated = isinstance(flows.index, pd.DatetimeIndex)
        step = usual_step(flows.index.to_numpy("M8[s]").astype(np.int64)) if dated else DAY
        if replace(units[0], text="") != replace(units[1], text=""):
            for role, column, unit in zip(names, pair, (units[0], units[1]), strict=True):
                where = f"{path}: {column.header!r}"
                flows[role] *= unit.to_millimetres(step, options.get("area") or table.area, where)
    elif any(units):
        message = (
            f"{path}: {first.header!r} and {second.header!r} do not both state a known unit. "
            "Add it to the header, as in 'simulated (mm/d)'."
        )
        low, high = sorted(flows.dropna().mean())
        if high > 2 * low:
            raise InputError(message)
        warn(message)
    return flows


def _read(
    path: str | Path, names: Sequence[str], optional: Sequence[str], settings: Options
) -> tuple[pd.DataFrame, Table]:
    table = open_table(Path(path), settings, [*names, *optional])
    select([table], settings)
    stamps = read_stamps(table, settings)
    rest = [column for column in table.columns if not stamps or column not in stamps.columns]
    found = {name: table.named(name) for name in (*names, *optional)} if names else {"value": rest}
    values = {}
    for name, columns in found.items():
        if len(columns) == 1:
            values[name] = table.numbers(columns[0])
            if name == "observed" and (negative := values[name] < 0).any():
                problem = f"is a negative flow. {table.gap_remedy(columns[0], negative.argmax())}"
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
            remedy = conflict_remedy(table, stamps.clock)
            raise InputError(f"{path} has conflicting rows for {moment}. {remedy}")
        frame = frame.sort_index()
    for message in table.warnings:
        warn(message)
    return frame, table

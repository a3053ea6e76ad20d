"""From sources to one Record."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records.record import VARIABLES, Record


def read(*sources: Any, **options: Any) -> Record:
    (source,) = sources
    if isinstance(source, Record):
        return source
    name = "catchment" if isinstance(source, pd.DataFrame) else Path(source).stem
    table = source if isinstance(source, pd.DataFrame) else read_columns(source, VARIABLES)
    if "date" in table:
        table = table.set_index("date")
    data = table[[variable for variable in VARIABLES if variable in table]].astype(float)
    data.index = dates = pd.DatetimeIndex(data.index, name="date")
    return Record(data, dates[1] - dates[0], name, options.get("area"), options.get("latitude"))


def read_columns(path: str | Path, names: Sequence[str] = (), optional: Sequence[str] = ()) -> Any:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file.")
    table = pd.read_csv(path, float_precision="round_trip", header=0 if names else None)
    if "date" in table:
        table = table.set_index(pd.to_datetime(table.pop("date")))
    return table[[name for name in (*names, *optional) if name in table]] if names else table


def example() -> Record:
    return read(Path(__file__).parent / "fulda" / "fulda.csv", area=2976.41, latitude=51.0)

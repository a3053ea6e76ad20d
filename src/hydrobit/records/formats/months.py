"""Tables with a row for each month, as yearbooks print them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from hydrobit.records.formats.dates import Stamps
from hydrobit.records.formats.table import Column, Table


def by_day(table: Table, stamps: Stamps) -> Stamps:
    """Turn a row for each month, with a column for each of its days, into a row for each day."""
    groups: dict[str, list[Column]] = {}
    for column in table.columns:
        match = re.fullmatch(r"(\D*)(\d\d?)", column.header)
        if match and int(match[2]) == len(group := groups.setdefault(match[1], [])) + 1:
            group.append(column)
    name, days = next(((n, g) for n, g in groups.items() if len(g) == 31), ("", []))
    if not days:
        return stamps
    months = stamps.clock.astype("M8[s]").astype("M8[M]")
    if (months.astype("M8[D]") != stamps.clock.astype("M8[s]").astype("M8[D]")).any():
        return stamps
    dates = months.astype("M8[D]")[:, None] + np.arange(31).astype("m8[D]")
    rows, places = np.nonzero(dates.astype("M8[M]") == months[:, None])
    values = np.stack([table.numbers(column) for column in days], axis=1)[rows, places]
    table.columns = [column for column in table.columns if not re.search(r"\d", column.header)]
    table.keep(rows)
    cells = pd.Series(values, days[0].cells.index[rows])
    table.columns.append(replace(days[0], header=name.strip("_ ") or "value", cells=cells))
    numbers = [column.number for column in stamps.columns]
    columns = [column for column in table.columns if column.number in numbers]
    return Stamps(dates[rows, places].astype("M8[s]").astype(np.int64), None, columns)

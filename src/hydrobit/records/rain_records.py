"""Several records of one catchment's precipitation, which cover each other's gaps."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from hydrobit.records.record import Record
from hydrobit.records.variables import series_of


def ratios(rain: pd.DataFrame) -> dict[str, float]:
    """Each record's total over the first one's, in the steps that both have."""
    first, found = rain.iloc[:, 0], {}
    for name, own in rain.items():
        totals = own[first.notna()].sum(), first[own.notna()].sum()
        found[str(name)] = float(totals[0] / totals[1]) if min(totals) > 0 else 1.0
    return found


def covered(rain: pd.DataFrame, by: Mapping[str, float]) -> pd.DataFrame:
    """Each gap holds the mean of the other records in that step, scaled by their ratios."""
    rain = rain.reindex(columns=list(by))
    common = (rain / pd.Series(by)).mean(axis=1)
    return rain.fillna(pd.DataFrame({name: common * ratio for name, ratio in by.items()}))


def measured(record: Record) -> pd.DataFrame:
    """The rain records with their gaps."""
    names = series_of("precipitation", record.data)
    gaps = {name: record.dates.isin(record.covered.get(name, ())) for name in names}
    return record.data[names].mask(pd.DataFrame(gaps, record.dates))


def covered_as_before(record: Record, by: Mapping[str, float]) -> Record:
    """The record with an earlier one's ratios, so that a run does not depend on where it is cut.
    A rain record that it lacks altogether is one long gap."""
    rain = covered(measured(record), by).dropna(axis=1)
    return replace(record, data=record.data.assign(**{str(n): v for n, v in rain.items()}))

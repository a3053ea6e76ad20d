"""Users' series, tables and lists, put on the same rows and checked."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from hydrobit.errors import InputError, warn
from hydrobit.scores.observed import Array, Observed

GAP_CODES = (-99, -999, -9999)


def aligned(
    observed: Any, *others: Any, step_days: float | None = None, edges: ArrayLike | None = None
) -> tuple[Observed, list[Array]]:
    """The observations and the other series on shared rows: by label if all have labels."""
    series, step = [observed, *others], None
    if type(observed) is not np.ndarray and all(map(is_labelled, series)):
        series, step = _by_label(series)
    flows, *blocks = map(numbers, series)
    if flows.ndim == 1 and len(flows) and not flows[flows.argmin()] >= 0:
        flows = np.where(np.isin(flows, GAP_CODES), np.nan, flows)
        if (flows < 0).any():
            raise _negative(observed, flows[flows < 0][0])
    return Observed(flows, (step or 1.0) if step_days is None else step_days, edges), blocks


def require_observations(observed: Observed) -> None:
    if not observed.n:
        raise InputError("There are no observations. Choose a period that has some.")


def _negative(observed: Any, flow: float) -> InputError:
    row = int(np.argmax(numbers(observed) == flow))
    dated = is_labelled(observed) and observed.index.dtype.kind == "M"
    place = f"on {observed.index[row]}" if dated else f"in row {row + 1}"
    return InputError(f"The observed flow {place} is {flow:g}. Correct it, or mark it as a gap.")


def is_labelled(series: Any) -> bool:
    pandas = sys.modules.get("pandas")  # If it is not loaded, nothing can be one of its objects.
    return pandas is not None and isinstance(series, pandas.Series | pandas.DataFrame)


def numbers(series: Any) -> Array:
    """Floats with NaN for whatever is missing or masked. Single precision stays single."""
    if type(series) is np.ndarray and series.dtype.kind == "f":
        return series
    try:
        values = np.asarray(series)
        if values.dtype.kind in "mMc":
            raise TypeError(f"they are of type {values.dtype}")
        if values.dtype == object and is_labelled(series):
            values = series.astype("Float64").to_numpy(float, na_value=np.nan)
        values = values if values.dtype == np.float32 else values.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"Flows must be numbers, but: {error}.") from error
    return np.where(series.mask, np.nan, values) if np.ma.isMaskedArray(series) else values


def _by_label(series: list[Any]) -> tuple[list[Any], float | None]:
    """Join on the span that all cover. Within it, a row that one of them lacks is a gap."""
    for one in series:
        if not one.index.is_unique:
            raise InputError(f"{one.index[one.index.duplicated()][0]} occurs twice. Keep one row.")
        if one.index.hasnans:
            raise InputError("A row has no date. Give it one or remove it.")
    index = series[0].index
    if not all(one.index.equals(index) for one in series[1:]):
        index = _shared([one.index for one in series])
        series = [one.reindex(index) for one in series]
    if hasattr(index, "to_timestamp"):
        index = index.to_timestamp()
    if index.dtype.kind != "M" or len(index) < 2:
        return series, None
    arrays = [numbers(one) for one in series]
    if not index.is_monotonic_increasing:
        order = index.argsort()
        index, arrays = index[order], [array[order] for array in arrays]
    step = _step(index)
    # A gap in place of absent rows keeps distant steps from passing as neighbours.
    jumps = np.flatnonzero(_days(index) > 1.5 * step) + 1
    if len(jumps):
        arrays = [np.insert(array, jumps, np.nan, axis=0) for array in arrays]
    return arrays, step


def _shared(indexes: list[pd.Index]) -> pd.Index:
    index = indexes[0]
    try:
        start, end = max(one.min() for one in indexes), min(one.max() for one in indexes)
    except TypeError as error:
        raise InputError(
            "The observed and simulated series are labelled differently. "
            "Give both dates, both with or both without a time zone, or pass plain arrays."
        ) from error
    for other in indexes[1:]:
        if other.intersection(index).empty:
            raise InputError("The observed and simulated series share no date. Check both periods.")
        dated = index.dtype.kind == "M" and min(len(index), len(other)) > 1
        if dated and _step(indexes[0].sort_values()) > 1.5 * _step(other.sort_values()):
            warn("The simulation has shorter steps, and is scored at the observed dates only.")
        index = index.union(other)
    shared: pd.Index = index[(index >= start) & (index <= end)].sort_values()
    return shared


def _days(index: pd.Index) -> Array:
    days: Array = (index[1:] - index[:-1]).to_numpy() / np.timedelta64(1, "D")
    return days


def _step(index: pd.Index) -> float:
    """The commonest distance between sorted dates, in days."""
    steps, counts = np.unique(_days(index), return_counts=True)
    return float(steps[counts.argmax()])

"""Running a model on weather."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal

import pandas as pd

from hydrobit import records
from hydrobit.engine import simulation
from hydrobit.engine.compiled import worker_count
from hydrobit.engine.simulation import Run, Snapshot, flows, parameter_sets
from hydrobit.errors import InputError, unknown, warn
from hydrobit.models import Model, ModelLike
from hydrobit.records import Record
from hydrobit.results.ensemble import Forecaster, forecaster

_BITS = {"single": 32, "double": 64}
MOST_VALUES = 2_000_000_000


def as_record(data: Any, **options: Any) -> Record:
    """A Record from one, or from whatever `read` takes, singly or in a list."""
    if isinstance(data, Record) and not options:
        return data
    return records.read(*(data if isinstance(data, list | tuple) else [data]), **options)


def _prepare(source: Forecaster, data: Any, options: Mapping[str, Any]) -> tuple[Model, Record]:
    record = as_record(data, **options)
    for note in source.novelties(record):
        warn(note)
    return source.model, record


def simulate(
    model: ModelLike,
    record: Any,
    parameters: Mapping[str, float] | pd.DataFrame | None = None,
    *,
    precision: Literal["single", "double"] = "double",
    workers: int | None = None,
    **options: Any,
) -> Any:
    """Discharge in mm per step, from the record's first row and the model's initial state.

    A mapping of parameters gives a dated Series. A DataFrame with a row for each set gives a
    DataFrame with a column for each. Values that are not given come from the model.
    Other keywords are options of `read`.
    """
    if precision not in _BITS:
        raise unknown("precision", precision, _BITS)
    structure, record = _prepare(forecaster(model), record, options)
    sets = parameter_sets(structure, parameters)
    if not 0 < len(sets) * len(record) <= MOST_VALUES:
        raise InputError(
            f"Give between 1 and {MOST_VALUES // len(record):,} parameter sets at a time."
        )
    flow = flows(structure, record, sets, _BITS[precision], worker_count(workers))
    if isinstance(parameters, pd.DataFrame):
        return pd.DataFrame(flow, record.data.index, parameters.index, copy=False)
    return pd.Series(flow[:, 0], record.data.index, name="simulated", copy=False)


def run(
    model: ModelLike,
    record: Any,
    parameters: Mapping[str, float] | None = None,
    *,
    from_state: Snapshot | str | PathLike[str] | None = None,
    **options: Any,
) -> Run:
    """One simulation with every storage and flux, its water balance and its final state."""
    if isinstance(parameters, pd.DataFrame):
        raise InputError("run takes one parameter set. simulate takes many.")
    structure, record = _prepare(forecaster(model), record, options)
    state = Snapshot.load(from_state) if isinstance(from_state, str | PathLike) else from_state
    return simulation.run(structure, record, parameter_sets(structure, parameters)[0], state)


def forecast(source: Forecaster | ModelLike, record: Any, **options: Any) -> pd.DataFrame:
    """A saved result on new weather: `simulated`, `ensemble`, `lower` and `upper`."""
    source = source if isinstance(source, Forecaster) else forecaster(source)
    model, record = _prepare(source, record, options)
    if source.members and model not in (member for _, member in source.members):
        warn("The model was edited, but not the ensemble. Only `simulated` follows the change.")
    simulated = flows(model, record, parameter_sets(model, None))[:, 0]
    columns = {"simulated": simulated, **source.with_band(source.ensemble(record))}
    return pd.DataFrame(columns, record.data.index)

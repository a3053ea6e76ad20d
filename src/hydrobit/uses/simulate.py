"""Running a model on weather."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from hydrobit.engine import simulation
from hydrobit.engine.compiled import State
from hydrobit.engine.inputs import Array, Inputs, inputs_of
from hydrobit.engine.simulation import Run, flows, parameter_sets, state_after
from hydrobit.engine.snapshot import Snapshot
from hydrobit.errors import InputError, unknown
from hydrobit.fitting.adaptation import with_facts
from hydrobit.fitting.settings import WeatherOptions
from hydrobit.models.model import Model
from hydrobit.models.source import ModelLike, library_with, model, model_file
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.results.ensemble import Ensemble
from hydrobit.results.folder import read_summary
from hydrobit.results.network import Network, is_network
from hydrobit.results.new_weather import Fitted
from hydrobit.results.result import Result
from hydrobit.results.weather import Data, weather_to_run, with_inflow_areas
from hydrobit.runtime.keywords import File, check_keywords
from hydrobit.runtime.runner import cores

MAX_VALUES = 2_000_000_000
_PAST = ("summary.json", "record.csv")
_PRECISIONS = {"single": 32, "double": 64}


def fitted(source: Result | ModelLike, options: Mapping[str, Any]) -> Fitted:
    """All that is known of a result, its folder or its `model.toml`. Other models stand alone."""
    check_keywords(options, WeatherOptions)
    if isinstance(source, Result):
        return source.fitted
    library = library_with(options.get("elements"), options.get("input", ()))
    if not (path := model_file(source)):
        return Fitted(Ensemble(model(source, elements=library)))
    ensemble = Ensemble.load(path, library)
    if path.name != "model.toml" or not all(path.with_name(n).is_file() for n in _PAST):
        return Fitted(ensemble)
    _, past, period = read_summary(path.parent)
    return Fitted(ensemble, past, past.step * int((period == "warm-up").sum()))


def source_files(source: ModelLike) -> list[Path]:
    """The files that a run of this model reads."""
    path = model_file(source)
    return [path, *map(path.with_name, _PAST)] if path else []


def _weather(
    source: Fitted, data: Data | None, options: Mapping[str, Any], state: Snapshot | None = None
) -> Record:
    if (data := source.past if data is None else data) is None:
        raise InputError("Give the weather to run on: data files, or --example.")
    seconds = state.step_seconds if state else source.ensemble.calibrated_on.get("step_seconds")
    step = pd.Timedelta(seconds=seconds) if seconds else None
    return weather_to_run(
        data, with_inflow_areas(options, data, source.past), source.ensemble, step
    )


def _snapshot(source: Snapshot | File | None) -> Snapshot | None:
    return Snapshot.load(source) if isinstance(source, str | PathLike) else source


def _start(
    source: Fitted, record: Record, sets: Array, state: Snapshot | None, cold: bool
) -> State | None:
    if state:
        return state.state_for(source.ensemble.model, record, sets)
    return None if cold else state_after(source.ensemble.model, source.lead_in(record), sets)


def simulate(
    model: Result | Network | ModelLike,
    record: Data | Mapping[Any, Data] | None = None,
    parameters: Mapping[str, float] | pd.DataFrame | None = None,
    *,
    from_state: Snapshot | File | None = None,
    cold: bool = False,
    members: bool = False,
    flow_unit: str | None = None,
    precision: Literal["single", "double"] = "double",
    workers: int | None = None,
    **options: Unpack[WeatherOptions],
) -> Any:
    """Discharge in mm per step: a dated Series, or a DataFrame with a column for each set.

    Parameters
    ----------
    model
        A name, a text, a `model.toml`, a result or its folder. A network or its folder gives a
        column for each gauge.
    record
        The weather, by default a result's own. A dict, or a list of Records, gives each set its
        own on the same dates. A network takes a manifest, or a dict by gauge.
    parameters
        Values by name, or a DataFrame with a row for each set. The model's own fill the rest.
    from_state
        A run's `state`, or its file, from which every set continues.
    cold
        Start a result from the model's initial state, and not from its state at that date.
    members
        Give a result's ensemble, its band and each structure's flow, as `member_1` and so on.
    flow_unit
        Such as m3/s. By default mm per step.
    precision
        Single precision is twice as fast, and within about 1e-3 of the mean flow.
    workers
        Cores to use. By default all.
    """
    if precision not in _PRECISIONS:
        raise unknown("precision", str(precision), _PRECISIONS)
    if isinstance(model, Network) or is_network(model):
        if parameters is not None or from_state or members:
            raise InputError("A network runs its saved models, without parameters or a state.")
        return along_river(model, record, cold=cold, flow_unit=flow_unit, **options)
    if members:
        if parameters is not None or from_state or isinstance(record, Mapping):
            raise InputError("--members runs the saved models on one weather, from its own start.")
        return with_ensemble(model, record, cold=cold, members=True, flow_unit=flow_unit, **options)
    source, state = fitted(model, options), _snapshot(from_state)
    if isinstance(record, list | tuple) and len(record) > 1 and isinstance(record[0], Record):
        record = dict(enumerate(record))
    given: Mapping[Any, Any] = record if isinstance(record, dict) else {None: record}
    records = [_weather(source, data, options, state) for data in given.values()]
    records = [source.accept(one) for one in records]
    structure = with_facts(source.ensemble.model, records[0]) if records else source.ensemble.model
    sets = parameter_sets(structure, parameters)
    columns = parameters.index if isinstance(parameters, pd.DataFrame) else None
    if isinstance(record, dict):
        if len(sets) not in (1, len(records)) or not records:
            raise InputError(f"There are {len(records)} weather series for {len(sets)} sets.")
        sets, columns = np.broadcast_to(sets, (len(records), sets.shape[1])), pd.Index(record)
    if not 0 < len(sets) * len(records[0]) <= MAX_VALUES:
        raise InputError(
            f"Give between 1 and {MAX_VALUES // len(records[0]):,} parameter sets at a time."
        )
    flow = flows(
        structure,
        _inputs(structure, records),
        sets,
        state=_start(source, records[0], sets, state, cold),
        precision=_PRECISIONS[precision],
        workers=workers and cores(workers),
    )
    if flow_unit:
        flow *= _flow_factor(source, records[0], flow_unit)
    if columns is not None:
        return pd.DataFrame(flow, records[0].data.index, columns, copy=False)
    return pd.Series(flow[:, 0], records[0].data.index, name="simulated", copy=False)


def _inputs(structure: Model, records: Sequence[Record]) -> Inputs:
    first, *others = (inputs_of(record, wire(structure).inputs) for record in records)
    if not others:
        return first
    for record, inputs in zip(records, (first, *others), strict=True):
        inputs.check(structure)
        if (record.step, len(record), record.dates[0]) != (
            records[0].step,
            len(first),
            records[0].dates[0],
        ):
            raise InputError("Every set's weather must have the same dates. Cut them to one span.")
    own = {
        n: np.column_stack([i.series[n] for i in (first, *others)]) for n in wire(structure).weather
    }
    return replace(first, series={**first.series, **own})


def run(
    model: Result | ModelLike,
    record: Data | None = None,
    parameters: Mapping[str, float] | None = None,
    *,
    from_state: Snapshot | File | None = None,
    cold: bool = False,
    flow_unit: str | None = None,
    **options: Unpack[WeatherOptions],
) -> Run:
    """One simulation with every storage and flux, its water balance and its final state.

    Parameters
    ----------
    model, record, from_state, cold
        As for `simulate`.
    parameters
        Values by name. The model's own fill the rest.
    flow_unit
        The unit of `simulated`, such as m3/s. Other fluxes, storages and the balance stay in mm.
    """
    if isinstance(parameters, pd.DataFrame):
        raise InputError("run takes one parameter set. simulate takes many.")
    source, state = fitted(model, options), _snapshot(from_state)
    weather = source.accept(_weather(source, record, options, state))
    sets = parameter_sets(with_facts(source.ensemble.model, weather), parameters)
    whole = simulation.run(
        source.ensemble.model, weather, sets, _start(source, weather, sets, state, cold)
    )
    whole.details["simulated"] *= _flow_factor(source, weather, flow_unit)
    return whole


def with_ensemble(
    model: Result | ModelLike,
    record: Data | None,
    *,
    cold: bool = False,
    members: bool = False,
    flow_unit: str | None = None,
    **options: Unpack[WeatherOptions],
) -> pd.DataFrame:
    """`simulated`, `ensemble`, `lower` and `upper`, and with `members` each structure's flow."""
    source = fitted(model, options)
    weather = _weather(source, record, options)
    table = source.forecast(weather, cold=cold, members=members)
    return table * _flow_factor(source, weather, flow_unit)


def along_river(
    source: Any,
    weather: Any,
    *,
    ensemble: bool = False,
    cold: bool = False,
    flow_unit: str | None = None,
    **options: Unpack[WeatherOptions],
) -> pd.DataFrame:
    """The flow at each of a network's gauges, from its chosen models or from their ensembles."""
    check_keywords(options, WeatherOptions)
    river = source if isinstance(source, Network) else Network.load(str(source))
    factors = [FlowUnit.of(one.record, flow_unit).factor for one in river.results.values()]
    return river.simulate(weather, options, ensemble=ensemble, cold=cold) * factors


def _flow_factor(source: Fitted, record: Record, flow_unit: str | None) -> float:
    area = record.area or (source.past.area if source.past else None)
    return FlowUnit.of(replace(record, area=area), flow_unit).factor

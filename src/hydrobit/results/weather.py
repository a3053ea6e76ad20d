"""Reading the data that a model is to run on."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records.options import Options, named_columns
from hydrobit.records.reading import Source, read, read_for
from hydrobit.records.record import Record
from hydrobit.records.variables import MAX_SERIES, VARIABLES, numbered
from hydrobit.results.ensemble import Ensemble
from hydrobit.runtime.keywords import only

type Data = Source | Sequence[Source]
"""A Record, or whatever `read` takes. The files of a list are joined on their dates."""


def weather_for(data: Data, options: Mapping[str, Any], model: Model | None = None) -> Record:
    """The data that a fit reads. Given a model, only what it needs must be sound."""
    if model is None:
        return _read(data, options, None, {})
    return _read(data, options, {"discharge", *wire(model).weather}, {})


def weather_to_run(
    data: Data,
    options: Mapping[str, Any],
    ensemble: Ensemble,
    step: pd.Timedelta | None,
    more: Collection[str] = (),
) -> Record:
    """The series that the ensemble reads and some `more`. A lone row lasts a `step`."""
    if isinstance(data, Record) and not options:
        return data
    needed = {*more, *ensemble.weather}
    record = _read(data, options, needed, ensemble.columns)
    if step and len(record) == 1 and record.step != step:
        lasting = {"step": f"{step.total_seconds():.0f}s", **only(Options, options)}
        return _read(data, lasting, needed, ensemble.columns)
    return record


def with_inflow_areas(
    options: Mapping[str, Any], data: Data, past: Record | None
) -> Mapping[str, Any]:
    """The options, with the areas of the fit for any upstream flow that is given as a volume."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    if not (past and past.inflow_areas) or isinstance(first, Record):
        return options
    return {"inflow_area": past.inflow_areas, **{k: v for k, v in options.items() if v is not None}}


def _read(
    data: Data, options: Mapping[str, Any], needed: set[str] | None, columns: Mapping[str, str]
) -> Record:
    """A model's further inputs come from the `columns` of its fit, or else from their names."""
    sources = data if isinstance(data, list | tuple) else [data]
    reading = only(Options, options)
    if needed is None or (sources and isinstance(sources[0], Record)):
        return read(*sources, **reading)
    usual = {name: name for name in needed - VARIABLES.keys()} | {**columns}
    if "discharge" in needed:  # A fit heeds whatever an option names.
        needed = needed | {"precipitation", *named_columns(reading)} - {
            "date",
            "pet",
            "temperature",
        }
    # Any of the rain records may cover for another, and a gauge upstream is of no use alone.
    for kind in needed & {"precipitation", "upstream"}:
        needed = needed | {numbered(kind, n + 1) for n in range(MAX_SERIES)}
    return read_for(needed, *sources, usual=usual, **reading)

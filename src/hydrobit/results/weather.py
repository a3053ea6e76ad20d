"""Reading the data that a model is to run on."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records.options import Options
from hydrobit.records.reading import Source, read
from hydrobit.records.record import Record
from hydrobit.records.variables import VARIABLES
from hydrobit.runtime.keywords import only

Data: TypeAlias = "Source | Sequence[Source]"
"""A Record, or whatever `read` takes. The files of a list are joined on their dates."""


def weather_for(
    data: Data,
    options: Mapping[str, Any],
    model: Model | None = None,
    step: pd.Timedelta | None = None,
) -> Record:
    """A model's own inputs come from columns of their names, and a lone row lasts a `step`."""
    sources = data if isinstance(data, list | tuple) else [data]
    reading = only(Options, options)
    if sources and isinstance(sources[0], Record):
        return read(*sources, **reading)
    if own := sorted(wire(model).weather - VARIABLES.keys()) if model else []:
        reading["input"] = {name: name for name in own} | {**reading.get("input", {})}
    record = read(*sources, **reading)
    if step and len(record) == 1 and record.step != step:
        return read(*sources, **Options(step=f"{step.total_seconds():.0f}s") | reading)
    return record

"""Reading the data that a model is to run on."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records.options import Options
from hydrobit.records.reading import Source, read, read_for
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
    members: Sequence[tuple[float, Model]] | None = None,
) -> Record:
    """A model's own inputs come from columns of their names, and a lone row lasts a `step`.

    `members` are given to run an ensemble, and left out to fit the model, which needs discharge.
    """
    sources = data if isinstance(data, list | tuple) else [data]
    reading = only(Options, options)
    if sources and isinstance(sources[0], Record):
        return read(*sources, **reading)
    if own := sorted(wire(model).weather - VARIABLES.keys()) if model else []:
        reading["input"] = {name: name for name in own} | {**reading.get("input", {})}
    needed = None
    if model:
        needed = {"discharge"} if members is None else set()
        needed = needed.union(wire(model).weather, *(wire(one).weather for _, one in members or ()))
    record = read_for(needed, *sources, **reading)
    if step and len(record) == 1 and record.step != step:
        return read_for(needed, *sources, **Options(step=f"{step.total_seconds():.0f}s") | reading)
    return record
